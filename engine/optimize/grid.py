"""The uniform grid: the baseline, which learns nothing from its values.

A box is cut into as many equal cells as the budget pays for, and their centres are evaluated. In D
dimensions, a Lipschitz function's loss is O(n^(-1/D)). A user's partition is taken depth by depth.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Box
from optimistree.engine.optimize.tree import Tree, add_value, request, split, step

ROUND = 4096  # cells; a vectorised function gets this many points at most


class Rule(NamedTuple):
    next: NDArray[np.int64]  # one element: the first cell that has not had its turn


@kernel
def learn(tree: Tree, _: Rule, index: int, value: float) -> None:
    add_value(tree.cells[index], value)
    if tree.cells[index].width:
        split(tree, index)


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    start, end = rule.next[0], min(rule.next[0] + ROUND, tree.state[0].cells)
    for index in range(start, end):
        if len(tree.bounds) and tree.cells[index].width:
            split(tree, index)
        else:
            request(tree, index)
    rule.next[0] = end
    return bool(end > start)


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class Grid(Optimizer):
    """The baseline: the finest even grid that the budget allows."""

    STEP = advance

    def _cuts(self, box: Box) -> NDArray[np.int64]:
        if box.is_point:
            return super()._cuts(box)
        counts = [round(self.budget ** (1 / box.axes)) + 1] * box.axes
        product, axis = math.prod(counts), 0
        while product > self.budget:
            axis = (axis - 1) % box.axes
            product = product // counts[axis] * (counts[axis] - 1)
            counts[axis] -= 1
        return np.array([counts])

    def _rule(self) -> Any:
        self.tree.state["queries"] = 0  # the grid need not include the root's centre
        return Rule(np.zeros(1, np.int64))
