"""Thompson sampling (Thompson 1933; Kaufmann, Korda and Munos 2012).

Draw each arm's mean from its posterior, Beta(1 + wins, 1 + losses), and play the largest. A reward
r counts as a win with probability r. On Bernoulli arms the regret tends to Σ Δ ln n / kl(μ, μ*),
the least possible. Its own randomness spreads the pulls while rewards are awaited.
"""

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.draws import beta
from optimistree.engine.kernels.jit import entry, kernel


@kernel
def index(arm: Arm, bandit: Bandit, prior: float) -> float:
    return beta(bandit.dice, prior + arm.wins, prior + arm.rewards - arm.wins)


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, 1.0, False))


class Thompson(Policy):
    """Thompson sampling: each arm is played with the probability that it is the best."""

    CHOOSE = choose
