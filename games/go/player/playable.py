"""The points on which a side could play."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry
from optimistree.games.go.rollouts.tactics import is_own_eye, is_sound
from optimistree.games.go.rules.board import count_points
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side
from optimistree.games.go.rules.superko import History, history_of, repeats

SENSIBLE, REPEATING = 0, 1


def playable_points(game: Game, side: Side) -> NDArray[np.bool_]:
    """[row, column] where a stone is legal, fills no eye and is not captured at once."""
    marks = _marks(game, side)
    return np.asarray((marks[SENSIBLE] & ~marks[REPEATING])[game.points])


def repeating_points(game: Game, side: Side) -> NDArray[np.bool_]:
    """[point] where a stone would bring back an earlier position."""
    return np.asarray(_marks(game, side)[REPEATING])


def _marks(game: Game, side: Side) -> NDArray[np.bool_]:
    marks = np.zeros((2, count_points(game.size)), np.bool_)
    _mark(game.board(side), history_of(game), marks)
    return marks


@entry
def _mark(boards: NDArray[Any], history: History, marks: NDArray[np.bool_]) -> None:
    board = boards[0]
    for point in board.empty[: board.empties]:
        marks[SENSIBLE, point] = is_sound(board, point) and not is_own_eye(board, point)
        marks[REPEATING, point] = repeats(board, point, history, len(history.keys))
