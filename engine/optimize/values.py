"""What a user's function returns, as numbers."""

import copy
import inspect
import math
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from optimistree.engine.loop.attempts import Attempts, attempt, awaited
from optimistree.engine.optimize.tree import Floats

Function = Callable[[Any], Any]
Callback = Callable[[Any, float], Any]  # given a point and its value; a true answer means stop


def as_numbers(values: Any, count: int) -> Floats:
    numbers = np.asarray(values)
    if numbers.dtype == object and inspect.isawaitable(values):
        return as_numbers(awaited(values), count)
    if numbers.dtype == object and all(hasattr(each, "__float__") for each in numbers.flat):
        numbers = numbers.astype(np.float64)
    if numbers.size != count or numbers.dtype.kind not in "fiub":
        wanted = "one real number" if count == 1 else f"{count} real numbers, one for each point"
        raise ValueError(f"expected {wanted} from the function, not {reprlib.repr(values)}")
    return numbers.astype(np.float64, copy=False).ravel()


def as_number(value: Any) -> float:
    return float(value if isinstance(value, int | float) else as_numbers(value, 1)[0])


def with_attempts(function: Function, attempts: Attempts, vectorized: bool) -> Function:
    """The value of a skipped evaluation is NaN."""

    def attempted(x: Any) -> Any:
        skipped = [math.nan] * len(x) if vectorized else math.nan
        # An attempt that fails may have changed its point.
        return attempt(attempts, lambda: function(copy.copy(x)), skipped=skipped)

    return attempted
