"""Checks of the numbers that users give as options."""

import math
import numbers


def whole(name: str, value: float, least: int = 1) -> int:
    if not (isinstance(value, numbers.Real) and least <= value < math.inf and value == int(value)):
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return int(value)


def between(name: str, value: float, low: float, high: float = math.inf) -> float:
    """The limits themselves are allowed, if finite."""
    if not (isinstance(value, numbers.Real) and low <= value <= high and math.isfinite(value)):
        limits = f"from {low} to {high}" if high < math.inf else f"of at least {low}"
        raise ValueError(f"{name} must be a number {limits}, not {value!r}")
    return float(value)
