"""Random trees and MDPs whose optimal value is known, and whose near-optimal branching is set.

In each state `branching` actions cost nothing, and the others something. A random potential φ hides
which: the reward is BASE - cost + φ(s) - γ φ(s'). The potentials cancel along any path, so
V*(s) = BASE / (1 - γ) + φ(s), and an action loses exactly its cost.
"""

from typing import Any

import numpy as np

from optimistree.engine import CompiledEnvironment
from optimistree.engine.dice import Dice, scramble, uniform
from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.games.environments.tabular import Floats, TabularMdp

BASE, POTENTIAL = 0.7, 0.3  # these keep each reward in [0, 1]
LEAST_COST, MOST_COST = 0.05, 0.4
ACTIONS, BRANCHING, GAMMA, NOISY = range(4)  # a tree's constants


def _check(actions: int, branching: int, gamma: float) -> None:
    if not (1 <= branching <= actions and 0 < gamma < 1):
        raise ValueError("branching must be from 1 to the number of actions, and gamma in (0, 1)")


class RandomTree(CompiledEnvironment):
    """An endless random tree with known values, in which each state has `branching` best actions.

    If `noisy`, each reward is drawn as 0 or 1, with the same mean.
    """

    def __init__(
        self,
        actions: int = 3,
        branching: int = 1,
        *,
        gamma: float = 0.9,
        noisy: bool = False,
        seed: int | None = None,
    ) -> None:
        _check(actions, branching, gamma)
        self.gamma, constants = gamma, [actions, branching, gamma, noisy]
        root = np.random.default_rng(seed).integers(2**53)
        super().__init__([root], actions=range(actions), step=step, constants=constants, seed=seed)

    def action_values(self, gamma: float) -> dict[Any, float]:
        """Each action's optimal value in the present state."""
        if gamma != self.gamma:
            raise ValueError(f"this tree's values are known for gamma = {self.gamma} alone")
        return {a: _action_value(self.state[0], a, self.recipe.constants) for a in self.actions}


class RandomMdp(TabularMdp):
    """A random MDP in which each state has `branching` best actions, under the discount `gamma`."""

    def __init__(
        self,
        states: int = 50,
        actions: int = 3,
        branching: int = 1,
        *,
        outcomes: int = 2,
        gamma: float = 0.9,
        seed: int | None = None,
    ) -> None:
        _check(actions, branching, gamma)
        rng = np.random.default_rng(seed)
        self.potentials = rng.uniform(0, POTENTIAL, states)
        costs = rng.uniform(LEAST_COST, MOST_COST, (states, actions))
        costs[:, :branching] = 0
        costs = rng.permuted(costs, axis=1)
        successors = rng.integers(states, size=(states, actions, outcomes))
        shaping = self.potentials[:, None, None] - gamma * self.potentials[successors]
        chances = rng.dirichlet(np.ones(outcomes), (states, actions))
        rewards = BASE - costs[..., None] + shaping
        super().__init__(chances, successors, rewards, reward_range=(0, 1), seed=seed)


@kernel
def draw(node: float, purpose: int) -> float:
    """A number in [0, 1) that is fixed for a node, which is named by a 53-bit integer."""
    word = scramble(scramble(np.uint64(node)) + np.uint64(purpose + 3))
    return float(word >> np.uint64(11)) * 2.0**-53


@kernel
def cost(node: float, action: int, constants: Floats) -> float:
    actions = int(constants[ACTIONS])
    rank = (action + int(draw(node, as_int(-1)) * actions)) % actions
    if rank < constants[BRANCHING]:
        return 0.0
    return LEAST_COST + (MOST_COST - LEAST_COST) * draw(node, actions + action)


@kernel
def potential(node: float) -> float:
    return POTENTIAL * draw(node, as_int(-2))


@entry
def _action_value(node: float, action: int, constants: Floats) -> float:
    return float(BASE / (1 - constants[GAMMA]) + potential(node) - cost(node, action, constants))


@entry
def step(state: Floats, action: int, _: int, constants: Floats, dice: Dice) -> tuple[float, bool]:
    node = state[0]
    state[0] = draw(node, action) * 2.0**53
    shaping = potential(node) - constants[GAMMA] * potential(state[0])
    reward = BASE - cost(node, action, constants) + shaping
    return 1.0 * (uniform(dice) < reward) if constants[NOISY] else reward, False
