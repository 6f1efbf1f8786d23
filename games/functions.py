"""The tutorial's test functions, on [0, 1]. Each takes a point, or a table with one in each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

TWO_SINES_AT, TWO_SINES_BEST = 0.86752620825133, 0.975599143811575  # its maximum


def two_sines(point: ArrayLike) -> Any:
    """(sin 13x · sin 27x + 1) / 2 on [0, 1], for a point or for a table with one in each row.

    Its slope is below 14, and it is within 222 (x - x*)² of its maximum at x*.
    """
    x = np.asarray(point)[..., 0]
    return (np.sin(13 * x) * np.sin(27 * x) + 1) / 2


def two_envelopes(point: ArrayLike) -> Any:
    """A function on [0, 1] that swings ever faster between 1 - √x and 1 - x², up to 1 at 0.

    No semi-metric fits both envelopes, so its near-optimality dimension is above 0 for all of them.
    """
    x = np.asarray(point)[..., 0]
    swing = (np.sin(1 / np.maximum(x, 1e-100) ** 2) + 1) / 2
    return 1 - np.sqrt(x) + (np.sqrt(x) - x**2) * swing


def with_noise(
    function: Callable[[Any], Any], width: float, *, seed: int | None = None
) -> Callable[[Any], Any]:
    """Add uniform noise in a range of this width. Copies, as on workers, repeat the same noise."""
    rng = np.random.default_rng(seed)

    def noisy(point: Any) -> Any:
        value = function(point)
        return value + width * (rng.random(getattr(value, "shape", None) or None) - 0.5)

    return noisy
