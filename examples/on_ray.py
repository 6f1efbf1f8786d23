"""Plan for a shop's stock with a plain Python model, on two Ray actors."""

import random

from optimistree.engine import plan
from optimistree.workers import RayPool


class Shop:
    """Each day, order some crates at 1 each, and sell to a random demand at 3 each."""

    actions = (0, 4, 8)
    reward_range = (-8, 18)

    def __init__(self):
        self.stock = 0
        self.luck = random.Random(0)  # each copy gets a future of its own

    def step(self, order):
        self.stock += order
        sold = min(self.stock, self.luck.randint(2, 6))
        self.stock = (self.stock - sold) // 2  # half of the rest spoils
        return 3 * sold - order, False


with RayPool(2) as pool:
    print(plan(Shop(), algorithm="uct", budget=100_000, gamma=0.7, pool=pool))
