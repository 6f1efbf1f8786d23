"""A game of Go: the board with its history, under area scoring and positional superko."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.jit import entry
from optimistree.games.go.board import (
    BLACK,
    EMPTY,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    WHITE,
    Point,
    grid_points,
    is_legal,
    new_board,
    play,
)
from optimistree.games.go.notation import Move, Side, Vertex, format_move, other

COLOURS = {"b": BLACK, "w": WHITE}
MAX_MOVES = 10_000
MAX_KOMI = 1000


class IllegalMoveError(ValueError):
    """The message says why. The game is unchanged."""


class Game:
    """Either side may move at any time, as GTP demands; `to_move` says whose turn it should be."""

    def __init__(self, size: int = 9, komi: float = 7.5) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"the board size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")
        self.size, self.komi = size, komi
        self.points = grid_points(size)
        self.handicap = 0
        self.setup: dict[Side, list[Vertex]] = {"b": [], "w": []}
        self.first: Side = "b"
        self._start = self._board = new_board(size)
        self._restart()

    @property
    def komi(self) -> float:
        return self._komi

    @komi.setter
    def komi(self, komi: float) -> None:
        if not abs(komi) <= MAX_KOMI:
            raise ValueError(f"komi must be between -{MAX_KOMI} and {MAX_KOMI}, not {komi}")
        self._komi = komi

    @property
    def compensation(self) -> float:
        """All that White gets for free: komi, and a point for each handicap stone."""
        return self.komi + self.handicap

    @property
    def to_move(self) -> Side:
        return other(self.moves[-1][0]) if self.moves else self.first

    @property
    def over(self) -> bool:
        """Whether the last two moves were a pass by each side."""
        return set(self.moves[-2:]) == {("b", None), ("w", None)}

    @property
    def stones(self) -> NDArray[np.int8]:
        """[row, column]: 1 for Black, -1 for White, 0 for empty."""
        colours = self._board[0]["colour"][self.points]
        return np.asarray((colours == BLACK).astype(np.int8) - (colours == WHITE))

    @property
    def chains(self) -> NDArray[np.uint16]:
        """[row, column]: a number that the stones of one chain share, or 0 for empty."""
        return np.asarray(self._board[0]["chain"][self.points])

    @property
    def history(self) -> NDArray[np.uint64]:
        """The hash of each arrangement of stones so far."""
        return np.fromiter(self._seen, np.uint64)

    def point_of(self, move: Move) -> int:
        if move is not None and not (0 <= min(move) <= max(move) < self.size):
            raise IllegalMoveError(f"{move} is off the board")
        return int(PASS if move is None else self.points[move])

    def move_at(self, point: int) -> Move:
        row, column = divmod(point, self.size + 1)
        return None if point == PASS else (row - 1, column - 1)

    def board(self, side: Side) -> NDArray[Any]:
        """A copy of the compiled board, with `side` to move."""
        return _copy_for(self._board, side)

    def set_up(self, black: Collection[Vertex], white: Collection[Vertex] = ()) -> None:
        """Put down stones before the first move. They cannot be undone."""
        if self.moves or self.stones.any():
            raise IllegalMoveError("board not empty")
        board = self._start
        setup: dict[Side, list[Vertex]] = {"b": list(black), "w": list(white)}
        for side, vertices in setup.items():
            for vertex in vertices:
                board = self._after(board, side, vertex)
                if board[0]["last_captured"]:
                    raise IllegalMoveError(f"{format_move(vertex)} leaves stones with no liberty")
        board[0]["last"] = PASS
        self._start, self.setup = board, setup
        self._restart()

    def place_handicap(self, vertices: Collection[Vertex]) -> None:
        self.set_up(vertices)
        self.handicap, self.first = len(vertices), "w"

    def play(self, side: Side, move: Move) -> None:
        if len(self.moves) >= MAX_MOVES:
            raise IllegalMoveError(f"a game may have {MAX_MOVES} moves at most")
        board = self._after(self._board, side, move)
        if move is not None and int(board[0]["hash"]) in self._seen:
            raise IllegalMoveError(f"{format_move(move)} repeats an earlier position (ko)")
        self._board = board
        self._seen.add(int(board[0]["hash"]))
        self.captures[side] += int(board[0]["last_captured"])
        self.moves.append((side, move))

    def undo(self) -> None:
        if not self.moves:
            raise IllegalMoveError("there is no move to undo")
        moves = self.moves[:-1]
        self._restart()
        for side, move in moves:
            self.play(side, move)

    def _restart(self) -> None:
        self._board = self._start
        self._seen: set[int] = {int(self._board[0]["hash"])}
        self.moves: list[tuple[Side, Move]] = []
        self.captures: dict[Side, int] = {"b": 0, "w": 0}  # by each side

    def _after(self, before: NDArray[Any], side: Side, move: Move) -> NDArray[Any]:
        board, point = _copy_for(before, side), self.point_of(move)
        if move is not None and board[0]["colour"][point] != EMPTY:
            raise IllegalMoveError(f"{format_move(move)} is occupied")
        board[0]["ko"] = PASS  # superko covers it, and tells it from suicide
        if not _try_move(board, Point(point)):
            raise IllegalMoveError(f"{format_move(move)} is suicide")
        return board


def _copy_for(board: NDArray[Any], side: Side) -> NDArray[Any]:
    # As bytes, because NumPy copies a record field by field.
    copy = board.view(np.uint8).copy().view(board.dtype)
    if copy[0]["turn"] != COLOURS[side]:
        copy[0]["turn"], copy[0]["ko"] = COLOURS[side], PASS
        copy[0]["last"], copy[0]["passes"] = PASS, 0
    return copy


@entry
def _try_move(boards: NDArray[Any], point: Point) -> bool:
    legal = point == PASS or is_legal(boards[0], point)
    if legal:
        play(boards[0], point)
    return bool(legal)
