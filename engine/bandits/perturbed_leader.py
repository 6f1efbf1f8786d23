"""Follow the perturbed leader (Hannan 1957; Kalai and Vempala 2005).

Play the largest m + c Z / √T, with a fresh standard normal Z for each arm (Kim and Tewari 2019).
The noise shrinks as the error of the mean does, which makes the regret logarithmic.
"""

import math

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.draws import normal
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, bandit: Bandit, noise: float) -> float:
    return float(arm.mean + noise * normal(bandit.dice) / math.sqrt(arm.pulls))


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, bandit.state[0].first, True))


class PerturbedLeader(Policy):
    """Plays the best mean after adding normal noise of `noise` / √pulls. At 0 it is greedy."""

    CHOOSE = choose

    def __init__(self, arms: int, *, noise: float = 1.0, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        self._set_constants(between("noise", noise, 0))
