"""What rollouts alone say about a position, with no tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, new_dice
from optimistree.engine.kernels.jit import entry
from optimistree.games.go.rollouts.rollout import count_area, owner, roll_out
from optimistree.games.go.rules.board import BOARD, copy_board, forget_moves, grid_points, opponent


@dataclass(frozen=True)
class Survey:
    ownership: NDArray[np.float32]  # [row, column] from 1 for Black to -1 for White
    neutral: NDArray[np.float32]  # [row, column] how often neither side dared to take the point
    leads: NDArray[np.int32]  # [rollout] Black's lead in area, before komi
    moves: float  # in the average rollout


def survey(
    board: NDArray[Any],
    rollouts: int,
    *,
    heavy: bool = True,
    alternate: bool = False,
    seed: int = 0,
) -> Survey:
    """Play a board out many times. With `alternate`, the players take turns to start."""
    sums, leads = np.zeros((2, board[0]["points"]), np.float32), np.zeros(rollouts, np.int32)
    played, scratch = np.zeros(sums.shape[1], np.int8), np.zeros(1, BOARD)
    moves = _survey(board, scratch, new_dice(seed), heavy, alternate, played, sums, leads)
    ownership, neutral = sums[:, grid_points(int(board[0]["size"]))] / np.float32(rollouts)
    return Survey(ownership, neutral, leads, moves / rollouts)


@entry
def _survey(
    start: NDArray[Any],
    scratch: NDArray[Any],
    dice: Dice,
    heavy: bool,
    alternate: bool,
    played: NDArray[np.int8],
    sums: NDArray[np.float32],
    leads: NDArray[np.int32],
) -> int:
    board, moves = scratch[0], 0
    for rollout in range(len(leads)):
        copy_board(board, start[0])
        if alternate and rollout % 2:
            board.turn = opponent(board.turn)
            forget_moves(board)
        moves += roll_out(board, dice, heavy, played)
        leads[rollout] = count_area(board, sums[0])
        for point in range(np.uint64(board.points)):
            sums[1, point] += np.float32(owner(board, point) == 0)
    return moves
