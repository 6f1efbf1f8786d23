"""Connect Four, as two bitboards."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import CompiledGame
from optimistree.engine.dice import Dice, roll
from optimistree.engine.kernels.intrinsics import count_bits, lowest_bit
from optimistree.engine.kernels.jit import as_int, entry, kernel

State = NDArray[np.int64]

COLUMNS, ROWS = 7, 6
STRIDE = ROWS + 1  # one bit for each cell, column by column, with an empty row between columns
BOTTOM = sum(1 << STRIDE * column for column in range(COLUMNS))
COLUMN = 2**ROWS - 1
CELLS = BOTTOM * COLUMN
LAST, ALL = 0, 1  # the state: the discs of the player who just moved, and all discs


class ConnectFour(CompiledGame):
    """Seven columns and six rows, after `moves`. An action is a column from 0. Player 0 starts.

    `evaluate` is given observations [batch, 2, 6, 7]: the mover's discs and then the opponent's,
    with rows from the top.
    """

    def __init__(
        self,
        moves: Iterable[int] = (),
        *,
        evaluate: Callable[[Any], Any] | None = None,
        batch_size: int | None = None,
    ) -> None:
        super().__init__(
            [0, 0],
            action_count=COLUMNS,
            actions=actions,
            play=play,
            player=player,
            outcome=outcome,
            rollout=rollout,
            observe=observe,
            observation_shape=(2, ROWS, COLUMNS),
            evaluate=evaluate,
            batch_size=batch_size,
        )
        for move in moves:
            self.play(move)

    def grid(self) -> NDArray[np.int64]:
        """[row, column] from the top left: 1 for player 0, -1 for player 1, and 0 for empty."""
        bits = STRIDE * np.arange(COLUMNS) + np.arange(ROWS)[::-1, None]
        last, taken = (self.state[:, None, None] >> bits) & 1
        return np.asarray((2 * last - taken) * (1 if self.player() else -1))


@kernel
def has_four(discs: int) -> bool:
    fours = 0
    for step in (1, STRIDE - 1, STRIDE, STRIDE + 1):
        pairs = discs & discs >> step
        fours |= pairs & pairs >> 2 * step
    return fours != 0


@kernel
def landing_cells(state: State) -> int:
    """Adding the bottom row carries up each column to its first empty cell."""
    return as_int((state[ALL] + BOTTOM) & CELLS)


@kernel
def drop(state: State, cell: int) -> None:
    state[LAST] = (state[LAST] ^ state[ALL]) | cell
    state[ALL] |= cell


@entry
def actions(state: State, out: State) -> int:
    cells = landing_cells(state)
    count = count_bits(cells)
    for i in range(count):
        out[i] = lowest_bit(cells) // STRIDE
        cells &= cells - 1
    return count


@entry
def play(state: State, column: int) -> None:
    drop(state, landing_cells(state) & COLUMN << STRIDE * column)


@entry
def player(state: State) -> int:
    return count_bits(state[ALL]) & 1


@entry
def outcome(state: State) -> float:
    if has_four(state[LAST]):
        return 1.0 if player(state) else -1.0
    return 0.0 if state[ALL] == CELLS else np.nan


@entry
def observe(state: State, out: NDArray[np.float32]) -> None:
    discs = state[ALL]
    while discs:
        cell = lowest_bit(discs)
        plane, row = state[LAST] >> cell & 1, ROWS - 1 - cell % STRIDE
        out[(plane * ROWS + row) * COLUMNS + cell // STRIDE] = 1
        discs &= discs - 1


@entry
def rollout(state: State, dice: Dice, played: NDArray[np.int8]) -> float:
    """Uniform moves, by drawing columns until one has room."""
    while not has_four(state[LAST]) and state[ALL] != CELLS:
        cell = landing_cells(state) & COLUMN << STRIDE * as_int(roll(dice, COLUMNS))
        if cell:
            drop(state, cell)
    return outcome(state)
