"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood 2014).

Its whole state is one counter, so every job can afford a stream of its own.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel

Dice: TypeAlias = NDArray[np.uint64]  # the state of a generator, as `new_dice` makes it

_STEP = np.uint64(0x9E3779B97F4A7C15)


def new_dice(seed: int = 0) -> Dice:
    """A generator for `roll` and `uniform`, as when you test your own compiled function."""
    return np.array([seed], np.uint64)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    """Map neighbouring integers to unrelated ones."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def bits(dice: Dice) -> np.uint64:
    """64 random bits."""
    dice[0] += _STEP
    return scramble(dice[0])


@kernel
def roll(dice: Dice, sides: int) -> np.uint32:
    """A uniform integer from 0 to `sides` - 1."""
    return np.uint32(((bits(dice) >> np.uint64(32)) * np.uint64(sides)) >> np.uint64(32))


@kernel
def uniform(dice: Dice) -> float:
    """A uniform number in [0, 1)."""
    return float(bits(dice) >> np.uint64(11)) * 2.0**-53


@kernel
def weighted_roll(dice: Dice, weights: NDArray[np.float64], count: int) -> int:
    """One of the first `count` indices, in proportion to its weight."""
    left, chosen = 0.0, 0
    for i in range(count):
        left += weights[i]
    left *= uniform(dice)
    for i in range(count):
        if weights[i] > 0 and left >= 0:
            chosen, left = i, left - weights[i]
    return chosen
