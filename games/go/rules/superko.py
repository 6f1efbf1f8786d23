"""Superko: no move may bring back an earlier position.

The search keeps to situational superko under simple ko too. That is legal, and it ends cycles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.rules.board import (
    WHITE,
    Board,
    Point,
    meets_chain,
    neighbours,
    opponent,
    stone_hash,
)
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.rule_sets import Ko

WHITE_TO_MOVE = 0x5BD1E995_9E3779B9  # any large odd number would do


class History(NamedTuple):
    keys: NDArray[np.uint64]  # one for each position so far
    turn: NDArray[np.uint64]  # one element: what White's turn adds to a key, or 0 if nothing


def history_of(game: Game) -> History:
    turn = 0 if game.rules.ko == Ko.POSITIONAL else WHITE_TO_MOVE
    keys = [stones ^ (turn * (side == "w")) for stones, side in game.history]
    return History(np.array(keys, np.uint64), np.array([turn], np.uint64))


@kernel
def key_of(history: History, stones: np.uint64, to_move: np.uint8) -> np.uint64:
    return np.uint64(stones ^ (history.turn[0] * np.uint64(to_move == WHITE)))


@routine
def hash_if_played(board: Board, point: Point) -> np.uint64:
    result, enemy = board.hash ^ stone_hash(point, board.turn), opponent(board.turn)
    others = neighbours(board, point)
    for i in range(4):
        stone = board.chain[others[i]]
        captured = meets_chain(board, others, i, enemy) and board.liberties[stone] == 1
        for _ in range(captured * board.stones[stone]):
            result ^= stone_hash(stone, enemy)
            stone = board.next[stone]
    return np.uint64(result)


@kernel
def repeats(board: Board, point: Point, history: History, known: int) -> bool:
    """Whether a move leads to one of the first `known` positions."""
    # An earlier position can match only if it had a stone here, which was then captured.
    if not board.vacated[point]:
        return False
    after, seen = key_of(history, hash_if_played(board, point), opponent(board.turn)), False
    for i in range(known):
        seen |= history.keys[i] == after
    return seen
