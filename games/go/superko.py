"""Positional superko: no move may bring back an earlier arrangement of the stones."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.jit import kernel, routine
from optimistree.games.go.board import Board, Point, neighbours, opponent, stone_hash


@routine
def hash_if_played(board: Board, point: Point) -> np.uint64:
    result, enemy = board.hash ^ stone_hash(point, board.turn), opponent(board.turn)
    others = neighbours(board, point)
    for i in range(4):
        stone = board.chain[others[i]]
        captured = board.colour[others[i]] == enemy and board.liberties[stone] == 1
        for j in range(i):
            captured &= board.chain[others[j]] != stone
        for _ in range(captured * board.stones[stone]):
            result ^= stone_hash(stone, enemy)
            stone = board.next[stone]
    return np.uint64(result)


@kernel
def repeats(board: Board, point: Point, history: NDArray[np.uint64]) -> bool:
    # An earlier position can match only if it had a stone here, which was then captured.
    if not board.vacated[point]:
        return False
    after, seen = hash_if_played(board, point), False
    for i in range(len(history)):
        seen |= history[i] == after
    return seen
