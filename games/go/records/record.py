"""A game with its names and result, to and from the main line of an SGF file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgfmill import sgf

from optimistree.engine.checks import whole
from optimistree.games.go.records.sgf_files import (
    Node,
    SgfError,
    SgfFile,
    describe_invalid,
    parse_sgf,
    read_bytes,
    text_of,
    with_notice,
)
from optimistree.games.go.rules.game import Edit, Game
from optimistree.games.go.rules.notation import SIDE_NAMES, Move, Side, Vertex, parse_move
from optimistree.games.go.rules.rule_sets import CHINESE, Rules, rules_named

SETUP = {"AE": 0, "AB": 1, "AW": -1}
MAX_EDITS = 1000  # nodes with setup stones, each of which builds the board anew

_GTP_MOVE = re.compile(r"(?i)[a-z]\d+|pass")  # which GoGui reads, and people type


class BadMoveError(SgfError):
    """A record that is sound up to some move."""

    def __init__(self, message: str, sound: int) -> None:
        super().__init__(message)
        self.sound = sound


@dataclass
class Record:
    """A `game`, with its players' `names` by side, and its `result` and `date` as SGF writes them.

    `notice` is empty, or tells the user of a guess that was made in reading the file.
    """

    game: Game
    names: dict[Side, str] = field(default_factory=dict)
    result: str = ""
    date: str = ""
    comment: str = ""
    notice: str = ""

    def to_sgf(self) -> bytes:
        """The content of an SGF file, in UTF-8."""
        game = self.game
        tree = sgf.Sgf_game(game.size)
        node = root = tree.get_root()
        root.set("KM", game.komi)
        root.set("RU", game.rules.name)
        optional = {"HA": game.handicap, "PB": self.names.get("b"), "PW": self.names.get("w")}
        for name, value in (
            optional | {"RE": self.result, "DT": self.date, "C": self.comment}
        ).items():
            if value:
                root.set(name, value)
        if 0 in game.edits:
            write_edit(root, game.edits[0])
        for number, (side, move) in enumerate(game.moves, 1):
            set_move(node := node.new_child(), side, move)
            if number in game.edits:
                write_edit(node := node.new_child(), game.edits[number])
        return bytes(tree.serialise(wrap=None))


def usual_komi(rules: Rules) -> float:
    return 6.5 if rules.territory else 7.5


def set_move(node: Node, side: Side, move: Move) -> None:
    if move is None:
        node.set_raw(side.upper(), b"")
    else:
        node.set_move(side, move)


def write_edit(node: Node, edit: Edit) -> None:
    node.set_setup_stones(
        *([v for v, s in edit.stones.items() if s == sign] for sign in (1, -1, 0))
    )
    if edit.to_move:
        node.set("PL", edit.to_move)


def read_record(path: Path | str, until: int | None = None, rules: Rules = CHINESE) -> Record:
    """The main line of an SGF file's first game, for `until` moves at most.

    `rules` serve if the file names none. Raises SgfError for a bad file or an illegal move in it.
    """
    if until is not None:
        whole("until", until, least=0)
    return record_of(parse_sgf(read_bytes(Path(path)), str(path)), str(path), until, rules)


def record_of(file: SgfFile, name: str, until: int | None = None, rules: Rules = CHINESE) -> Record:
    """The first game's main line, for `until` moves at most. `rules` serve if it names none."""
    record = terms_of(file.game.get_root(), name, rules, file.notice)
    game, edits = record.game, 0
    try:
        for node in file.game.main_sequence_iter():
            edits = count_edits(edits, node)
            if not replay(node, game, until):
                break
    except ValueError as error:
        raise BadMoveError(with_notice(f"{name}, {error}", file.notice), len(game.moves)) from None
    return record


