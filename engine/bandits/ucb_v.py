"""UCB-V (Audibert, Munos and Szepesvári 2007).

With an arm's variance v, play the largest m + √(2 v E / T) + 3 E / T, for E = 1.2 ln t. The regret
is 10 Σ (σ²/Δ + 2) ln n at most. The last term rules at first, so UCB-V beats UCB1 only in long runs
with low variance.
"""

import math

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, log_time, pull, variance
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.kernels.confidence import ucb_v
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, _: Bandit, threshold: float) -> float:
    return ucb_v(arm.mean, variance(arm), arm.pulls, threshold)


@entry
def choose(bandit: Bandit) -> int:
    exploration, log_scale = bandit.state[0].first, bandit.state[0].second
    return pull(bandit, best_arm(index, bandit, exploration * (log_time(bandit) + log_scale), True))


class UCBV(Policy):
    """Plays the highest of bounds that use each arm's variance.

    The threshold is `exploration` · ln(`scale` · t). The tutorial has `exploration=1, scale=1.2`.
    """

    CHOOSE = choose

    def __init__(
        self, arms: int, *, exploration: float = 1.2, scale: float = 1.0, seed: int | None = None
    ) -> None:
        super().__init__(arms, seed=seed)
        log_scale = math.log(between("scale", scale, 1))
        self._set_constants(between("exploration", exploration, 0), log_scale)
