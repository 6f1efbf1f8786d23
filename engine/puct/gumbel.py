"""Gumbel search (Danihelka, Guez, Schrittwieser and Silver 2022), which improves on the priors even
with a few visits.

The root draws some actions without replacement, by adding Gumbel noise g to their log priors. It
shares its visits among them by sequential halving, on  g + log P + sigma(Q).  The improved policy
is  softmax(log P + sigma(Q)).  Below the root, visits follow that policy as closely as they can.
"""

import math

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.puct.graph import Edge, Graph, collisions_at, is_shunned
from optimistree.engine.puct.payoffs import own_payoff, payoff
from optimistree.engine.puct.solver import NO_SLOT

VISIT_OFFSET, VALUE_SCALE = 50, 0.1  # the paper's c_visit and c_scale
LEAST_PRIOR = 1e-30


@kernel
def prior_of(edge: Edge) -> float:
    return max(float(edge.prior), LEAST_PRIOR)


@routine
def write_sigmas(graph: Graph, number: int) -> float:
    """Put sigma(Q) in `graph.policy`, less its largest. Return that of an action with no visits.

    The Q of such an action mixes the node's own evaluation with those of the visited actions.
    """
    node, values = graph.nodes[number], graph.policy
    edges = graph.edges[node.first : node.first + node.width]
    priors, weighted, most, low, high, unknown = 0.0, 0.0, 0, math.inf, -math.inf, False
    for slot in range(len(edges)):
        edge, values[slot] = edges[slot], math.nan
        if edge.visits or graph.nodes[edge.child].proven > 0:
            values[slot] = value = payoff(graph, node, edge.child)
            prior, most = prior_of(edge) * (edge.visits > 0), max(most, as_int(edge.visits))
            priors, weighted = priors + prior, weighted + prior * value
            low, high = min(low, value), max(high, value)
        else:
            unknown = True
    below = (node.visits - 1) * weighted / priors if priors else 0.0
    mixed = (own_payoff(graph, number) + below) / node.visits
    if unknown:
        low, high = min(low, mixed), max(high, mixed)
    factor = (VISIT_OFFSET + most) * VALUE_SCALE / max(high - low, 1e-8)
    for slot in range(len(edges)):
        values[slot] = ((mixed if math.isnan(values[slot]) else values[slot]) - high) * factor
    return float((min(mixed, high) - high) * factor)


@kernel
def write_policy(graph: Graph, number: int) -> float:
    """Put the improved policy in `graph.policy`, as weights. Return their sum."""
    node, policy, total = graph.nodes[number], graph.policy, 0.0
    usual = write_sigmas(graph, number)
    usual_weight = math.exp(usual)
    for slot in range(node.width):
        weight = usual_weight if policy[slot] == usual else math.exp(policy[slot])
        policy[slot] = prior_of(graph.edges[node.first + slot]) * weight
        total += policy[slot]
    return total


@kernel
def next_slot(graph: Graph, number: int) -> int:
    """Below the root: the action whose share of the visits is furthest under the policy's."""
    node, best, most = graph.nodes[number], 0, -math.inf
    per_visit = write_policy(graph, number) / (node.visits + node.pending)
    for slot in range(min(node.tried + 1, node.width)):
        edge = graph.edges[node.first + slot]
        child = graph.nodes[edge.child]
        visits = edge.visits + child.pending + collisions_at(graph, child)
        merit = graph.policy[slot] - visits * per_visit
        if merit > most and not is_shunned(graph, child):
            best, most = slot, merit
    return best


@kernel
def draw_actions(graph: Graph, root: int, noise: NDArray[np.float64]) -> None:
    """Keep the actions with the highest g + log P."""
    node, scores = graph.nodes[graph.roots[root].node], graph.policy
    for slot in range(node.width):
        scores[slot] = noise[slot] + math.log(prior_of(graph.edges[node.first + slot]))
    graph.roots[root].considered = min(node.width, graph.draws.shape[1])
    for i in range(graph.roots[root].considered):
        best = 0
        for slot in range(node.width):
            best = slot if scores[slot] > scores[best] else best
        draw = graph.draws[root, i]
        draw.slot, draw.asked, draw.score, scores[best] = best, 0, scores[best], -math.inf


@routine
def schedule(graph: Graph, root: int) -> tuple[int, bool]:
    """The visits of the action that is due the next, and whether half were just put aside."""
    top = graph.roots[root]
    left, asked, phases = as_int(top.considered), as_int(top.asked), 1
    while 1 << phases < left:
        phases += 1
    visits, halved = 0, False
    while left > 1:
        rounds = max(1, (top.goal - 1) // (phases * left))
        if asked < rounds * left:
            break
        asked, visits = asked - rounds * left, visits + rounds
        left, halved = max(2, left // 2), left > 2
    return visits + asked // left, halved and asked == 0


@kernel
def awaits_halving(graph: Graph, root: int) -> bool:
    """No action is put aside before all of its evaluations are in."""
    top = graph.roots[root]
    return bool(top.considered and graph.nodes[top.node].pending and schedule(graph, root)[1])


@routine
def best_draw(graph: Graph, root: int, asked: int) -> int:
    """The best of those that were given exactly so many visits."""
    write_sigmas(graph, as_int(graph.roots[root].node))
    best, most = 0, -math.inf
    for i in range(graph.roots[root].considered):
        draw = graph.draws[root, i]
        if draw.asked == asked and draw.score + graph.policy[draw.slot] > most:
            best, most = i, draw.score + graph.policy[draw.slot]
    return best


@kernel
def next_draw(graph: Graph, root: int) -> int:
    considered = graph.roots[root].considered
    return best_draw(graph, root, schedule(graph, root)[0]) if considered else NO_SLOT


@kernel
def survivor(graph: Graph, root: int) -> int:
    """The slot that sequential halving recommends."""
    most = 0
    for i in range(graph.roots[root].considered):
        most = max(most, as_int(graph.draws[root, i].asked))
    return as_int(graph.draws[root, best_draw(graph, root, most)].slot)
