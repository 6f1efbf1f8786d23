"""The tutorial's test functions, on [0, 1]. Each takes a point, or a table with one in each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

TWO_SINES_AT, TWO_SINES_BEST = 0.86752620825133, 0.975599143811575  # its maximum


def two_sines(point: ArrayLike) -> Any:
    """Its slope is below 14, and it is within 222 (x - x*)² of its maximum."""
    x = np.asarray(point)[..., 0]
    return (np.sin(13 * x) * np.sin(27 * x) + 1) / 2


def two_envelopes(point: ArrayLike) -> Any:
    """It swings ever faster between 1 - √x and 1 - x², towards its maximum of 1 at 0.

    No semi-metric fits both envelopes, so its near-optimality dimension is above 0 for all of them.
    """
    x = np.asarray(point)[..., 0]
    swing = (np.sin(1 / np.maximum(x, 1e-100) ** 2) + 1) / 2
    return 1 - np.sqrt(x) + (np.sqrt(x) - x**2) * swing


def with_noise(
    function: Callable[[Any], Any], width: float, *, seed: int | None = None
) -> Callable[[Any], Any]:
    """Add uniform noise in a range of this width. Copies, as on workers, repeat the same noise."""
    luck = np.random.default_rng(seed)

    def noisy(point: Any) -> Any:
        value = function(point)
        return value + width * (luck.random(getattr(value, "shape", None) or None) - 0.5)

    return noisy
