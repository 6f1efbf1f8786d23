"""UCB with an arm-increasing rule (Wang, Audibert and Munos 2008), for endless arms.

Suppose that a new arm is within ε of the best mean μ* with probability Θ(ε^β). After t pulls, open
a new arm if fewer than t^(β/2) are open, when β < 1 and μ* < 1, or else fewer than t^(β/(β+1)).
Otherwise play UCB-V. The regret is Õ(√n) in the first case, and Õ(n^(β/(β+1))) in the second.

Discovery does some of the work of exploration, so UCB-V's E may be as low as ln ln t.
"""

import math

from optimistree.engine.bandits import ucb_v
from optimistree.engine.bandits.arms import Bandit, best_arm, log_time, new_arms, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.kernels.jit import entry


@entry
def choose(bandit: Bandit) -> int:
    state, log = bandit.state[0], log_time(bandit)
    growth, exploration = state.first, state.second
    if state.arms < max(state.pulls**growth, 1.0):
        state.arms += 1
        return pull(bandit, state.arms - 1)
    threshold = min(exploration * math.log(max(log, math.e)), log)
    return pull(bandit, best_arm(ucb_v.index, bandit, threshold, True))


class UCBAIR(Policy):
    """For an endless supply of arms. When `ask` returns a new number, draw a new arm for it.

    A new arm is within ε of the best mean with a probability of order ε^`beta`, and `reaches_one`
    says that the best mean is 1. The threshold is `exploration` · max(1, ln ln t), up to ln t.
    """

    CHOOSE = choose

    def __init__(
        self,
        *,
        beta: float = 1.0,
        reaches_one: bool = True,
        exploration: float = 1.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(1, seed=seed)
        beta = between("beta", beta, 0)
        self.growth = beta / 2 if beta < 1 and not reaches_one else beta / (beta + 1)
        self._set_constants(self.growth, between("exploration", exploration, 0))
        self.bandit.state["arms"] = 0

    def ask(self) -> int:
        self._reserve(self.arms + 1)
        return super().ask()

    def make_room(self, rounds: int) -> int:
        most = max(self.arms, int((self.bandit.state["pulls"][0] + rounds) ** self.growth) + 1)
        self._reserve(most)
        return most

    def _reserve(self, count: int) -> None:
        if count > len(self.bandit.arms):
            arms = new_arms(2 * count)
            arms[: self.arms] = self.bandit.arms[: self.arms]
            self._replace(arms=arms)
