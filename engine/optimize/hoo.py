"""Hierarchical optimistic optimisation (Bubeck, Munos, Stoltz and Szepesvári 2011).

A cell with T values in it, of mean m, has U = m + √(2 ln n / T) + δ, and the bound B = min(U, the
largest B of its children), or ∞ if it has none. Follow the largest B to a new cell, and sample it.
Where f is weakly Lipschitz, the mean loss of the points sampled is O((n / ln n)^(-1/(d+2))). With
δ = 0 this is UCT, and there is no such guarantee.

This is the paper's truncated form. The budget n stands in for the time, so that a value changes
only the bounds on its own path, and no cell is split whose δ is below 1 / √n. As in OLOP, an
awaited value counts in T and not in m. A cell whose values are all awaited has its parent's m.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from optimistree.engine.checks import between
from optimistree.engine.kernels.confidence import ucb1
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Domain, Smoothness
from optimistree.engine.optimize.tree import (
    NONE,
    ROOT,
    Cell,
    Tree,
    add_value,
    mean,
    request,
    split,
    step,
)


class Rule(NamedTuple):
    threshold: float
    finest: float  # the δ at which splitting ends


@kernel
def best_child(tree: Tree, parent: Cell) -> int:
    """That of the largest B, and in a tie the least sampled."""
    best = as_int(parent.child)
    for index in range(best + 1, best + parent.width):
        cell, rival = tree.cells[index], tree.cells[best]
        if (cell.bound > rival.bound) | ((cell.bound == rival.bound) & (cell.pulls < rival.pulls)):
            best = index
    return best


@kernel
def upper_bound(tree: Tree, rule: Rule, index: int) -> float:
    cell = known = tree.cells[index]
    while not known.count and not known.failed and known.parent != NONE:
        known = tree.cells[known.parent]
    if not known.count:
        return math.inf
    return float(ucb1(mean(known), cell.pulls, rule.threshold) + cell.delta)


@routine
def refresh_path(tree: Tree, rule: Rule, index: int) -> None:
    while index != NONE:
        cell, upper = tree.cells[index], upper_bound(tree, rule, index)
        below = tree.cells[best_child(tree, cell)].bound if cell.child else math.inf
        cell.bound, index = min(upper, below), as_int(cell.parent)


@kernel
def learn(tree: Tree, rule: Rule, index: int, value: float) -> None:
    above = index
    while above != NONE and value > -math.inf:
        add_value(tree.cells[above], value)
        above = as_int(tree.cells[above].parent)
    refresh_path(tree, rule, index)


@kernel
def plan(tree: Tree, rule: Rule) -> bool:
    index = as_int(ROOT)
    while True:
        cell = tree.cells[index]
        if cell.pulls and cell.width and not cell.child and not 0 < cell.delta <= rule.finest:
            split(tree, index)
        cell.pulls += 1
        if not cell.child:
            break
        index = best_child(tree, cell)
    request(tree, index)
    refresh_path(tree, rule, index)
    return True


@entry
def advance(tree: Tree, rule: Rule, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class HOO(Optimizer):
    """Hierarchical optimistic optimisation, for a noisy function of known smoothness.

    `smoothness` is as for DOO. `noise` is the width of the range that one point's values lie in.
    With `truncate=False`, cells go on shrinking below what the noise can resolve.
    """

    STEP, ARITY, EXACT = advance, 2, False

    def __init__(
        self,
        domain: Domain,
        *,
        smoothness: Any = None,
        noise: float = 1.0,
        truncate: bool = True,
        **options: Any,
    ) -> None:
        self.smoothness, self._noise = Smoothness.of(smoothness), between("noise", noise, 0)
        self._truncate = truncate
        super().__init__(domain, **options)
        self.tree.cells["pulls"][ROOT] = 1

    def most_awaited(self) -> int:
        """Any number: it spends many values on each depth, and virtual loss spreads them well."""
        return self.budget

    def _rule(self) -> Rule:
        finest = self._noise / math.sqrt(self.budget) if self._truncate else 0.0
        return Rule(self._noise**2 * math.log(self.budget), finest)

    def _recommend(self, cells: NDArray[Any]) -> int | None:
        """Follow the most sampled child, and in a tie the better one, while there are values."""
        index, chosen = ROOT, None
        while cells[index]["count"]:
            chosen = chosen if cells[index]["failed"] else index
            if not (first := int(cells[index]["child"])):
                break
            children = range(first, first + cells[index]["width"])
            index = max(children, key=lambda child: (cells[child]["count"], cells[child]["total"]))
        return chosen
