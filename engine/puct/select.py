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
from optimistree.engine.puct.averages import is_stale, refresh
from optimistree.engine.puct.backup import add_pending, add_visit
from optimistree.engine.puct.graph import NO_NODE, Graph, Node, node_for, share_of, sign_of
from optimistree.engine.puct.settings import Settings

USUAL_SPREAD, SPREAD_WEIGHT = 0.4, 2.0  # of utilities; what a node's own is shrunk towards
LOSS = -1.4  # the least utility
COLLISIONS, COLLISION_GROWTH = 64, 1.25  # the most in a row, and how much more each one weighs
FREE_VISITS = 4096  # in a row, after which nothing is left that is worth evaluating


class Paths(NamedTuple):
    """Descents from the root."""

    edges: NDArray[np.int32]  # [descent, step]
    actions: NDArray[np.int32]  # [descent, step]
    depth: NDArray[np.int32]  # [descent]


@kernel
def exploration(settings: Settings, node: Node, weight: float) -> float:
    """The c sqrt(W) of the rule. A node whose evaluations disagree is explored more widely."""
    spread, square = USUAL_SPREAD, node.utility**2
    if node.weight > 1:
        usual = (square + USUAL_SPREAD**2) * SPREAD_WEIGHT
        squares = usual + max(node.utility_square, square) * node.weight
        spread = math.sqrt(squares / (SPREAD_WEIGHT + node.weight - 1) - square)
    c = settings.exploration + settings.exploration_growth * math.log(1 + weight / 500)
    c *= 1 + settings.variance_scaling * (spread / USUAL_SPREAD - 1)
    return float(c * math.sqrt(weight + 0.01))


@kernel
def first_play_urgency(settings: Settings, node: Node, tried: float, at_root: bool) -> float:
    """The Q of an action with no visits, when those with some have this much of the prior."""
    trust = min(tried * tried, 1.0)
    utility = sign_of(node) * (trust * node.utility + (1 - trust) * node.own_utility)
    return float(utility - settings.first_play_reduction / (1 + at_root) * math.sqrt(tried))


@kernel
def collisions_at(graph: Graph, node: Node) -> float:
    return float(node.collisions) if node.collided == graph.state[0].batches else 0.0


@routine
def best_edge(graph: Graph, settings: Settings, node: Node, at_root: bool) -> int:
    """Of the edges never chosen, only the likeliest can be the best."""
    edges = graph.edges[node.first : node.first + min(node.tried + 1, node.width)]
    total, tried, per_visit = 0.0, 0.0, node.weight / node.visits
    for edge in edges:
        child = graph.nodes[edge.child]
        total += child.weight * share_of(edge, child) + per_visit * child.pending
        tried += edge.prior * (edge.visits + child.pending > 0)
    scale = exploration(settings, node, total)
    untried = first_play_urgency(settings, node, tried, at_root)
    best, most = 0, -math.inf
    for slot in range(len(edges)):
        edge, child = edges[slot], graph.nodes[edges[slot].child]
        weight, collisions = child.weight * share_of(edge, child), collisions_at(graph, child)
        value = sign_of(node) * child.utility if edge.visits else untried
        virtual = per_visit * (child.pending + collisions)
        value -= settings.virtual_loss * virtual / (max(weight, 0.25) + virtual) * (value - LOSS)
        merit = value + scale * edge.prior / (1 + weight + virtual)
        if merit > most:
            best, most = slot, merit
    node.tried = max(node.tried, best + 1)
    return as_int(node.first + best)


@kernel
def descend(graph: Graph, settings: Settings, paths: Paths, row: int) -> Node:
    """Write a path, and return the node at its end."""
    node, depth, known = graph.nodes[graph.state[0].root], 0, False
    while node.width and not known and depth < paths.edges.shape[1]:
        number = best_edge(graph, settings, node, depth == 0)
        edge = graph.edges[number]
        if edge.child == NO_NODE:
            edge.child = node_for(graph, edge.key)
        if is_stale(graph, as_int(edge.child)):
            refresh(graph, settings, as_int(edge.child))
        paths.edges[row, depth], paths.actions[row, depth] = number, edge.action
        node, depth = graph.nodes[edge.child], depth + 1
        # An edge catches up with its child before the child is searched further. No descent can
        # go round a cycle, since the visits would have to fall all the way.
        known = edge.visits < node.visits
    paths.depth[row] = depth
    return node


@kernel
def add_collision(graph: Graph, path: NDArray[np.int32], weight: float) -> None:
    for number in path:
        node = graph.nodes[graph.edges[number].child]
        node.collisions, node.collided = collisions_at(graph, node) + weight, graph.state[0].batches


@entry
def ask(graph: Graph, settings: Settings, paths: Paths, jobs: int, visits: int) -> int:
    """Write at most so many jobs, in at most so many visits. Return how many jobs there are."""
    graph.state[0].batches += 1
    made, collisions, free, diverted = 0, 0, 0, False
    while made < jobs and visits > 0 and collisions < COLLISIONS and free < FREE_VISITS:
        leaf = descend(graph, settings, paths, made)
        path = paths.edges[made, : paths.depth[made]]
        # Collisions are there to find jobs. They must not spend visits on what is known to be bad.
        if leaf.visits and not (diverted and graph.edges[path[-1]].visits):
            add_visit(graph, settings, path)
            visits, free = visits - 1, free + 1
        elif leaf.visits or leaf.pending:
            add_collision(graph, path, COLLISION_GROWTH**collisions)
            collisions, diverted = collisions + 1, True
        else:
            add_pending(graph, path, 1)
            made, visits, collisions, free = made + 1, visits - 1, 0, 0
    return made
