"""The scale on which a tree compares values.

The selection rule wants means in [0, 1]. A problem that declares `Shape.bounds` sends values in its
own units, and they are scaled by the lowest and the highest seen so far, as in MuZero. So loose
bounds neither drown the differences in exploration nor round them away.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel

MinMax: TypeAlias = Any  # a record of MIN_MAX

MIN_MAX = np.dtype(
    [
        ("best", np.float64, 2),  # [player] the most that the bounds allow, in that player's view
        ("worst", np.float64, 2),  # [player] the least seen
        ("mirror", np.float64),  # player 1's view of a value is this, less player 0's
        ("factor", np.float64),  # 1 / the width of the range seen, or of the bounds if that is less
        ("adapts", np.bool_),
    ],
    align=True,
)


def new_min_max(bounds: tuple[float, float] | None) -> NDArray[Any]:
    min_max = np.zeros(1, MIN_MAX)
    if bounds is None:
        min_max[0] = (1, 1), (0, 0), 1, 1, False
    else:
        min_max[0] = (bounds[1], -bounds[0]), (math.inf, math.inf), 0, 0, True
    return min_max


@kernel
def view(min_max: MinMax, mover: int, total: float, count: float) -> float:
    """Turn a sum of player 0's values into the mover's, or back."""
    return float(count * min_max.mirror - total if mover else total)


@kernel
def observe(min_max: MinMax, value: float) -> None:
    """Widen the range to take in one of player 0's values."""
    if min_max.adapts and (value < min_max.worst[0] or -value < min_max.worst[1]):
        min_max.worst[0], min_max.worst[1] = (
            min(min_max.worst[0], value),
            min(min_max.worst[1], -value),
        )
        width = min(-min_max.worst[1] - min_max.worst[0], min_max.best[0] + min_max.best[1])
        min_max.factor = 1 / width if width > 1e-300 else 0.0


@kernel
def forget_values(min_max: MinMax) -> None:
    if min_max.adapts:
        min_max.worst[0], min_max.worst[1], min_max.factor = np.inf, np.inf, 0.0


@kernel
def scaled(min_max: MinMax, mover: int, total: float, count: float) -> float:
    """A sum of the mover's values, as a sum of values from 0 to 1."""
    return float((total - count * min_max.worst[mover]) * min_max.factor)
