"""Optimistic planning for Markov decision processes (Buşoniu and Munos 2012).

A leaf is worth between 0 and 1 / (1 - γ), and Bellman's equation carries both bounds up. Follow
the action of the best upper bound through all its outcomes. Of the leaves so reached, expand the
one with the largest probability times discount. Act on the best lower bound: the loss is then at
most the gap between the bounds at the root.

The choice has a third bound, `hope`, which leaves the true ones alone. There a leaf earns the top
of the range of rewards that is assumed, or the bottom while it is in flight: its virtual loss.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.planning.expansions import Branches, Floats, Leaves, States
from optimistree.engine.planning.model import Model
from optimistree.engine.planning.reward_range import plausible_ends
from optimistree.engine.planning.states import (
    FIELDS,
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

NODE = np.dtype(
    [
        *FIELDS,
        *[(name, np.int32) for name in ("first", "children", "expansions")],
        ("next", np.int32),  # the child on the way to the leaf to expand
        *[(name, np.float64) for name in ("probability", "reward", "lower", "upper", "hope")],
        ("claim", np.float64),  # that leaf's probability times discount, from here
    ],
    align=True,
)


@routine
def back_up(tree: Tree, node: Any) -> None:
    """Bellman's equation, over children that lie in the order of their actions."""
    node.lower = node.upper = node.hope = -1.0
    lower = upper = hope = claim = 0.0
    end, chosen = node.first + node.children, as_int(0)
    for index in range(node.first, end):
        child = tree.nodes[index]
        lower += child.probability * (child.reward + tree.gamma * child.lower)
        upper += child.probability * (child.reward + tree.gamma * child.upper)
        hope += child.probability * (child.reward + tree.gamma * child.hope)
        if child.probability * tree.gamma * child.claim > claim:
            claim, chosen = child.probability * tree.gamma * child.claim, index
        if index + 1 == end or tree.nodes[index + 1].action != child.action:
            node.lower, node.upper = max(node.lower, lower), max(node.upper, upper)
            if hope > node.hope:
                node.hope, node.claim, node.next = hope, claim, chosen
            lower = upper = hope = claim = 0.0


@kernel
def back_up_from(tree: Tree, index: int, expansions: int) -> None:
    while index:
        index = as_int(tree.nodes[index].parent)
        tree.nodes[index].expansions += expansions
        back_up(tree, tree.nodes[index])


@kernel
def take(tree: Tree, alone: bool) -> int:
    """The leaf to expand. A job that runs `alone` needs no virtual loss."""
    if tree.nodes[0].claim < NEGLIGIBLE:
        return NO_LEAF
    index = as_int(0)
    while tree.nodes[index].children:
        index = as_int(tree.nodes[index].next)
    if not alone:
        tree.nodes[index].hope, tree.nodes[index].claim = tree.rewards[0].low / (1 - tree.gamma), 0
        back_up_from(tree, index, as_int(0))
    return index


@kernel
def release(tree: Tree, _alone: bool, leaf: int) -> None:
    tree.nodes[leaf].hope, tree.nodes[leaf].claim = tree.rewards[0].high / (1 - tree.gamma), 1.0
    back_up_from(tree, leaf, as_int(0))


@kernel
def grow(tree: Tree, _alone: bool, leaf: int, new: Branches, words: Floats, job: int) -> None:
    parent, forever = tree.nodes[leaf], 1 / (1 - tree.gamma)
    parent.first, parent.children, parent.expansions = tree.used[NODES], new.calls[job], 1
    for i in range(new.calls[job]):
        child = tree.nodes[add_node(tree, leaf, new, words, job, i)]
        child.probability, child.reward = new.probability[job, i], new.reward[job, i]
        if new.done[job, i]:
            child.lower = child.upper = child.hope = tree.zero * forever
        else:
            child.upper, child.hope, child.claim = forever, tree.rewards[0].high * forever, 1.0
    back_up(tree, parent)
    back_up_from(tree, leaf, as_int(1))


