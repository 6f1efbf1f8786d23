"""Upper confidence bounds on the mean of rewards in [0, 1].

`threshold` is the logarithm of how unlikely a failure of the bound should be.
"""

import math

from optimistree.engine.kernels.jit import kernel


@kernel
def ucb1(mean: float, pulls: float, threshold: float) -> float:
    """Hoeffding's bound, with the constant of Auer, Cesa-Bianchi and Fischer (2002)."""
    return mean + math.sqrt((threshold + threshold) / pulls)  # a 2 would widen UCT's float32


@kernel
def ucb_v(mean: float, variance: float, pulls: float, threshold: float) -> float:
    """The empirical Bernstein bound (Audibert, Munos and Szepesvári 2007)."""
    level = threshold / pulls
    return mean + math.sqrt(2 * variance * level) + 3 * level


@kernel
def kl_ucb(mean: float, pulls: float, threshold: float) -> float:
    """The largest q with pulls * kl(mean, q) <= threshold (Garivier and Cappé 2011)."""
    level = threshold / pulls
    if mean >= 1 or level <= 0:
        return min(mean, 1.0)
    target = _target(mean, level)
    # Two upper bounds: Pinsker's, and the root with the term in ln q left out. From above,
    # Newton's method on a convex function cannot overshoot.
    q = min(mean + math.sqrt(level / 2), 1 - math.exp(-target / (1 - mean)))
    while mean + 1e-9 < q < 1 - 1e-9:
        step = _newton_step(q, mean, target)
        q -= step
        # The error that is left is about the square of this share.
        if not step > 3e-4 * min(q - mean, 1 - q):
            break
    return max(q, mean)


@kernel
def kl_ucb_near(guess: float, mean: float, pulls: float, threshold: float) -> float:
    """`kl_ucb` in one step of Newton's, if the guess is close: as the last round's bound is."""
    if mean < guess < 1:
        step = _newton_step(guess, mean, _target(mean, threshold / pulls))
        if abs(step) < 3e-4 * min(guess - mean, 1 - guess):
            return guess - step
    return kl_ucb(mean, pulls, threshold)


@kernel
def _target(mean: float, level: float) -> float:
    """kl(mean, q) = level, with all that does not depend on q on one side."""
    return level - _x_log_x(mean) - _x_log_x(1 - mean)


@kernel
def _newton_step(q: float, mean: float, target: float) -> float:
    excess = -mean * math.log(q) - (1 - mean) * math.log(1 - q) - target
    return excess * q * (1 - q) / (q - mean)


@kernel
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0
