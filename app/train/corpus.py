"""Many games as flat arrays, from a folder of SGF files."""

import itertools
import logging
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sgfmill import sgf_grammar

from optimistree.app.common.errors import UserError, printable
from optimistree.engine.kernels.jit import kernel
from optimistree.games.go.records.sgf_files import SgfError, as_utf8
from optimistree.games.go.rules.board import (
    BLACK,
    EMPTY,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    WHITE,
    Board,
    Point,
    forget_moves,
    is_legal,
    play,
)

MAX_FILE_BYTES = 2**29  # unpacked
# `answer` is the move to learn here, or PASS for none.
TURN = np.dtype([("point", np.uint16), ("answer", np.uint16), ("colour", np.uint16)])
_PLACING = {b"AB": BLACK, b"AW": WHITE, b"B": BLACK, b"W": WHITE}
_SIZES = {str(size).encode(): size for size in range(MIN_SIZE, MAX_SIZE + 1)}

Values = list[tuple[bytes, bytes]]  # each with its property's name


class Played(NamedTuple):
    size: int
    turns: NDArray[Any]  # records of TURN


def read_games(folder: Path) -> Iterator[Played]:
    """The main line of every game in the `.sgf` and `.sgf.xz` files below a folder."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name.lower().endswith((".sgf", ".sgf.xz")):
            with (lzma.open if path.suffix.lower() == ".xz" else open)(path, "rb") as file:
                try:
                    content = file.read(MAX_FILE_BYTES + 1)
                except (lzma.LZMAError, EOFError) as error:
                    raise UserError(f"{path} cannot be unpacked: {error}") from None
            if len(content) > MAX_FILE_BYTES:
                raise UserError(f"{path} is over {MAX_FILE_BYTES // 2**20} MB; split it")
            try:
                content = as_utf8(content, str(path))
            except SgfError as error:
                logging.getLogger("optimistree").warning("Skipped: %s.", printable(str(error)))
                continue
            yield from filter(None, map(_played, _main_lines(content)))


def _main_lines(content: bytes) -> Iterator[Values]:
    """One game at a time, for the trees of a large collection would take gigabytes."""
    tokens, end = sgf_grammar.tokenise(content)
    while tokens:
        values, name = [], b""
        for kind, token in itertools.takewhile(("D", b")").__ne__, tokens):
            if kind == "I":
                name = token
            elif kind == "V":
                values.append((name, token.strip()))
        yield values
        tokens, end = sgf_grammar.tokenise(content, end)


def _played(values: Values) -> Played | None:
    """None for another game, another board, or set-up stones in a form that few records use."""
    named = dict(values)
    size = _SIZES.get(named.get(b"SZ", b"19"))
    placed = [(name, text) for name, text in values if name in _PLACING]
    if not size or not placed or b"AE" in named or named.get(b"GM", b"1") != b"1":
        return None
    turns = []
    for name, text in placed:
        if len(text) not in (0, 2):
            return None
        column, row = (text[0] - 96, size + 97 - text[1]) if text else (0, 0)
        point = row * (size + 1) + column if 0 < row <= size >= column > 0 else 0
        turns.append((point, point * (len(name) == 1), _PLACING[name]))
    return Played(size, np.array(turns, TURN))


@kernel
def is_playable(board: Board, point: Point) -> bool:
    return bool(board.colour[point] == EMPTY and is_legal(board, point))


@kernel
def take_turn(board: Board, turn: Any) -> bool:
    """False, with no move made, if the record is illegal here."""
    if turn.point != PASS and not is_playable(board, turn.point):
        return False
    play(board, turn.point)
    return True


@kernel
def give_turn(board: Board, turn: Any) -> bool:
    """Put the turn's colour to move, and say whether there is a legal answer to learn."""
    if board.turn != turn.colour:
        board.turn = turn.colour
        forget_moves(board)
    return is_playable(board, turn.answer)
