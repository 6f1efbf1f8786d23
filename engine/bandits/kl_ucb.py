"""kl-UCB (Garivier and Cappé 2011).

Play the largest q with T kl(m, q) ≤ ln t + c ln ln t. On Bernoulli arms the regret tends to
Σ Δ ln n / kl(μ, μ*), which Lai and Robbins showed that no policy can beat.
"""

import math

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, log_time, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.kernels.confidence import kl_ucb_near
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, _: Bandit, threshold: float) -> float:
    return kl_ucb_near(arm.index, arm.mean, arm.pulls, threshold)


@entry
def choose(bandit: Bandit) -> int:
    log, c = log_time(bandit), bandit.state[0].first
    return pull(bandit, best_arm(index, bandit, log + c * math.log(max(log, 1.0)), True))


class KLUCB(Policy):
    """Plays the highest Kullback-Leibler bound, at the threshold ln t + `c` ln ln t.

    The proof of its regret takes c = 3, but 0 does better in practice.
    """

    CHOOSE = choose

    def __init__(self, arms: int, *, c: float = 0.0, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        self._set_constants(between("c", c, 0))
