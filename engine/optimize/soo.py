"""Simultaneous optimistic optimisation (Munos 2011).

Split each leaf that DOO would for some smoothness. Sweep down the depths, to √t after t splits, and
split a depth's best leaf if it beats all that this sweep has split. Only the order of the values
matters. If the near-optimality dimension is 0 for any semi-metric at all, in which cells shrink as
c γ^h, the loss after n splits is c γ^(√n / C - 1) at most.

While values are awaited, a sweep makes one split at a time. So it chooses among its deepest leaves
as late as it can, when the last sweep's values there have had the most time to arrive. With many
awaited, round trips are scarcer than values, so the best point's cell is split two depths at once.
"""

import math
from typing import Any, NamedTuple

from optimistree.engine.checks import between
from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.optimize.depth_heaps import is_empty, put, take, top
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Domain
from optimistree.engine.optimize.tree import (
    Tree,
    add_value,
    awaited_values,
    inherit,
    request,
    split,
    step,
)

MANY_AWAITED = 12


class Rule(NamedTuple):
    reach: float


@kernel
def enqueue(tree: Tree, index: int) -> None:
    cell = tree.cells[index]
    if cell.width:
        put(tree, as_int(cell.depth), cell.total, index)


@kernel
def learn(tree: Tree, _: Rule, index: int, value: float) -> None:
    add_value(tree.cells[index], value)
    enqueue(tree, index)


@kernel
def expand(tree: Tree, leaf: int, twice: bool) -> None:
    for child in range(*split(tree, leaf)):
        known = inherit(tree, child)
        if twice and tree.cells[child].width:
            for part in range(*split(tree, child)):
                enqueue(tree, part) if known and inherit(tree, part) else request(tree, part)
        else:
            enqueue(tree, child) if known else request(tree, child)


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    """One sweep. Its first leaf is split whatever its depth and value, or a search could stall."""
    state, awaited = tree.state[0], awaited_values(tree)
    first, state.sweep_depth = state.sweep_depth, 0
    begun = first > 0
    for depth in range(first, state.depth + 1):
        if begun and depth * depth > rule.reach**2 * state.splits:
            break
        if not is_empty(tree, depth) and (not begun or top(tree, depth) > state.sweep_best):
            begun, state.sweep_best = True, top(tree, depth)
            leaf = take(tree, depth)
            expand(tree, leaf, awaited >= MANY_AWAITED and leaf == state.best_cell)
            if awaited:
                state.sweep_depth = depth + 1
                break
    return bool(begun)


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class SOO(Optimizer):
    """Simultaneous optimistic optimisation, for an exact function of unknown smoothness.

    After t splits it goes to depth `reach` · √t, so a larger reach refines the best points sooner.
    The default is √D for D axes, since it takes D splits to shrink a cell on all of them.
    """

    STEP = advance

    def __init__(self, domain: Domain, *, reach: float | None = None, **options: Any) -> None:
        self._reach = None if reach is None else between("reach", reach, 0)
        super().__init__(domain, **options)

    def _rule(self) -> Rule:
        return Rule(math.sqrt(self.space.axes or 1) if self._reach is None else self._reach)
