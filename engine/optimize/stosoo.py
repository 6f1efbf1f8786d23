"""Stochastic SOO (Valko, Carpentier and Munos 2013).

Sweep as SOO does, on the bounds b = m + √(ln(n k / η) / (2 T)). A chosen leaf is sampled once more
until it has k values, and only then split. Return the best mean among the deepest split cells.
With k = n / ln³ n, η = 1 / √n and depths to √(n / k), the expected loss is O(ln² n / √n) if the
near-optimality dimension is 0 for any semi-metric: nearly that of a HOO which knows the right one.

We recommend otherwise than the paper, whose guarantee is for its own rule. The deepest split cells
are a few greedy choices, and with a small budget they lose to random search. Here every point
competes, by the mean of all values in its cell, drawn towards the estimate for the cell around it.

With two sweeps' values awaited, a chosen leaf's samples are doubled at once. Otherwise the best
leaf would take k round trips to be split, while other workers spent the budget on worse ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.checks import between, whole
from optimistree.engine.kernels.confidence import ucb1
from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.optimize.depth_heaps import is_empty, peek, put, take, top
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Domain
from optimistree.engine.optimize.tree import (
    ROOT,
    Floats,
    Tree,
    add_value,
    awaited_values,
    inherit,
    mean,
    request,
    split,
    step,
)

PARENT_WEIGHT = 2  # in a cell's estimate, as a number of points; 1 and 3 did about as well


class Rule(NamedTuple):
    samples: int  # k
    deepest: float
    threshold: float


@kernel
def enqueue(tree: Tree, rule: Rule, index: int) -> None:
    cell = tree.cells[index]
    if cell.width or cell.count < rule.samples:
        b = ucb1(mean(cell), cell.count, rule.threshold) if cell.count else math.inf
        put(tree, as_int(cell.depth), b, index)


@kernel
def learn(tree: Tree, rule: Rule, index: int, value: float) -> None:
    cell = tree.cells[index]
    add_value(cell, value)
    if cell.count >= cell.pulls:
        tree.layers[cell.depth].awaited -= 1
        enqueue(tree, rule, index)


@kernel
def sample(tree: Tree, rule: Rule, index: int) -> None:
    cell, doubling = tree.cells[index], awaited_values(tree) > 2 * tree.state[0].depth
    cell.pulls = min(max(cell.count + 1, 2 * cell.count * doubling), rule.samples)
    tree.layers[cell.depth].awaited += 1
    for _ in range(cell.pulls - cell.count):
        request(tree, index)


@kernel
def visit(tree: Tree, rule: Rule, depth: int) -> bool:
    """Sample or split a depth's best leaf, and return whether either was done."""
    if is_empty(tree, depth) or top(tree, depth) < tree.state[0].sweep_best:
        return False
    if tree.cells[peek(tree, depth)].count < rule.samples:
        sample(tree, rule, take(tree, depth))
        return True
    tree.state[0].sweep_best = top(tree, depth)
    # Only split cells can be recommended, so wait for the values of the others at this depth.
    if tree.layers[depth].awaited:
        return False
    for child in range(*split(tree, take(tree, depth))):
        inherit(tree, child)
        enqueue(tree, rule, child)
    return True


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    """One sweep. As in SOO, its first leaf is taken at any depth, and it may pause after each."""
    state, pausing = tree.state[0], awaited_values(tree) > 0
    first, state.sweep_depth = state.sweep_depth, 0
    begun = first > 0
    if not begun:
        state.sweep_best = -math.inf
    for depth in range(first, state.depth + 1):
        if begun and depth > rule.deepest:
            break
        if visit(tree, rule, depth):
            begun = True
            if pausing:
                state.sweep_depth = depth + 1
                break
    return bool(begun)


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class StoSOO(Optimizer):
    """Stochastic SOO, for a noisy function of unknown smoothness.

    `noise` is the width of the range that one point's values lie in. A point is evaluated `samples`
    times before its cell is split: by default n / ln³ n for a budget of n, but once if n is below
    about 460.
    """

    STEP, EXACT = advance, False

    def __init__(
        self, domain: Domain, *, noise: float = 1.0, samples: int | None = None, **options: Any
    ) -> None:
        self._noise = between("noise", noise, 0)
        self.samples = 0 if samples is None else whole("samples", samples)
        super().__init__(domain, **options)
        self.tree.layers["awaited"][0] = 1  # the root

    def _rule(self) -> Rule:
        n = self.budget
        self.samples = k = self.samples or self._usual_samples()
        return Rule(k, math.sqrt(n / k), self._noise**2 * math.log(n**1.5 * k) / 4)

    def _usual_samples(self) -> int:
        n, parameters = self.budget, self.space.parameters
        k = math.ceil(n / max(math.log(n), 2) ** 3)
        # A second sample halves a small tree, and tells less than the cell's parts would. But a
        # space of a few points has fewer than two cells for each, which can share the budget.
        return max(k if k > 2 else 1, int(n / 2 / parameters.size) if parameters else 1)

    def _recommend(self, cells: NDArray[Any]) -> int | None:
        [valued] = np.nonzero((cells["count"] > 0) & ~cells["failed"])
        if not len(valued):
            return None
        counts = cells["count"][valued]
        with np.errstate(all="ignore"):  # a value may be infinite
            # The noise cannot have moved a point's own mean further than this.
            means, doubts = cells["total"][valued] / counts, self._noise / np.sqrt(counts)
            estimates = np.fmin(
                np.fmax(self._estimates(cells)[valued], means - doubts), means + doubts
            )
        return int(valued[estimates.argmax()])

    def _estimates(self, cells: NDArray[Any]) -> Floats:
        """Sum the values up the tree. Then take each cell's mean, with its parent's as a prior."""
        inherited = (cells["child"] > 0) & bool(self.space.axes and self._arity % 2)
        own = ~inherited & ~cells["failed"]
        totals, counts = np.where(own, cells["total"], 0), np.where(own, cells["count"], 0)
        parents, depths = cells["parent"], cells["depth"]
        layers = [np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1)]
        for layer in reversed(layers):
            np.add.at(totals, parents[layer], totals[layer])
            np.add.at(counts, parents[layer], counts[layer])
        estimates = np.full(len(cells), totals[ROOT] / counts[ROOT])
        weight = PARENT_WEIGHT * self.samples
        for layer in layers:
            prior = weight * estimates[parents[layer]]
            estimates[layer] = (totals[layer] + prior) / (counts[layer] + weight)
        return estimates
