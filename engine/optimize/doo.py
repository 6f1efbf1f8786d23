"""Deterministic optimistic optimisation (Munos 2011).

No point of a cell beats its centre by more than δ, if the cell holds the maximum. Split the leaf of
the largest f(centre) + δ, and return the best point. Only cells with f + δ ≥ f* are ever split, so
the loss is at most the least δ among them: O(n^(-1/d)) for a near-optimality dimension d > 0, and
exponentially small for d = 0. With too small a δ, DOO can miss the maximum for good.
"""

from typing import Any

from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.optimize.depth_heaps import is_empty, put, take
from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.spaces import Domain, Smoothness
from optimistree.engine.optimize.tree import Tree, add_value, inherit, request, split, step


@kernel
def enqueue(tree: Tree, index: int) -> None:
    cell = tree.cells[index]
    if cell.width:
        put(tree, 0, cell.total + cell.delta, index)


@kernel
def learn(tree: Tree, _: Any, index: int, value: float) -> None:
    add_value(tree.cells[index], value)
    enqueue(tree, index)


@kernel
def plan(tree: Tree, _: Any) -> bool:
    if is_empty(tree, 0):
        return False
    for child in range(*split(tree, take(tree, 0))):
        enqueue(tree, child) if inherit(tree, child) else request(tree, child)
    return True


@entry
def advance(tree: Tree, rule: Any, start: int, end: int, wanted: int) -> int:
    return step(learn, plan, tree, rule, start, end, wanted)


class DOO(Optimizer):
    """Deterministic optimistic optimisation, for an exact function of known smoothness.

    `smoothness=(c, power)` promises that the function is within c · distance^power of its optimum.
    A number alone is c, with a power of 1.
    """

    STEP, ARITY = advance, 2

    def __init__(self, domain: Domain, *, smoothness: Any = None, **options: Any) -> None:
        self.smoothness = Smoothness.of(smoothness)
        super().__init__(domain, **options)
