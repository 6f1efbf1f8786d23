"""ε-greedy (Sutton and Barto 1998).

With probability ε play any arm, and otherwise the best mean, untried arms first. A fixed ε loses ε
times the mean gap in each round, for ever. With ε = min(1, c K / (d² t)), for d at most the least
gap and c large enough, the regret is logarithmic (Auer, Cesa-Bianchi and Fischer 2002).
"""

from optimistree.engine.bandits.arms import Arm, Bandit, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.dice import roll, uniform
from optimistree.engine.kernels.jit import as_int, entry, kernel


@kernel
def index(arm: Arm, _bandit: Bandit, _term: float) -> float:
    return float(arm.mean)


@entry
def choose(bandit: Bandit) -> int:
    state = bandit.state[0]
    fixed, decay = state.first, state.second
    if uniform(bandit.dice) < max(fixed, decay / (state.pulls + 1)):
        return pull(bandit, as_int(roll(bandit.dice, state.arms)))
    return pull(bandit, best_arm(index, bandit, 0.0, True))


class EpsilonGreedy(Policy):
    """Plays a random arm with probability ε, and otherwise the best mean.

    ε is `epsilon`, by default 0.1. With `decay`, it is `decay` / t in round t.
    """

    CHOOSE = choose

    def __init__(
        self, arms: int, *, epsilon: float | None = None, decay: float = 0, seed: int | None = None
    ) -> None:
        super().__init__(arms, seed=seed)
        if epsilon is None:
            epsilon = 0.0 if decay else 0.1
        self._set_constants(between("epsilon", epsilon, 0, 1), between("decay", decay, 0))
