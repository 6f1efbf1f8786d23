"""Playing a position out, and counting the end."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice
from optimistree.engine.kernels.jit import kernel, routine
from optimistree.engine.uct.jobs import FULL_CREDIT
from optimistree.games.go.rollouts.bent_four import award_bent_fours
from optimistree.games.go.rollouts.policy import choose_move
from optimistree.games.go.rollouts.tactics import is_enclosed_by
from optimistree.games.go.rules.board import BLACK, EMPTY, PASS, WHITE, Board, play

FADE = 0.85 * FULL_CREDIT  # the credit lost over as many moves as there are empty points
MOVES_PER_POINT = 3  # a rollout knows no superko, so this is what ends a cycle


@routine
def roll_out(board: Board, dice: Dice, heavy: bool, played: NDArray[np.int8]) -> int:
    """Play until both pass, and return the number of moves.

    `played` gets the RAVE credit of each point's first stone, which fades as the rollout goes on.
    """
    board.passes = 0
    played[:] = 0
    credit, fade = np.float32(FULL_CREDIT), np.float32(FADE / max(board.empties, 1))
    moves = 0
    while board.passes < 2 and moves < MOVES_PER_POINT * board.points:
        point = choose_move(board, dice, heavy)
        mine = np.int8(max(credit, np.float32(1))) * (3 - 2 * board.turn)
        played[point] += mine * (played[point] == 0)
        play(board, point)
        moves, credit = moves + 1, credit - fade
    played[PASS] = 0
    if board.territory:
        award_bent_fours(board)
    return moves


@kernel
def owner(board: Board, point: int) -> int:
    """1 for Black, -1 for White and 0 for neither, where each empty point stands alone."""
    colour = board.colour[point]
    black = (colour == BLACK) | ((colour == EMPTY) & is_enclosed_by(board, point, BLACK))
    white = (colour == WHITE) | ((colour == EMPTY) & is_enclosed_by(board, point, WHITE))
    return int(np.int32(black) - np.int32(white))


@routine
def count_area(board: Board, ownership: NDArray[np.float32]) -> int:
    """Black's lead in area at the end of a rollout. Each point's owner is added to `ownership`."""
    lead = 0
    for point in range(np.uint64(board.points)):
        sign = owner(board, point)
        ownership[point] += np.float32(sign)
        lead += sign
    return lead
