"""Normal, Gamma and Beta draws for kernels. Nearly all of them need no logarithm."""

import math

import numpy as np

from optimistree.engine.dice import Dice, bits, uniform
from optimistree.engine.kernels.intrinsics import likely
from optimistree.engine.kernels.jit import kernel, routine

LAYERS, TAIL = 1024, 4.038849846109504  # with this tail, the top layer ends at the peak


def _edges() -> list[float]:
    """The half-widths of a stack of layers of equal area that covers exp(-x²/2)."""
    height = math.exp(-(TAIL**2) / 2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    edges = [area / height, TAIL]
    while len(edges) < LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return [*edges, 0.0]


EDGES = np.array(_edges())
HEIGHTS = np.exp(-(EDGES**2) / 2)


@kernel
def normal(dice: Dice) -> float:
    return _normal_and_uniform(dice)[0]


@kernel
def _normal_and_uniform(dice: Dice) -> tuple[float, float]:
    """The ziggurat (Marsaglia and Tsang 2000): a point of a random layer, if under the curve.

    That takes 40 random bits, and the other 24 make an independent number in [0, 1).
    """
    while True:
        word = bits(dice)
        layer, spare = word & np.uint64(LAYERS - 1), (np.int64(word) >> 10 & 0xFFFFFF) * 2.0**-24
        x = float((np.int64(word) >> 34) * 2.0**-29 * EDGES[layer])
        if likely(abs(x) < EDGES[layer + np.uint64(1)]):
            return x, float(spare)
        x = _at_the_edge(dice, layer, x)
        if not math.isnan(x):
            return x, float(spare)


@routine
def _at_the_edge(dice: Dice, layer: np.uint64, x: float) -> float:
    """NaN if the point is above the curve. The lowest layer's overhang stands for the tail."""
    if layer:
        low, high = HEIGHTS[layer], HEIGHTS[layer + np.uint64(1)]
        return x if low + uniform(dice) * (high - low) < math.exp(-x * x / 2) else math.nan
    while True:
        beyond = exponential(dice) / TAIL
        if 2 * exponential(dice) > beyond * beyond:
            return math.copysign(TAIL + beyond, x)


@kernel
def exponential(dice: Dice) -> float:
    return -math.log(1 - uniform(dice))


@kernel
def gamma(dice: Dice, shape: float) -> float:
    """For a shape of at least 1: the cube of a normal draw, by rejection (Marsaglia and Tsang)."""
    d = shape - 1 / 3
    root = math.sqrt(9 * d)
    while True:
        z, u = _normal_and_uniform(dice)
        # The first term of the exact test's series settles nearly every case, with no division.
        surely = (z * z) * (z * z) < 12 * u * root * (root + min(z, 0.0))
        if likely(surely) or _is_accepted(d, z / root, u):
            return (root + z) ** 3 / (9 * root)


@routine
def _is_accepted(d: float, t: float, u: float) -> bool:
    return t > -1 and math.log(1 - u) < 3 * d * (math.log(1 + t) - t + t * t / 2 - t * t * t / 3)


@kernel
def beta(dice: Dice, a: float, b: float) -> float:
    """A draw from Beta(a, b), for a and b of at least 1."""
    wins = gamma(dice, a)
    return wins / (wins + gamma(dice, b))


@routine
def any_beta(dice: Dice, a: float, b: float) -> float:
    """A draw from Beta(a, b), for any a and b of at least 0 that are not both 0."""
    # Gamma(a) is Gamma(a + 1) times U^(1/a), which only its logarithm keeps from underflowing.
    odds = gamma(dice, b + 1) / gamma(dice, a + 1)
    return 1 / (1 + odds * math.exp(exponential(dice) / a - exponential(dice) / b))
