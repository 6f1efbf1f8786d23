"""Choosing the leaves to evaluate.

A descent takes the edge with the most  Q + c P sqrt(W) / (1 + w)  (Rosin 2011; Silver et al. 2017),
where w is the child's weight and W that of all children. It ends in one of three ways:

- at a position that is new, which becomes a job;
- at one whose value is known already, which is a visit that costs nothing;
- at one that is being evaluated. That is a collision, and turns the next descents elsewhere.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.puct import gumbel
from optimistree.engine.puct.averages import is_stale, refresh
from optimistree.engine.puct.backup import add_pending, add_visit
from optimistree.engine.puct.graph import (
    NO_NODE,
    Graph,
    Node,
    collisions_at,
    is_shunned,
    node_for,
    share_of,
)
from optimistree.engine.puct.jobs import CHANCE, MAX_DEPTH
from optimistree.engine.puct.payoffs import own_worth, worth
from optimistree.engine.puct.settings import Settings
from optimistree.engine.puct.solver import NO_SLOT, next_outcome, unnoticed_proof

USUAL_SPREAD, SPREAD_WEIGHT = 0.4, 2.0  # of utilities; what a node's own is shrunk towards
LOSS = -1.4  # the least utility
COLLISIONS, COLLISION_GROWTH = 64, 1.25  # the most in a row, and how much more each one weighs
FREE_VISITS = 4096  # in a row, after which nothing is left that is worth evaluating


class Paths(NamedTuple):
    """Descents from the root."""

    edges: NDArray[np.int32]  # [descent, step]
    actions: NDArray[np.int32]  # [descent, step]
    depth: NDArray[np.int32]  # [descent]
    root: NDArray[np.int32]  # [descent] its place among the graph's roots
    keys: NDArray[np.uint64]  # [descent, 2] of its last node but one, and of its last


def blank_paths(descents: int) -> Paths:
    edges, actions = (np.empty((descents, MAX_DEPTH), np.int32) for _ in range(2))
    depth, root = np.empty((2, descents), np.int32)
    return Paths(edges, actions, depth, root, np.empty((descents, 2), np.uint64))


@kernel
def exploration(settings: Settings, node: Node, weight: float) -> float:
    """The c sqrt(W) of the rule. A node whose evaluations disagree is explored more widely."""
    spread, square = USUAL_SPREAD, node.utility**2
    if settings.variance_scaling and node.weight > 1:
        usual = (square + USUAL_SPREAD**2) * SPREAD_WEIGHT
        squares = usual + max(node.utility_square, square) * node.weight
        spread = math.sqrt(squares / (SPREAD_WEIGHT + node.weight - 1) - square)
    c = settings.exploration
    if settings.exploration_growth:
        c += settings.exploration_growth * math.log(1 + weight / 500)
    c *= 1 + settings.variance_scaling * (spread / USUAL_SPREAD - 1)
    return float(c * math.sqrt(weight + 0.01))


@kernel
def first_play_urgency(
    graph: Graph, settings: Settings, number: int, tried: float, at_root: bool
) -> float:
    """The Q of an action with no visits, when those with some have this much of the prior."""
    trust, mean = min(tried * tried, 1.0), worth(graph, graph.nodes[number], number)
    utility = trust * mean + (1 - trust) * own_worth(graph, number)
    return float(utility - settings.first_play_reduction / (1 + at_root) * math.sqrt(tried))


@kernel
def best_slot(graph: Graph, settings: Settings, number: int, at_root: bool) -> int:
    """Of the edges never chosen, only the likeliest can be the best."""
    node = graph.nodes[number]
    edges = graph.edges[node.first : node.first + min(node.tried + 1, node.width)]
    total, tried, per_visit = 0.0, 0.0, node.weight / node.visits
    for edge in edges:
        child = graph.nodes[edge.child]
        total += child.weight * share_of(edge, child) + per_visit * child.pending
        tried += edge.prior * (edge.visits + child.pending > 0)
    scale = exploration(settings, node, total)
    untried = first_play_urgency(graph, settings, number, tried, at_root)
    best, most = 0, -math.inf
    for slot in range(len(edges)):
        edge, child = edges[slot], graph.nodes[edges[slot].child]
        weight, collisions = child.weight * share_of(edge, child), collisions_at(graph, child)
        value = worth(graph, node, edge.child) if edge.visits else untried
        virtual = per_visit * (child.pending + collisions)
        value -= settings.virtual_loss * virtual / (max(weight, 0.25) + virtual) * (value - LOSS)
        merit = value + scale * edge.prior / (1 + weight + virtual)
        if merit > most and not is_shunned(graph, child):
            best, most = slot, merit
    return best


@routine
def next_slot(graph: Graph, settings: Settings, number: int, at_root: bool) -> int:
    node = graph.nodes[number]
    slot = unnoticed_proof(graph, node) if settings.solve else NO_SLOT
    if slot != NO_SLOT:
        return slot
    if node.mover == CHANCE:
        return next_outcome(graph, node)
    if settings.gumbel:
        return gumbel.next_slot(graph, number)
    return best_slot(graph, settings, number, at_root)


@kernel
def wants_actions(node: Node) -> bool:
    return bool(0 < node.widen_at <= node.visits and not node.proven)


@kernel
def descend(graph: Graph, settings: Settings, paths: Paths, row: int, slot: int) -> Node:
    """Write a path, which starts with `slot` if that is one. Return the node at its end."""
    number, state = as_int(graph.roots[paths.root[row]].node), graph.state[0]
    node, depth, known = graph.nodes[number], 0, False
    state.descents = state.descents % 0xFFFF + 1
    while node.width and not (known or wants_actions(node)) and depth < paths.edges.shape[1]:
        if not settings.catch_up:
            node.descent = state.descents
        if depth or slot == NO_SLOT:
            slot = next_slot(graph, settings, number, depth == 0)
        edge, node.tried = graph.edges[node.first + slot], max(node.tried, slot + 1)
        if edge.child == NO_NODE:
            edge.child = node_for(graph, edge.key)
        number = as_int(edge.child)
        if is_stale(graph, number):
            refresh(graph, settings, number)
        paths.edges[row, depth], paths.actions[row, depth] = node.first + slot, edge.action
        paths.keys[row, 0], node, depth = node.key, graph.nodes[number], depth + 1
        # While edges catch up with their children before those are searched further, no descent
        # can go round a cycle, since the visits would have to fall all the way.
        known = is_shunned(graph, node) or (settings.catch_up > 0 and edge.visits < node.visits)
    paths.depth[row], paths.keys[row, 1] = depth, node.key
    return node


@kernel
def add_collision(graph: Graph, path: NDArray[np.int32], weight: float) -> None:
    for number in path:
        node = graph.nodes[graph.edges[number].child]
        node.collisions, node.collided = collisions_at(graph, node) + weight, graph.state[0].batches


@kernel
def visits_left(graph: Graph, root: int) -> int:
    node = graph.nodes[graph.roots[root].node]
    over = node.proven or (node.visits and not node.width)
    return 0 if over else max(as_int(graph.roots[root].goal) - node.visits - node.pending, 0)


@kernel
def ask_below(
    graph: Graph, settings: Settings, paths: Paths, root: int, made: int, jobs: int
) -> int:
    """Add one root's jobs to the `made` that there are, up to `jobs`. Return the new count."""
    graph.state[0].batches += 1
    collisions, free, diverted = 0, 0, False
    while made < jobs and collisions < COLLISIONS and free < FREE_VISITS:
        if not visits_left(graph, root) or gumbel.awaits_halving(graph, root):
            break
        paths.root[made], draw = root, gumbel.next_draw(graph, root)
        slot = NO_SLOT if draw == NO_SLOT else as_int(graph.draws[root, draw].slot)
        leaf = descend(graph, settings, paths, made, slot)
        path = paths.edges[made, : paths.depth[made]]
        if wants_actions(leaf) or not (leaf.visits or leaf.pending):
            add_pending(graph, root, path, 1)
            made, collisions, free = made + 1, 0, 0
        # Collisions are there to find jobs. They must not spend visits on what is known to be bad.
        elif leaf.visits and not (diverted and graph.edges[path[-1]].visits):
            add_visit(graph, settings, root, path)
            free += 1
            if not (settings.catch_up or leaf.proven):  # it went round a cycle, and learned nothing
                add_collision(graph, path, COLLISION_GROWTH ** min(free, COLLISIONS))
        else:
            add_collision(graph, path, COLLISION_GROWTH**collisions)
            collisions, diverted = collisions + 1, True
            continue
        if draw != NO_SLOT:
            graph.draws[root, draw].asked += 1
            graph.roots[root].asked += 1
    return made


@entry
def ask(graph: Graph, settings: Settings, paths: Paths, jobs: int) -> int:
    """Write at most so many jobs, shared evenly among the roots. Return how many there are."""
    made = 0
    for _ in range(min(len(graph.roots), 2)):  # a second pass fills what some roots could not
        waiting = 0
        for root in range(len(graph.roots)):
            waiting += visits_left(graph, root) > 0
        for root in range(len(graph.roots)):
            if visits_left(graph, root):
                share, waiting = -((made - jobs) // max(waiting, 1)), waiting - 1
                made = ask_below(graph, settings, paths, root, made, made + share)
    return made
