"""Empirical KL-UCB (Cappé, Garivier, Maillard, Munos and Stoltz 2013).

An arm's index is the largest mean of a law q, on its rewards and the point 1, whose divergence
KL(p ‖ q) from their empirical law p is d = ln t / T at most. The regret tends to Σ Δ ln n / K_inf,
the least possible for rewards in [0, 1]. On rewards of 0 and 1 this is kl-UCB.

By duality the index is the least, over ν ≥ 1, of the convex function ν - exp(E ln(ν - x) - d).
"""

import math

import numpy as np

from optimistree.engine.bandits.arms import COUNT, VALUE, Arm, Bandit, best_arm, log_time, pull
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import whole
from optimistree.engine.kernels.jit import entry, kernel, routine

NEAREST = 1e-12  # to 1, for ν, since a reward of 1 has no logarithm at ν = 1


@kernel
def moments(arm: Arm, bandit: Bandit, excess: float) -> tuple[float, float, float]:
    """The means of ln y, 1/y and 1/y², for y = ν - x and ν = 1 + excess."""
    log = inverse = square = 0.0
    for place in range(arm.distinct):
        p = bandit.table[arm.row, COUNT, place] / arm.rewards
        y = 1 - bandit.table[arm.row, VALUE, place] + excess
        log, inverse, square = log + p * math.log(y), inverse + p / y, square + p / y**2
    return log, inverse, square


@routine
def index(arm: Arm, bandit: Bandit, threshold: float) -> float:
    level = threshold / arm.pulls
    if not (arm.rewards and level):
        return float(arm.mean)
    # The slope is 0 where the divergence E ln y + ln E(1/y), which falls as ν grows, meets the
    # level. Newton's method finds that in ln(ν - 1), with bisection where it strays.
    low, high = math.log(NEAREST), -0.5 * math.log(level)
    at, least, tried_one = high - 1, 1.0, False
    for _ in range(60):
        excess = math.exp(at)
        log, inverse, square = moments(arm, bandit, excess)
        least = min(least, 1 + excess - math.exp(log - level))
        divergence = log + math.log(inverse)
        low, high = (at, high) if divergence > level else (low, at)
        step = math.log(divergence / level) * divergence / (excess * (square / inverse - inverse))
        if abs(step) < 1e-5 or high - low < 1e-5:
            break
        if low < at + step < high:
            at += step
        else:  # often the least is at ν = 1 itself, so try that end before halving
            at, tried_one = (low + high) / 2 if tried_one else low, True
    return least


@entry
def choose(bandit: Bandit) -> int:
    return pull(bandit, best_arm(index, bandit, log_time(bandit), True))


class EmpiricalKLUCB(Policy):
    """kl-UCB on each arm's whole distribution, which suits rewards that vary little.

    Each distinct reward costs time, so rewards are rounded up to multiples of 1 / `levels`.
    """

    CHOOSE = choose

    def __init__(self, arms: int, *, levels: int = 100, seed: int | None = None) -> None:
        super().__init__(arms, seed=seed)
        levels = whole("levels", levels)
        self._replace(table=np.zeros((self.arms, 2, levels + 1)), levels=levels)
