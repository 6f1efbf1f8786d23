"""A Markov decision process given as tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine import CompiledEnvironment
from optimistree.engine.dice import Dice
from optimistree.engine.kernels.jit import entry, kernel

Floats = NDArray[np.float64]

END = -1  # as a successor: the episode is over
PLACE, STEPS_LEFT = range(2)  # the state
ACTIONS, OUTCOMES, HEADER = range(3)  # the constants: then, for each outcome of each action,
PROBABILITY, SUCCESSOR, REWARD, ENTRY = range(4)


class TabularMdp(CompiledEnvironment):
    """A finite Markov decision process, from tables indexed by [state, action, outcome].

    An episode ends at a successor of -1, or after `steps`. `options` go to `CompiledEnvironment`.
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        successors: ArrayLike,
        rewards: ArrayLike,
        *,
        start: int = 0,
        steps: float = np.inf,
        **options: Any,
    ) -> None:
        self.table: Floats = np.stack(np.broadcast_arrays(probabilities, successors, rewards), -1)
        states, actions, outcomes, _ = self.table.shape
        if not np.isin([start, *self.table[..., SUCCESSOR].flat], range(END, states)).all():
            raise ValueError(f"the start and each successor must be a state below {states}")
        possible = self.table[..., REWARD][self.table[..., PROBABILITY] > 0]
        low, high = min(possible.min(), 0), max(possible.max(), 0)
        super().__init__(
            [start, steps],
            step=step,
            probability=probability,
            outcomes=outcomes,
            constants=np.append([actions, outcomes], self.table),
            **{"actions": range(actions), "reward_range": (low, high or float(not low)), **options},
        )
        if len(self.actions) != actions:
            raise ValueError(f"the tables have {actions} actions, not {len(self.actions)}")

    def action_values(self, gamma: float) -> dict[Any, float]:
        """Each action's optimal value in the present state, by value iteration."""
        chances, successors, rewards = np.moveaxis(self.table, -1, 0)
        values = np.zeros(len(self.table) + 1)  # the last is END's
        for _ in range(int(min(self.state[STEPS_LEFT], 1 + np.log(1e-13) / np.log(gamma)))):
            q = (chances * (rewards + gamma * values[successors.astype(int)])).sum(axis=-1)
            values[:-1] = q.max(axis=-1)
        return dict(zip(self.actions, q[int(self.state[PLACE])].tolist(), strict=True))


@kernel
def entry_of(state: Floats, action: int, outcome: int, table: Floats) -> np.uint64:
    pair = int(state[PLACE]) * int(table[ACTIONS]) + action
    return np.uint64(HEADER + ENTRY * (pair * int(table[OUTCOMES]) + outcome))


@entry
def probability(state: Floats, action: int, outcome: int, table: Floats) -> float:
    return float(table[entry_of(state, action, outcome, table) + np.uint64(PROBABILITY)])


@entry
def step(state: Floats, action: int, outcome: int, table: Floats, _: Dice) -> tuple[float, bool]:
    at = entry_of(state, action, outcome, table)
    successor = table[at + np.uint64(SUCCESSOR)]
    state[STEPS_LEFT] -= 1
    if successor != END:
        state[PLACE] = successor
    return table[at + np.uint64(REWARD)], successor == END or state[STEPS_LEFT] <= 0
