"""A node's averages, from its own evaluation and its children's averages.

A child counts for the weight that went along its edge, with three corrections from KataGo (Wu's
KataGoMethods.md): for visits that only exploration explains, for its value, and for errors that
the evaluator makes wherever a pattern recurs.
"""

import math

import numpy as np

from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.puct.graph import (
    NO_NODE,
    Graph,
    Node,
    add_error,
    pattern_slot,
    share_of,
)
from optimistree.engine.puct.payoffs import worth
from optimistree.engine.puct.settings import Settings
from optimistree.engine.puct.solver import recompute_with_proofs

ERROR_POWER = 0.85  # of the weight below a node, is what its error counts for


@kernel
def score_utility(settings: Settings, node: Node, centre: float) -> float:
    """The mean, over a normal distribution of the score, of two arctangents of it."""
    total = weights = 0.0
    for step in range(-6, 7):
        score, weight = node.score + node.spread * step / 2, math.exp(-step * step / 8)
        static = settings.static_score * math.atan(score / (2 * settings.score_scale))
        near = settings.dynamic_score * math.atan((score - centre) / (0.75 * settings.score_scale))
        total, weights = total + weight * (static + near), weights + weight
    return total / weights * 2 / math.pi


@routine
def set_own_utility(graph: Graph, settings: Settings, number: int) -> None:
    node, state = graph.nodes[number], graph.state[0]
    node.own_utility, node.refreshed = graph.own[number, 0], state.centring
    if settings.score_scale:
        utility = node.own_utility + score_utility(settings, node, state.centre)
        node.own_utility = np.float32(utility)  # as precise as the evaluation


@kernel
def weigh_children(graph: Graph, settings: Settings, node: Node) -> tuple[float, float]:
    """Set each edge's weight. Return their sum, and the mover's mean utility under them.

    A child that is worse than the likelier ones keeps little beyond twice its prior's share.
    """
    total = utilities = priors = 0.0
    for edge in graph.edges[node.first : node.first + node.tried]:
        child = graph.nodes[edge.child]
        weight, utility = child.weight * share_of(edge, child), worth(graph, node, edge.child)
        if settings.noise_scale and total * priors > 0:
            gap, excess = utilities / total - utility, weight - 2 * total * edge.prior / priors
            if gap > 0 and excess > 0:
                weight -= excess * (1 - math.exp(-gap / settings.noise_scale))
        edge.weight, total, utilities = weight, total + weight, utilities + weight * utility
        priors += edge.prior * (edge.visits > 0)
    return total, utilities / total if total else 0.0


@kernel
def student_cdf(t: float) -> float:
    """With three degrees of freedom."""
    x = t / math.sqrt(3)
    return 0.5 + (x / (1 + x * x) + math.atan(x)) / math.pi


@kernel
def favour_better(graph: Graph, settings: Settings, node: Node, total: float, mean: float) -> None:
    """Move weight to each child by how surely it is above the mean, and keep the total."""
    edges, moved = graph.edges[node.first : node.first + node.tried], 0.0
    for edge in edges:
        lead = worth(graph, node, edge.child) - mean
        surely = student_cdf(lead * math.sqrt(1.5 * math.sqrt(edge.weight))) + 1e-4
        edge.weight *= surely**settings.value_weighting
        moved += edge.weight
    for edge in edges:
        edge.weight *= total / moved


@kernel
def corrected_utility(
    graph: Graph, settings: Settings, node: Node, below: float, utilities: float
) -> float:
    """Note how the search below differs from the node's evaluation, and use all such notes."""
    if not (node.pattern and settings.bias_correction):
        return float(node.own_utility)
    if below:
        weight = below**ERROR_POWER
        error = weight * (utilities / below - node.own_utility)
        add_error(graph, node, error - node.error, weight - node.error_weight)
        node.error, node.error_weight = error, weight
    errors = graph.errors[pattern_slot(graph, node)]
    return float(node.own_utility + settings.bias_correction * errors[0] / max(errors[1], 1e-3))


@kernel
def recompute(graph: Graph, settings: Settings, number: int) -> None:
    if settings.solve:
        recompute_with_proofs(graph, number)
    else:
        recompute_with_corrections(graph, settings, number)


@routine
def recompute_with_corrections(graph: Graph, settings: Settings, number: int) -> None:
    node, means = graph.nodes[number], graph.means[number]
    below, mean = weigh_children(graph, settings, node)
    if settings.value_weighting and node.tried > 1 and below:
        favour_better(graph, settings, node, below, mean)
    own, node.weight = float(node.own_weight), node.own_weight + below
    visits, utilities, squares, weight_square = 1, 0.0, 0.0, own * own
    for i in range(len(means)):
        means[i] = own / node.weight * graph.own[number, i]
    for edge in graph.edges[node.first : node.first + node.tried]:
        if edge.visits:
            child = graph.nodes[edge.child]
            visits, utilities = visits + edge.visits, utilities + edge.weight * child.utility
            squares += edge.weight * child.utility_square
            scale = edge.weight / child.weight
            weight_square += scale * scale * child.weight_square / share_of(edge, child)
            for i in range(len(means)):
                means[i] += edge.weight / node.weight * graph.means[edge.child, i]
    utility = corrected_utility(graph, settings, node, below, utilities)
    node.visits, node.weight_square = visits, weight_square
    node.utility = (utilities + own * utility) / node.weight
    node.utility_square = (squares + own * utility * utility) / node.weight


@kernel
def is_stale(graph: Graph, number: int) -> bool:
    node = graph.nodes[number]
    return bool(node.visits > 0 and node.refreshed != graph.state[0].centring)


@entry
def refresh(graph: Graph, settings: Settings, top: int) -> None:
    """Bring a node and all below it up to the current centre, children first."""
    stack, depth, number = graph.stack, -1, top
    while number != NO_NODE or depth >= 0:
        if is_stale(graph, number) and depth + 1 < len(stack):
            set_own_utility(graph, settings, number)
            depth += 1
            stack[depth, 0], stack[depth, 1] = number, 0
        number = NO_NODE
        if depth >= 0:
            node, slot = graph.nodes[stack[depth, 0]], stack[depth, 1]
            if slot < node.tried:
                number, stack[depth, 1] = as_int(graph.edges[node.first + slot].child), slot + 1
            else:
                recompute(graph, settings, as_int(stack[depth, 0]))
                depth -= 1
