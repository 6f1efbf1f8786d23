"""Zooming (Kleinberg, Slivkins and Upfal 2008).

An active point with T values has a ball of radius r = √(8 i / (2 + T)), in the semi-metric that f
is smooth in. Keep the space covered by activating new points, and play the largest m + 2 r. The
regret is Õ(n^((d+1)/(d+2))). Return the most played point.

The paper leaves covering to an oracle. Here the active points are the leaves' centres, and each
must cover its own cell: once r is below the cell's δ, the cell is split, before any point is
played again. The paper's phases of 2^i rounds serve an unknown budget; a known one is one phase.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.checks import between
from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.optimize.depth_heaps import is_empty, put, take
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Domain, Smoothness
from optimistree.engine.optimize.tree import (
    Cell,
    Tree,
    add_value,
    inherit,
    mean,
    request,
    split,
    step,
)

UNCOVERED = sys.float_info.max  # as a score: after the new points, and before all others


class Rule(NamedTuple):
    phase: int  # i
    noise: float


@kernel
def radius(cell: Cell, rule: Rule) -> float:
    return rule.noise * math.sqrt(8 * rule.phase / (2 + cell.count))


@kernel
def is_uncovered(cell: Cell, rule: Rule) -> bool:
    return bool(cell.width and radius(cell, rule) < cell.delta)


@kernel
def enqueue(tree: Tree, rule: Rule, index: int) -> None:
    cell = tree.cells[index]
    score = UNCOVERED if is_uncovered(cell, rule) else mean(cell) + 2 * radius(cell, rule)
    put(tree, 0, score if cell.count else math.inf, index)


@kernel
def learn(tree: Tree, rule: Rule, index: int, value: float) -> None:
    add_value(tree.cells[index], value)
    enqueue(tree, rule, index)


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    if is_empty(tree, 0):
        return False
    leaf = take(tree, 0)
    if tree.cells[leaf].count and is_uncovered(tree.cells[leaf], rule):
        for child in range(*split(tree, leaf)):
            inherit(tree, child)
            enqueue(tree, rule, child)
    else:
        request(tree, leaf)
    return True


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class Zooming(Optimizer):
    """For a noisy function of known smoothness. It takes `smoothness` and `noise` as HOO does."""

    STEP, EXACT = advance, False

    def __init__(
        self, domain: Domain, *, smoothness: Any = None, noise: float = 1.0, **options: Any
    ) -> None:
        self.smoothness, self._noise = Smoothness.of(smoothness), between("noise", noise, 0)
        super().__init__(domain, **options)

    def _rule(self) -> Rule:
        return Rule(max(1, math.ceil(math.log2(self.budget))), self._noise)

    def _recommend(self, cells: NDArray[Any]) -> int | None:
        counts = np.where(cells["failed"], 0, cells["count"])
        [most] = np.nonzero(counts == counts.max())
        return int(most[cells["total"][most].argmax()]) if counts.max() else None
