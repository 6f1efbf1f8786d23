"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002).

After t pulls, T of them of an arm with the mean m, play the largest m + √(2 ln t / T). In n rounds,
an arm that is worse by Δ is pulled 8 ln n / Δ² + 1 + π²/3 times at most, on average.
"""

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, log_time, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.kernels.confidence import ucb1
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, _: Bandit, threshold: float) -> float:
    return ucb1(arm.mean, arm.pulls, threshold)


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, log_time(bandit), True))


class UCB1(Policy):
    """Plays the highest mean + √(2 ln t / pulls), in round t."""

    CHOOSE = choose
