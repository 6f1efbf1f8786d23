"""The effective speed-up: how many times as long one core needs for decisions of the same quality.

A run compares the pool with one core that is given 1, 2, 4... times as long. The speed-up is where
the pool's mean lead falls to 0. Its interval holds the times at which neither is clearly ahead.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from optimistree.app.common.intervals import mean_error

KEYS = ("speed_up_low", "speed_up", "speed_up_high")


def multiples(most: int) -> list[float]:
    """Powers of two from a half, up to the first that reaches `most`."""
    return [2.0**power for power in range(-1, (most - 1).bit_length() + 1)] if most else []


def estimate(leads: Iterable[tuple[float, float]]) -> dict[str, Any]:
    """From pairs of a multiple and the pool's lead, from -1 to 1. None is beyond those tried."""
    by_multiple = defaultdict(list)
    for multiple, lead in sorted(leads):
        by_multiple[multiple].append(lead)
    means = np.array([statistics.fmean(each) for each in by_multiple.values()])
    # A made-up win and loss keep a few runs that all agree from looking certain.
    errors = np.array([mean_error([*each, -1, 1]) for each in by_multiple.values()])
    tried = list(by_multiple)
    crossings = (_crossing(tried, means + sign * errors) for sign in (-1, 0, 1))
    found = dict(zip(KEYS, crossings, strict=True), speed_up_tried=max(tried, default=None))
    if len(tried) > 1 and (_falling(means - errors) > 0).all():
        found["speed_up_low"] = tried[-1]
    return found


def describe(point: dict[str, Any]) -> str:
    if not point["speed_up_tried"]:
        return "not measured"
    low, middle, high = (point[key] and f"{point[key]:,.{point[key] < 10:d}f}" for key in KEYS)
    if low and high:
        return f"{middle} ({low} to {high})"
    interval = f"over {low}" if low else f"under {high}" if high else "too few runs to tell"
    return f"{middle} ({interval})" if middle and (low or high) else interval


def _falling(leads: Any) -> Any:
    """More time does not make one core worse, so a rise is noise."""
    return isotonic_regression(leads, increasing=False).x


def _crossing(tried: list[float], leads: Any) -> float | None:
    """A lead that only sinks to 0, as when both are perfect, crosses nowhere."""
    leads = _falling(leads) if len(tried) else leads
    if not leads.max(initial=0) > 0 > leads.min(initial=0):
        return None
    return float(2 ** np.interp(0, -leads, list(map(math.log2, tried))))
