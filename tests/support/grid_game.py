"""A small game with many transpositions and known values, as a costly problem for PUCT.

Players take turns to add 1 to one of some counters. The position is the counters, in whatever order
they were reached. When their sum is `length`, a hash of them says who has won.
"""

import functools
import random
from dataclasses import dataclass, field

import numpy as np

from optimistree.engine.loop.protocol import Costly
from optimistree.engine.puct.jobs import Jobs, Results, Shape

SHAPE = Shape(values=2, details=1)


@dataclass(frozen=True)
class GridGame(Costly):
    width: int = 3
    length: int = 5
    seed: int = 0
    batch: int = 1
    keyed: bool = True
    seen: list = field(default_factory=list, compare=False)  # each position, when evaluated
    calls: list = field(default_factory=list, compare=False)  # each batch's size

    @property
    def batch_size(self):
        return self.batch

    def evaluator(self):
        return self

    def start(self):
        return (0,) * self.width

    def after(self, counters, action):
        return tuple(count + (place == action) for place, count in enumerate(counters))

    def key(self, counters):
        return hash(counters) % 2**64 if self.keyed else 0

    def guess(self, counters):
        """The outcome at the end, and noise before it."""
        noise = random.Random(hash((self.seed, counters))).uniform(-1, 1)
        return float(np.sign(noise)) if sum(counters) == self.length else noise / 2

    @functools.cache  # noqa: B019
    def minimax(self, counters):
        if sum(counters) == self.length:
            return self.guess(counters)
        values = (self.minimax(self.after(counters, action)) for action in range(self.width))
        return (min if sum(counters) % 2 else max)(values)

    def evaluate(self, position, jobs, stop):
        jobs, leaves = Jobs(*jobs), []
        for path, depth in zip(jobs.path.tolist(), jobs.depth, strict=True):
            leaves.append(functools.reduce(self.after, path[:depth], tuple(position[0].tolist())))
        self.seen.extend(leaves)
        self.calls.append(len(leaves))
        widths = [self.width * (sum(leaf) < self.length) for leaf in leaves]
        results = Results.blank(SHAPE, len(leaves), sum(widths))
        for job, (leaf, width) in enumerate(zip(leaves, widths, strict=True)):
            value = self.guess(leaf)
            results.leaves[job] = width, sum(leaf) % 2, 1, 10 * value, 3, 1 + leaf[0] % 3
            results.values[job], results.details[job] = value, round(100 * value)
        options = [
            (self.key(self.after(leaf, action)), action, 2 * (width - action) / width / (width + 1))
            for leaf, width in zip(leaves, widths, strict=True)
            for action in range(width)
        ]
        results.options[:] = options
        return results
