"""Plain Python problems for the library benchmark."""

import math
import time
from typing import Any

import numpy as np

ARM_MEANS = [0.05 + arm / 10 for arm in range(10)]


def ripple(x: Any) -> float:
    """The tutorial's two sines, as cheaply as Python can."""
    return (math.sin(13 * x[0]) * math.sin(27 * x[0]) + 1) / 2


def ripples(x: Any) -> Any:
    return math.sin(13 * x[0]) * math.sin(27 * x[1]) + x[0] * x[1]


def many_ripples(x: Any) -> Any:
    """`ripples`, for a point in each row."""
    return np.sin(13 * x[:, 0]) * np.sin(27 * x[:, 1]) + x[:, 0] * x[:, 1]


class Cart:
    """A cheap deterministic model: push a cart so that it stays near the top of a ripple."""

    actions = (0, 1, 2)

    def __init__(self) -> None:
        self.place, self.speed = 1.0, 0.0

    def step(self, action: int) -> tuple[float, bool]:
        self.speed = 0.9 * self.speed + 0.1 * (action - 1)
        self.place += self.speed
        return 0.45 + 0.45 * math.cos(self.place), False


class SlowCart(Cart):
    def step(self, action: int) -> tuple[float, bool]:
        """It takes a millisecond of a core."""
        until = time.thread_time() + 0.001
        while time.thread_time() < until:
            pass
        return super().step(action)
