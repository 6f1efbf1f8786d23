"""A game of Go: the board with its history, under one of the rule sets."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry
from optimistree.games.go.rules.board import (
    BLACK,
    EMPTY,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    WHITE,
    Point,
    capture_chain,
    forget_moves,
    grid_points,
    is_legal,
    new_board,
    play,
)
from optimistree.games.go.rules.handicap import played_handicap
from optimistree.games.go.rules.notation import Move, Side, Vertex, format_move, other
from optimistree.games.go.rules.rule_sets import CHINESE, Ko, Rules

COLOURS = {"b": BLACK, "w": WHITE}
MAX_MOVES = 10_000
MAX_KOMI = 1000


class IllegalMoveError(ValueError):
    """A move that the rules forbid. The message says why. The game is unchanged."""


class Edit(NamedTuple):
    """Stones that are put down or taken up, and not played."""

    stones: Mapping[Vertex, int]  # 1 for Black, -1 for White, 0 for empty
    to_move: Side | None = None


class Game:
    """A game of Go, on a board of 2x2 to 19x19.

    A side is "b" or "w". A move is (row, column), from (0, 0) at A1, or None for a pass. `moves`
    lists each (side, move) so far. Either side may move at any time, as GTP demands.
    """

    def __init__(self, size: int = 9, komi: float = 7.5, rules: Rules = CHINESE) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"the board size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")
        self.size, self.komi, self.rules = size, komi, rules
        self.points = grid_points(size)
        self.placed_handicap = 0
        self.chosen_stones = 0  # Black's opening moves that the engine chose, or took as a handicap
        self.moves: list[tuple[Side, Move]] = []
        self.edits: dict[int, Edit] = {}  # by the number of moves before each
        self.captures: dict[Side, int] = {"b": 0, "w": 0}  # by each side
        self._board = new_board(size)
        # The hash of each arrangement of stones so far, with the side that was to move.
        self.history: list[tuple[int, Side]] = [(0, "b")]

    @property
    def komi(self) -> float:
        """White's points for moving second. It may be set at any time."""
        return self._komi

    @komi.setter
    def komi(self, komi: float) -> None:
        if not abs(komi) <= MAX_KOMI:
            raise ValueError(f"komi must be between -{MAX_KOMI} and {MAX_KOMI}, not {komi}")
        self._komi = komi

    @property
    def handicap(self) -> int:
        """The stones that were placed as one, or else played as one."""
        return self._handicap(self.to_move)

    @property
    def compensation(self) -> float:
        """All that White gets for free: komi, and any points for the handicap."""
        return self.compensation_with(self.to_move)

    def compensation_with(self, to_move: Side) -> float:
        """A side that moves out of turn can show that the first stones were no handicap."""
        return self.komi + self.rules.handicap_points(self._handicap(to_move))

    @property
    def to_move(self) -> Side:
        """Whose turn it should be."""
        return self.history[-1][1]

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

    def point_of(self, move: Move) -> int:
        """The number by which kernels know a move."""
        if move is not None and not (0 <= min(move) <= max(move) < self.size):
            raise IllegalMoveError(f"{move} is off the board")
        return int(PASS if move is None else self.points[move])

    def move_at(self, point: int) -> Move:
        """The inverse of `point_of`."""
        row, column = divmod(point, self.size + 1)
        return None if point == PASS else (row - 1, column - 1)

    def board(self, side: Side) -> NDArray[Any]:
        """A copy of the compiled board, with `side` to move."""
        # As bytes, because NumPy copies a record field by field.
        board = self._board.view(np.uint8).copy().view(self._board.dtype)
        if board[0]["turn"] != COLOURS[side]:
            board[0]["turn"], board[0]["passes"] = COLOURS[side], 0
            forget_moves(board[0])
        board[0]["territory"] = self.rules.territory
        return board

    def edit(self, stones: Mapping[Vertex, int], to_move: Side | None = None) -> None:
        """Change points at will. Ko starts afresh, and the change is part of the move before it."""
        grid, board = self.stones, new_board(self.size)
        for vertex, sign in stones.items():
            self.point_of(vertex)
            grid[vertex] = sign
        for row, column in np.argwhere(grid).tolist():
            board[0]["turn"] = BLACK if grid[row, column] > 0 else WHITE
            if not _make_move(board, self.points[row, column]) or board[0]["last_captured"]:
                raise IllegalMoveError(
                    f"{format_move((row, column))} leaves stones with no liberty"
                )
        forget_moves(board[0])
        before = self.edits.get(len(self.moves), Edit({}))
        self.edits[len(self.moves)] = Edit({**before.stones, **stones}, to_move or before.to_move)
        self._board, self.history = board, [(int(board[0]["hash"]), to_move or self.to_move)]

    def place_handicap(self, vertices: Collection[Vertex]) -> None:
        """Put Black's stones on an empty board, and give White the turn."""
        if self.moves or self.stones.any():
            raise IllegalMoveError("board not empty")
        self.edit(dict.fromkeys(vertices, 1), "w")
        self.placed_handicap = len(vertices)

    def play(self, side: Side, move: Move, *, recorded: bool = False) -> None:
        """Make a move, or raise IllegalMoveError.

        A `recorded` move comes from a game under unknown rules, and is checked less strictly.
        """
        if side not in COLOURS or isinstance(move, str):
            raise IllegalMoveError(
                f'a side is "b" or "w", and a move is as from parse_move; not {side!r}, {move!r}'
            )
        if len(self.moves) >= MAX_MOVES:
            raise IllegalMoveError(f"a game may have {MAX_MOVES} moves at most")
        board, point = self.board(side), self.point_of(move)
        if move is not None and board[0]["colour"][point] != EMPTY:
            raise IllegalMoveError(f"{format_move(move)} is occupied")
        board[0]["ko"] = PASS  # the history covers it, and tells it from suicide
        suicide = not _make_move(board, Point(point))
        taken, after = int(board[0]["last_captured"]), (int(board[0]["hash"]), other(side))
        if suicide and not (self.rules.suicide or (recorded and taken > 1)):
            raise IllegalMoveError(f"{format_move(move)} is suicide")
        if move is not None and self._repeats(after, Ko.SIMPLE if recorded else self.rules.ko):
            raise IllegalMoveError(f"{format_move(move)} repeats an earlier position (ko)")
        self._board = board
        self.history.append(after)
        self.captures[other(side) if suicide else side] += taken
        self.moves.append((side, move))

    def undo(self) -> None:
        """Take back the last move."""
        if not self.moves:
            raise IllegalMoveError("there is no move to undo")
        vars(self).update(vars(self.at(len(self.moves) - 1)))

    def at(self, moves: int) -> "Game":
        """A new game, as this one stood after so many moves."""
        game = Game(self.size, self.komi, self.rules)
        game.placed_handicap = self.placed_handicap
        game.chosen_stones = min(self.chosen_stones, moves)
        if 0 in self.edits:
            game.edit(*self.edits[0])
        while len(game.moves) < min(moves, len(self.moves)):
            game.follow(self)
        return game

    def follow(self, longer: "Game") -> None:
        """Make the next move of a game that goes on from this one."""
        self.play(*longer.moves[len(self.moves)], recorded=True)
        if len(self.moves) in longer.edits:
            self.edit(*longer.edits[len(self.moves)])

    def copy(self) -> Self:
        """A game that can go on apart from this one."""
        twin = copy.copy(self)  # a board is never changed in place, so the two may share it
        twin.moves, twin.history = self.moves.copy(), self.history.copy()
        twin.edits, twin.captures = self.edits.copy(), self.captures.copy()
        return twin

    def _handicap(self, to_move: Side) -> int:
        if self.placed_handicap or 0 in self.edits:
            return self.placed_handicap
        return played_handicap(self.moves, to_move, self.size, self.komi, self.chosen_stones)

    def _repeats(self, after: tuple[int, Side], ko: Ko) -> bool:
        if ko == Ko.SIMPLE:
            retaken = self.history[-2:-1] == [after] and self.history[-1][0] != after[0]
            return retaken and self.to_move != after[1]
        mirrored = after[0], other(after[1])
        return after in self.history or (ko == Ko.POSITIONAL and mirrored in self.history)


@entry
def _make_move(boards: NDArray[Any], point: Point) -> bool:
    """Play on an empty point. False if that was suicide, after which the chain is gone."""
    board = boards[0]
    breathes = point == PASS or is_legal(board, point)
    play(board, point)
    if not breathes:
        capture_chain(board, board.chain[point])
        board.last = PASS
    return bool(breathes)