@entry
def assume(tree: Tree, reward: float) -> None:
    """Find each `hope` again, with this reward for each step after an open leaf."""
    for index in range(tree.used[NODES] - 1, -1, -1):
        node = tree.nodes[index]
        if node.children:
            back_up(tree, node)
        elif node.lower < node.upper:
            node.hope = (reward if node.claim else tree.rewards[0].low) / (1 - tree.gamma)


@kernel
def rescore(tree: Tree, _alone: bool) -> None:
    assume(tree, tree.rewards[0].high)


@entry
def ask(tree: Tree, alone: bool, states: States) -> int:
    return ask_for(take, rescore, tree, alone, states)


@entry
def tell(tree: Tree, alone: bool, leaves: Leaves, new: Branches, words: Floats) -> Any:
    return tell_of(grow, release, tree, alone, leaves, new, words)


@entry
def simulate(model: Model, buffers: Any, count: int) -> Any:
    tree, _, states, branches = buffers
    return run_serial(ask, tell, model, (tree, np.bool_(True), states, branches), count)


class OPMDP(StatePlanner):
    """Optimistic planning for a model that lists the probabilities of its `outcomes`."""

    NODE = NODE
    KERNELS = (ask, tell, simulate)

    def candidates(self) -> list[Candidate]:
        return [candidate for candidate, _ in self._ranked(0, self._values())]

    def best_leaves(self, most: int) -> list[int]:
        """After the best actions, if each has its likeliest outcome."""
        leaves, values = [], self._values()
        for _, index in self._ranked(0, values)[:most]:
            while ranked := self._ranked(index, values):
                index = ranked[0][1]
            leaves.append(index)
        return leaves

    def siblings(self, child: int) -> slice:
        parent = self.tree.nodes[self.tree.nodes["parent"][child]]
        return slice(int(parent["first"]), int(parent["first"] + parent["children"]))

    def has_rewards(self, nodes: slice, rewards: Floats) -> NDArray[np.bool_]:
        return np.asarray(abs(self.tree.nodes["reward"][nodes] - rewards) <= SAME_REWARD)

    def _make_root(self) -> bool:
        root = self.tree.nodes[0]
        root["upper"] = root["hope"] = 1 / (1 - self.gamma)
        root["claim"] = 1
        return False

    def _values(self) -> Floats:
        """Of each node, if each step after a leaf pays the least that is plausible."""
        tree = self.tree
        if not (low := plausible_ends(tree.rewards[0])[0]):
            return tree.nodes["lower"]
        copy = tree._replace(nodes=tree.nodes[: tree.used[NODES]].copy())
        copy.nodes["claim"] = 1
        assume(copy, low)
        return copy.nodes["hope"]

    def _ranked(self, index: int, values: Floats) -> list[tuple[Candidate, int]]:
        """Each action of a node, with its likeliest child."""
        first, count = self.tree.nodes[["first", "children"]].item(index)
        names = ["action", "probability", "reward", "expansions", "lower", "upper"]
        rows = self.tree.nodes[first : first + count][names].tolist()
        ranked, gamma = [], self.gamma
        for action, children in itertools.groupby(enumerate(rows, first), lambda row: row[1][0]):
            visits, value, lower, upper, likeliest = 0, 0.0, 0.0, 0.0, (0.0, 0)
            for child, (_, chance, reward, expansions, least, most) in children:
                visits, likeliest = visits + expansions, max(likeliest, (chance, -child))
                value += chance * (reward + gamma * values.item(child))
                lower += chance * (reward + gamma * least)
                upper += chance * (reward + gamma * most)
            ranked.append((Candidate(action, visits, value, lower, upper), -likeliest[1]))
        return sorted(ranked, key=lambda pair: (pair[0].value, pair[0].upper), reverse=True)
