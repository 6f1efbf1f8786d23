"""Optimistic planning for deterministic systems (Hren and Munos 2008).

A leaf h steps deep, with discounted rewards u on its way, can be worth b = u + γ^h / (1 - γ) at
most. Expand the leaf of the largest b, and act towards the largest u. The loss is at most
γ^D / (1 - γ), for the deepest depth D expanded.

Where the declared range is loose, b and u take its ends from `reward_range.py`.

Nodes store 1 / (1 - γ) - b, the loss already suffered, which keeps its precision at any depth. A
leaf in flight is just off the heap, so the next job takes the next best.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels import heap
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.planning.expansions import Branches, Floats, Leaves, States
from optimistree.engine.planning.model import Model
from optimistree.engine.planning.reward_range import plausible_ends
from optimistree.engine.planning.states import (
    FIELDS,
    HEAP,
    NEGLIGIBLE,
    NO_LEAF,
    NODES,
    SAME_REWARD,
    StatePlanner,
    Tree,
    add_node,
    ask_for,
    run_serial,
    tell_of,
)
from optimistree.engine.result import Candidate


class Frontier(NamedTuple):
    heap: NDArray[Any]  # the open leaves, by `assumed_loss`
    settled: Floats  # one element: the least loss of a path that has ended
    seen: NDArray[np.int32]  # a hash table of expanded nodes; empty unless merging


@kernel
def bits_of(number: float) -> np.uint64:
    return np.float64(number).view(np.uint64)


@kernel
def is_twin(tree: Tree, a: Any, b: Any) -> bool:
    same = a.discount == b.discount and a.words == b.words
    for word in range(a.words if same else 0):
        same &= bits_of(tree.words[a.start + word]) == bits_of(tree.words[b.start + word])
    return bool(same)


@routine
def is_redundant(tree: Tree, seen: NDArray[np.int32], leaf: int) -> bool:
    """Whether the same state was expanded at the same depth, with no more loss. If not, note it."""
    node = tree.nodes[leaf]
    digest = bits_of(node.discount)
    for word in range(node.words):
        digest = scramble(digest ^ bits_of(tree.words[node.start + word]))
    slot = as_int(digest % np.uint64(len(seen)))
    while seen[slot] and not is_twin(tree, node, tree.nodes[seen[slot]]):
        slot = (slot + 1) % len(seen)
    if seen[slot] and seen[slot] != leaf and tree.nodes[seen[slot]].loss <= node.loss:
        return True
    seen[slot] = leaf
    return False


@kernel
def take(tree: Tree, frontier: Frontier) -> int:
    """The most promising leaf, unless none could beat a path that has ended."""
    while tree.used[HEAP] and frontier.heap[0].key < frontier.settled[0]:
        leaf = heap.pop(frontier.heap, tree.used[HEAP])
        tree.used[HEAP] -= 1
        if not (len(frontier.seen) and is_redundant(tree, frontier.seen, leaf)):
            return leaf
    return NO_LEAF


@kernel
def assumed_loss(tree: Tree, node: Any) -> float:
    """The loss if each later step pays the top of the range that is assumed."""
    high = tree.rewards[0].high
    return float(node.loss + (node.discount * (1 - high) / (1 - tree.gamma) if high < 1 else 0))


@kernel
def release(tree: Tree, frontier: Frontier, leaf: int) -> None:
    heap.push(frontier.heap, tree.used[HEAP], assumed_loss(tree, tree.nodes[leaf]), leaf)
    tree.used[HEAP] += 1


@routine
def rescore(tree: Tree, frontier: Frontier) -> None:
    size, tree.used[HEAP] = tree.used[HEAP], 0
    for place in range(size):
        release(tree, frontier, as_int(frontier.heap[place].item))


@kernel
def grow(tree: Tree, frontier: Frontier, leaf: int, new: Branches, words: Floats, job: int) -> None:
    parent = tree.nodes[leaf]
    parent.expanded = 1
    for i in range(new.calls[job]):
        index = add_node(tree, leaf, new, words, job, i)
        child = tree.nodes[index]
        child.first = parent.first if leaf else child.action
        child.loss = parent.loss + parent.discount * (1 - new.reward[job, i])
        child.discount = parent.discount * tree.gamma
        if new.done[job, i]:
            child.loss += child.discount * (1 - tree.zero) / (1 - tree.gamma)
            child.discount = 0
        if child.discount > NEGLIGIBLE:
            release(tree, frontier, index)
        else:
            frontier.settled[0] = min(frontier.settled[0], child.loss)


@entry
def ask(tree: Tree, frontier: Frontier, states: States) -> int:
    return ask_for(take, rescore, tree, frontier, states)


@entry
def tell(tree: Tree, frontier: Frontier, leaves: Leaves, new: Branches, words: Floats) -> Any:
    return tell_of(grow, release, tree, frontier, leaves, new, words)


@entry
def simulate(model: Model, buffers: Any, count: int) -> Any:
    return run_serial(ask, tell, model, buffers, count)


@entry
def summarise(tree: Tree, visits: Leaves, best: Leaves, figures: Floats) -> None:
    """For each first action: its expansions, its best node, its value, and the largest u and b."""
    values, lower, upper = figures[0], figures[1], figures[2]
    low = plausible_ends(tree.rewards[0])[0]
    for index in range(1, tree.used[NODES]):
        node = tree.nodes[index]
        b = 1 / (1 - tree.gamma) - node.loss
        steps = node.discount / (1 - tree.gamma)
        u = b - steps
        visits[node.first] += node.expanded
        if not node.expanded:
            upper[node.first] = max(upper[node.first], b)
        lower[node.first] = max(lower[node.first], u)
        if u + low * steps > values[node.first]:
            values[node.first], best[node.first] = u + low * steps, index


class OPD(StatePlanner):
    """Optimistic planning for a deterministic model.

    With `merge`, a state that turns up again at the same depth is expanded only once.
    """

    NODE = np.dtype(
        [*FIELDS, ("first", np.uint16), ("expanded", np.uint16), ("loss", "f8"), ("discount", "f8")]
    )
    KERNELS = (ask, tell, simulate)

    def __init__(self, actions: int, state: Floats, *, merge: bool = False, **options: Any) -> None:
        self._merge = merge
        super().__init__(actions, state, outcomes=0, **options)

    def candidates(self) -> list[Candidate]:
        return [candidate for candidate, _ in self._ranked()]

    def best_leaves(self, most: int) -> list[int]:
        return [leaf for _, leaf in self._ranked()[:most]]

    def siblings(self, child: int) -> slice:
        first = child - int(self.tree.nodes["action"][child])
        return slice(first, first + self.actions)

    def has_rewards(self, nodes: slice, rewards: Floats) -> NDArray[np.bool_]:
        children = self.tree.nodes[nodes]
        parent, ended = self.tree.nodes[children["parent"][0]], children["discount"] == 0
        lost = 1 - rewards + ended * self.gamma * (1 - self.tree.zero) / (1 - self.gamma)
        loss = parent["loss"] + parent["discount"] * lost
        return np.asarray(abs(children["loss"] - loss) <= SAME_REWARD * loss + NEGLIGIBLE)

    def _make_root(self) -> Frontier:
        size = len(self.tree.nodes)
        self.tree.nodes["discount"][0], self.tree.used[HEAP] = 1, 1
        seen = np.zeros(2 * size * self._merge, np.int32)
        return Frontier(np.zeros(size, heap.ENTRY), np.array([np.inf]), seen)

    def _ranked(self) -> list[tuple[Candidate, int]]:
        visits, best = np.zeros((2, self.actions), np.int64)
        values, _, upper = figures = np.full((3, self.actions), -1.0)
        summarise(self.tree, visits, best, figures)
        rows = figures.T.tolist()
        return [
            (Candidate(a, int(visits[a]), *rows[a]), int(best[a]))
            for a in np.lexsort((-upper, -values)).tolist()
        ]
