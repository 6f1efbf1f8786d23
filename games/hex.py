"""Hex, as a bit mask for each row. A cell touches the one above it, and the next to the right."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import CompiledGame, Settings
from optimistree.engine.dice import Dice, roll
from optimistree.engine.kernels.intrinsics import count_bits, lowest_bit
from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.uct.jobs import FULL_CREDIT

State = NDArray[np.int64]

MIN_SIZE, MAX_SIZE = 2, 26
SIZE, MOVES, ROWS = 0, 1, 2  # the state: then a bit mask for each row, in three blocks:
FIRST, SECOND, REACHED = range(3)  # each player's stones, and scratch
# Late stones count as much as early ones in Hex, so RAVE's estimates are unusually good.
SETTINGS = Settings(exploration=0.0, rave=1000.0, expand_after=8, solve=True)


class Hex(CompiledGame):
    """Hex without the swap rule, after `moves`. An action is `row * size + column`.

    Player 0 starts, and must join the top to the bottom.
    """

    def __init__(self, size: int = 11, moves: Iterable[int] = ()) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"the size must be {MIN_SIZE} to {MAX_SIZE}, not {size}")
        self.size = size
        super().__init__(
            [size, 0] + [0] * 3 * size,
            action_count=size * size,
            actions=actions,
            play=play,
            player=player,
            outcome=outcome,
            rollout=rollout,
            settings=SETTINGS,
        )
        for move in moves:
            self.play(move)

    def grid(self) -> NDArray[np.int64]:
        """[row, column] from the top left: 1 for player 0, -1 for player 1, and 0 for empty."""
        rows = self.state[ROWS:].reshape(3, self.size, 1)
        first, second, _ = (rows >> np.arange(self.size)) & 1
        return np.asarray(first - second)


@kernel
def at(state: State, block: int, row: int) -> np.uint64:
    return np.uint64(ROWS + block * state[SIZE] + row)


@kernel
def empty_cells(state: State, row: int) -> int:
    taken = state[at(state, FIRST, row)] | state[at(state, SECOND, row)]
    return as_int(~taken & ((1 << state[SIZE]) - 1))


@kernel
def spread(state: State, side: int, row: int) -> bool:
    """Reach the stones of a row that touch reached ones, and say whether any were new."""
    stones, before = state[at(state, side, row)], state[at(state, REACHED, row)]
    above = state[at(state, REACHED, row - 1)] if row else 0
    below = state[at(state, REACHED, row + 1)] if row + 1 < state[SIZE] else 0
    edge = 1 if side else 0 if row else -1  # the left column, or the whole top row
    reached = stones & (before | edge | above | above >> 1 | below | below << 1)
    while stones & (reached << 1 | reached >> 1) & ~reached:
        reached |= stones & (reached << 1 | reached >> 1)
    state[at(state, REACHED, row)] = reached
    return bool(reached != before)


@kernel
def connects(state: State, side: int) -> bool:
    size, changed = state[SIZE], True
    for row in range(size):
        state[at(state, REACHED, row)] = 0
    while changed:
        changed, columns = False, 0
        for row in range(size):
            changed |= spread(state, side, row)
            columns |= state[at(state, REACHED, row)]
        if columns >> (size - 1) if side else state[at(state, REACHED, size - 1)]:
            return True
    return False


@entry
def actions(state: State, out: State) -> int:
    count = 0
    for row in range(state[SIZE]):
        cells = empty_cells(state, row)
        for _ in range(count_bits(cells)):
            out[count] = row * state[SIZE] + lowest_bit(cells)
            count, cells = count + 1, cells & (cells - 1)
    return count


@entry
def player(state: State) -> int:
    return as_int(state[MOVES] & 1)


@entry
def play(state: State, action: int) -> None:
    row, column = divmod(action, state[SIZE])
    state[at(state, player(state), row)] |= 1 << column
    state[MOVES] += 1


@entry
def outcome(state: State) -> float:
    last = 1 - player(state)
    return 1.0 - 2 * last if connects(state, last) else np.nan


@entry
def rollout(state: State, dice: Dice, played: NDArray[np.int8]) -> float:
    """Deal out the empty cells at random. More stones never undo a win, and someone wins."""
    left = state[SIZE] ** 2 - state[MOVES]
    owed = (left + 1 - player(state)) // 2  # to player 0
    for row in range(state[SIZE]):
        cells, dealt = empty_cells(state, row), 0
        while cells:
            to_first = as_int(roll(dice, left) < owed)
            dealt |= cells & -cells & -to_first
            if len(played):
                played[row * state[SIZE] + lowest_bit(cells)] = FULL_CREDIT * (2 * to_first - 1)
            left, owed, cells = left - 1, owed - to_first, cells & (cells - 1)
        state[at(state, FIRST, row)] |= dealt
    return 1.0 if connects(state, as_int(FIRST)) else -1.0
