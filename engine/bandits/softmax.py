"""Softmax exploration (Luce 1959).

Play each arm once, and then in proportion to exp(β m). The shares of the pulls tend to the softmax
of the true means, so the regret is linear. The largest of β m plus Gumbel noise has just that law,
with no exponential to overflow: this is a perturbed leader whose noise never shrinks.
"""

import math

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.draws import exponential
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, bandit: Bandit, beta: float) -> float:
    return float(beta * arm.mean - math.log(exponential(bandit.dice)))


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, bandit.state[0].first, True))


class Softmax(Policy):
    """Plays arms in proportion to exp(`beta` · mean): evenly at 0, and greedily if it is large."""

    CHOOSE = choose

    def __init__(self, arms: int, *, beta: float = 10.0, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        self._set_constants(between("beta", beta, 0))
