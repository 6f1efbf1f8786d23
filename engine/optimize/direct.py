"""DIRECT, for "dividing rectangles" (Jones, Perttunen and Stuckman 1993).

Let s be a cell's half-diagonal, with the box scaled to a cube. In each round, divide each cell that
has the largest f + L s for some Lipschitz constant L > 0, if that reaches f_best + ε |f_best|.
These cells lie on the upper hull of the points (s, f). A largest cell is always among them, so the
loss tends to 0, though at no known rate.

To divide a cell, probe a third of the way to either side along each of its longest sides. Then
trisect those sides, the one with the best probe first, which leaves the best probes most room.

The locally biased form (Gablonsky and Kelley 2001) takes the longest side for s, and divides one
cell of each size at most.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.checks import between
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.optimize.depth_heaps import is_empty, put, take, top
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Box, Domain, diagonals
from optimistree.engine.optimize.tree import (
    ROOT,
    Floats,
    Tree,
    add_value,
    adopt,
    cut,
    has_room,
    inherit,
    request,
    step,
)


class Rule(NamedTuple):
    epsilon: float
    local: bool
    depths: int  # how many depths count as one size class, and so have one heap
    sizes: Floats  # s, by size class
    hull: NDArray[np.int64]  # scratch space, for size classes
    by_axis: Floats  # scratch space, with a number for each axis


@kernel
def enqueue(tree: Tree, rule: Rule, index: int) -> None:
    cell = tree.cells[index]
    if cell.width:
        put(tree, cell.depth // rule.depths, cell.total, index)


@kernel
def long_sides(tree: Tree, index: int) -> int:
    return int(len(tree.bounds) - tree.cells[index].depth % len(tree.bounds))


@kernel
def probe(tree: Tree, rule: Rule, index: int) -> None:
    """Cut a cell along each of its longest sides. The slices lie in threes, from its `child` on."""
    cell, above = tree.cells[index], index
    if not has_room(tree, 3 * long_sides(tree, index)):
        return
    rule.by_axis[:] = 1
    for _ in range(cell.depth % len(tree.bounds)):  # the cuts since it was a cube
        rule.by_axis[tree.cells[above].axis], above = 0, as_int(tree.cells[above].parent)
    cell.child, cell.pulls = tree.state[0].cells, 2 * long_sides(tree, index)
    for axis in range(len(tree.bounds)):
        if rule.by_axis[axis]:
            first = cut(tree, index, axis)
            for side in (first, first + 2):
                tree.cells[side].parent = index
                request(tree, side)


@routine
def divide(tree: Tree, rule: Rule, index: int) -> None:
    """With all probes known, trisect the best probe's axis, then the middle slice, and so on."""
    slices, count = as_int(tree.cells[index].child), long_sides(tree, index)
    for side in range(count):
        first = slices + 3 * side
        rule.by_axis[side] = max(tree.cells[first].total, tree.cells[first + 2].total, -1e308)
    for _ in range(count):
        side = 0
        for other in range(1, count):
            side = other if rule.by_axis[other] > rule.by_axis[side] else side
        rule.by_axis[side], first = -math.inf, slices + 3 * side
        adopt(tree, index, first)
        enqueue(tree, rule, first)
        enqueue(tree, rule, first + 2)
        index = first + 1
        inherit(tree, index)
    enqueue(tree, rule, index)


@kernel
def learn(tree: Tree, rule: Rule, index: int, value: float) -> None:
    add_value(tree.cells[index], value)
    if index == ROOT:
        enqueue(tree, rule, index)
        return
    parent = as_int(tree.cells[index].parent)
    tree.cells[parent].pulls -= 1
    if not tree.cells[parent].pulls:
        divide(tree, rule, parent)


@kernel
def slope(tree: Tree, rule: Rule, large: int, small: int) -> float:
    """The L at which the best cells of two sizes have the same bound."""
    return float((top(tree, small) - top(tree, large)) / (rule.sizes[large] - rule.sizes[small]))


@kernel
def find_hull(tree: Tree, rule: Rule) -> int:
    """List the size classes whose best cell wins for some L > 0, largest first, and count them."""
    hull, count = rule.hull, 0
    for size in range(tree.state[0].depth // rule.depths + 1):
        if is_empty(tree, size) or (count and top(tree, size) <= top(tree, hull[count - 1])):
            continue
        while count > 1:
            larger, last = hull[count - 2], hull[count - 1]
            if slope(tree, rule, last, size) <= slope(tree, rule, larger, last):
                break
            count -= 1
        hull[count] = size
        count += 1
    return count


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    count, best = find_hull(tree, rule), tree.state[0].best
    for place in range(count - 1, -1, -1):
        size = rule.hull[place]
        value = top(tree, size)
        steepest = slope(tree, rule, rule.hull[place - 1], size) if place else math.inf
        if value + steepest * rule.sizes[size] < best + rule.epsilon * abs(best):
            continue
        while not is_empty(tree, size) and top(tree, size) == value:
            probe(tree, rule, take(tree, size))
            if rule.local:
                break
    return count > 0


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class DIRECT(Optimizer):
    """Dividing rectangles, for an exact function on a box.

    `epsilon` is the least relative gain worth refining for: lower it for the optimum's last digits.
    `locally_biased` divides one cell of each size at most, which suits functions with few peaks.
    """

    STEP = advance

    def __init__(
        self, domain: Domain, *, epsilon: float = 1e-4, locally_biased: bool = False, **options: Any
    ) -> None:
        self._epsilon, self._local = between("epsilon", epsilon, 0), bool(locally_biased)
        super().__init__(domain, **options)

    def _rule(self) -> Rule:
        if not isinstance(self.space, Box) or self._arity != 3:
            raise ValueError(
                "direct cuts boxes into thirds; for integers, choices or a partition, use soo"
            )
        axes, sides = self.space.axes, self.tree.sides / self.space.spans
        depths = axes if self._local else 1
        sizes = diagonals(np.ones(axes), sides)[::depths] / 2
        hull = np.zeros(len(sizes), np.int64)
        return Rule(self._epsilon, self._local, depths, sizes, hull, np.zeros(axes))
