"""What goes to each worker once a move."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.games.go.rules.board import count_points
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side
from optimistree.games.go.rules.superko import history_of

ELSEWHERE = 0.02  # the factor on priors outside a focus


class Position(NamedTuple):
    board: NDArray[np.uint8]  # the bytes of a BOARD
    keys: NDArray[np.uint64]  # these two are a `History`
    turn: NDArray[np.uint64]
    komi: NDArray[np.float64]  # one element: what Black's lead in area must exceed
    extra_komi: NDArray[np.float64]  # one element: see `values.py`
    focus: NDArray[np.float32]  # [point] a factor on priors
    barred: NDArray[np.int32]  # [player, point] for how many plies the move is left out


class Restriction(NamedTuple):
    """Moves that one side may not make in the search's first plies, or the only ones it may."""

    side: Side
    moves: Collection[Move]
    plies: int
    only: bool = False


def position_of(
    game: Game,
    side: Side,
    focus: NDArray[np.float32] | None = None,
    restrictions: Iterable[Restriction] = (),
) -> Position:
    board, points = game.board(side), count_points(game.size)
    board[0]["passes"] = min(board[0]["passes"], 1)  # play may go on after the end
    barred = barred_by(game, restrictions)
    komi = np.array([area_komi(game, side)], float)
    focus = np.ones(points, np.float32) if focus is None else focus
    return Position(board.view(np.uint8), *history_of(game), komi, np.zeros(1), focus, barred)


def barred_by(game: Game, restrictions: Iterable[Restriction]) -> NDArray[np.int32]:
    """A `Position.barred`."""
    barred = np.zeros((2, points := count_points(game.size)), np.int32)
    for each in restrictions:
        named = np.isin(range(points), [game.point_of(move) for move in each.moves])
        plies = barred["bw".index(each.side)]
        np.maximum(plies, min(each.plies, 2**30) * (named != each.only), out=plies)
    return barred


def focus_on(game: Game, wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
    """A `Position.focus` on the points of a [row, column] mask."""
    focus = np.full(count_points(game.size), ELSEWHERE, np.float32)
    focus[game.points[wanted]] = 1
    return focus


def area_komi(game: Game, side: Side) -> float:
    """The komi that makes a rollout's count of area stand for the game's own count.

    A lead in territory is the lead in area, less the lead in stones played. From here on the side
    to move will play one more than the other or as many, so half a stone more on average.
    """
    compensation = game.compensation_with(side)
    if not game.rules.territory:
        return compensation
    played = int(game.stones.sum()) + game.captures["w"] - game.captures["b"]
    return compensation + played + (0.5 if side == "b" else -0.5)
