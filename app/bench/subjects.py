"""Plain Python problems for the library benchmark."""

import math
import time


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
