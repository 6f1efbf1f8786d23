"""The Gittins index (Gittins 1979), for Bernoulli arms with uniform priors.

An arm's index is the charge λ for each pull at which playing it, with the right to stop, just
breaks even. For the posterior Beta(a, b), with p = a / (a + b), playing on is worth

    V(a, b) = p - λ + γ (p max(0, V(a + 1, b)) + (1 - p) max(0, V(a, b + 1))).

Playing the largest index earns the most discounted reward, on average over the prior. That is no
bound on regret: the policy may stay on a worse arm for ever. It ignores awaited rewards.
"""

import math

import numpy as np

from optimistree.engine.bandits.arms import Arm, Bandit, Floats, best_arm, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between
from optimistree.engine.kernels.jit import entry, kernel, routine

NEGLIGIBLE = 1e-4  # the discount at which learning is taken to end


@routine
def play_on(
    a: float, b: float, charge: float, gamma: float, scratch: Floats
) -> tuple[float, float]:
    """V(a, b) by backward induction, and the discounted number of pulls that earn it."""
    values, pulls, horizon = scratch[0, 0], scratch[0, 1], scratch.shape[2] - 1
    for wins in range(horizon + 1):
        gain = (a + wins) / (a + b + horizon) - charge
        values[wins], pulls[wins] = max(gain, 0.0) / (1 - gamma), (gain > 0) / (1 - gamma)
    for depth in range(horizon - 1, -1, -1):
        each = 1 / (a + b + depth)
        for wins in range(depth + 1):
            p = (a + wins) * each
            value = p - charge + gamma * (p * values[wins + 1] + (1 - p) * values[wins])
            time = 1 + gamma * (p * pulls[wins + 1] + (1 - p) * pulls[wins])
            goes_on = (value > 0) | (depth == 0)
            values[wins], pulls[wins] = value * goes_on, time * goes_on
    return values[0], pulls[0]


@kernel
def index(arm: Arm, bandit: Bandit, gamma: float) -> float:
    if math.isnan(arm.saved):
        a, b = 1 + arm.mean * arm.rewards, 1 + (1 - arm.mean) * arm.rewards
        # V is convex in λ, with the pulls as its slope, so Newton's method climbs to the root.
        arm.saved, step = a / (a + b), 1.0
        while step > 1e-7:
            value, pulls = play_on(a, b, arm.saved, gamma, bandit.table)
            step = value / pulls
            arm.saved += step
    return float(arm.saved)


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, bandit.state[0].first, False))


class Gittins(Policy):
    """Earns the most reward under the discount `gamma`, but may stay on a worse arm for ever.

    A reward between 0 and 1 is part of a win. Each costs time in proportion to 1 / (1 - gamma)².
    """

    CHOOSE = choose

    def __init__(self, arms: int, *, gamma: float = 0.9, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        self._set_constants(between("gamma", gamma, 0.001, 0.999))
        self._replace(table=np.zeros((1, 2, 1 + math.ceil(math.log(NEGLIGIBLE, gamma)))))