def terms_of(root: Node, name: str, rules: Rules, notice: str = "") -> Record:
    """What a game's first node says of it, with the board still empty."""
    try:
        if _value(root, "GM", 1) != 1:
            raise ValueError("GM says that this is not a game of Go")
        handicap, written = _value(root, "HA", 0), _komi(root)
        rules = rules_named(text_of(root, "RU")) or rules
        komi = _fox_komi(written, handicap, rules) if _is_from_fox(root) else written
        game = Game(root.get_size(), komi, rules)
    except ValueError as error:
        raise SgfError(with_notice(f"{name}, {error}", notice)) from None
    game.placed_handicap = handicap if 2 <= handicap < game.size**2 else 0
    names: dict[Side, str] = {"b": text_of(root, "PB"), "w": text_of(root, "PW")}
    result, date = text_of(root, "RE"), text_of(root, "DT")
    return Record(
        game, names, result, date, notice=f"{notice} {_komi_notice(game, written)}".strip()
    )


def movers(node: Node) -> list[Side]:
    """The side that moves in a node, if any. Some files put a move of each in one."""
    return [side for side in SIDE_NAMES if node.has_property(side.upper())]


def is_edit(node: Node) -> bool:
    return bool(node.has_setup_stones() or node.has_property("PL"))


def count_edits(before: int, node: Node) -> int:
    if (edits := before + is_edit(node)) > MAX_EDITS:
        raise ValueError(f"stones may be set up in {MAX_EDITS} nodes at most")
    return edits


def replay(node: Node, game: Game, until: int | None = None) -> bool:
    """Do to the game what a node says. False if it stops short, at `until` moves."""
    if is_edit(node):
        _set_up(game, node)
    for side in movers(node):
        if len(game.moves) == until:
            if side != game.to_move:
                game.edit({}, side)
            return False
        try:
            game.play(side, move_of(node, side), recorded=True)
        except ValueError as error:
            where = f"move {len(game.moves) + 1}, by {SIDE_NAMES[side]}"
            raise ValueError(f"{where}: {error}") from None
    return True


def stones_set_up(node: Node) -> dict[Vertex, int]:
    return {at: sign for name, sign in SETUP.items() for at in sorted(_value(node, name, ()))}


def _set_up(game: Game, node: Node) -> None:
    try:
        stones = stones_set_up(node)
        is_handicap = game.placed_handicap and not game.moves and 1 in stones.values()
        turn = {"1": "b", "b": "b", "2": "w", "w": "w"}.get(text_of(node, "PL").strip().lower())
        game.edit(stones, turn or ("w" if is_handicap else None))  # type: ignore[arg-type]
    except ValueError as error:
        raise ValueError(f"setup stones before move {len(game.moves) + 1}: {error}") from None


def move_of(node: Node, side: Side) -> Move:
    text = text_of(node, side.upper()).strip()
    if _GTP_MOVE.fullmatch(text):
        return parse_move(text, node.get_size())
    move: Move = _value(node, side.upper(), None)
    return move


def _komi(root: Node) -> float:
    text = text_of(root, "KM").strip()
    with_comma = re.fullmatch(r"-?\d+,\d\d?", text)
    return float(text.replace(",", ".") if with_comma else _value(root, "KM", 0.0))


def _is_from_fox(root: Node) -> bool:
    """Its older files, and those that an editor has saved again, show only by their clocks."""
    programs = root.get_raw_list("AP") if root.has_property("AP") else []
    return b"foxwq" in b"".join(programs).lower() or all(map(root.has_property, ("TC", "TT")))


def _fox_komi(written: float, handicap: int, rules: Rules) -> float:
    """Fox writes hundredths of a point, or of a Chinese stone, and often 0 in an even game."""
    if not written and not handicap:
        return usual_komi(rules)
    komi = written / 100 if abs(written) >= 25 else written
    in_stones = komi % 0.5 == 0.25 or written == 350
    return 2 * komi if in_stones else komi


def _komi_notice(game: Game, written: float) -> str:
    if game.komi != written:
        return f"Komi is taken as {game.komi:g}, which the Fox server writes as KM[{written:g}]."
    if abs(written) > max(game.size**2, 100):
        return f"Komi is {written:g}, more than the whole board. If that is wrong, correct KM."
    return ""


def _value(node: Node, name: str, default: Any) -> Any:
    if not text_of(node, name).strip():
        return default
    try:
        return node.get(name)
    except ValueError:
        raise ValueError(describe_invalid(name, text_of(node, name))) from None
