"""MOSS (Audibert and Bubeck 2009).

With K arms and n rounds in all, play the largest m + √(max(0, ln(n / (K T))) / T). An arm that has
had its share of n / K pulls gets no bonus. On any problem the regret is O(√(K n)), the least
possible, where UCB1's has a further factor of √(ln n).
"""

import math

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import whole
from optimistree.engine.kernels.confidence import ucb1
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, _: Bandit, even_pulls: float) -> float:
    return ucb1(arm.mean, arm.pulls, math.log(max(even_pulls / arm.pulls, 1.0)) / 2)


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, bandit.state[0].first, True))


class MOSS(Policy):
    """Has the least worst-case regret, given the `horizon`: the rounds that will be played."""

    CHOOSE = choose

    def __init__(self, arms: int, *, horizon: int, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        self._set_constants(whole("horizon", horizon) / self.arms)
