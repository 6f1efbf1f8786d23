"""Whose part of the board a point is in: each stone is a source of heat, or of cold."""

from typing import Any

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.priors.shapes import PLACES, place_at, row_width
from optimistree.games.go.rules.board import EDGE, EMPTY, Board

ROUNDS = 12
INFLUENCE = np.dtype([("heat", float32, (2, 2, PLACES))])  # [own or enemy, now or next, place]


@kernel
def _spread(states: NDArray[Any], board: Board, source: int, old: Any, new: Any) -> None:
    """An empty point takes the mean of its neighbours. The edge gives back what it gets."""
    up, one = uint64(row_width(board)), uint64(1)
    for i in range(place_at(board, 1, 1), place_at(board, board.size + 1, board.size)):
        edges = float32(0)
        for other in (i + one, i + up, i - one, i - up):
            edges += float32(states[other] == EDGE)
        around = old[i + one] + old[i + up] + old[i - one] + old[i - up] + edges * old[i]
        new[i] = float32(0.25) * around * float32(states[i] == EMPTY) + float32(states[i] == source)


@routine
def spread_influence(influence: Any, states: NDArray[Any], board: Board) -> None:
    influence.heat[:] = 0
    for side in range(2):
        heat = influence.heat[side]
        for step in range(ROUNDS):
            _spread(states, board, side + 1, heat[step & 1], heat[~step & 1])


@kernel
def influence_at(influence: Any, side: int, place: uint64) -> int:
    """From 0 to 7."""
    return min(int(8 * np.sqrt(influence.heat[side, ROUNDS & 1, place])), 7)
