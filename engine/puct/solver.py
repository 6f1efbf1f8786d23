"""A node's averages in a user's game: by visits, but for proofs and chance.

A node is proven when one move is proven to give its mover the best possible payoff, or when all its
moves are proven (Winands, Björnsson and Saito 2008). Visits go to the unproven moves, and a node is
worth at least its best proven one. Chance's outcomes count for their probabilities, however often
each was visited.
"""

import math

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.engine.puct.graph import Graph, Node, collisions_at, is_shunned
from optimistree.engine.puct.jobs import CHANCE
from optimistree.engine.puct.payoffs import bounds_for, own_payoff, payoff

NO_SLOT = -1


@kernel
def count_closed(graph: Graph, node: Node) -> int:
    closed = 0
    for edge in graph.edges[node.first : node.first + node.tried]:
        closed += graph.nodes[edge.child].proven != 0
    return closed


@kernel
def unnoticed_proof(graph: Graph, node: Node) -> int:
    """A child may have been proven along another path. A visit to any such child tells the node."""
    if count_closed(graph, node) != node.closed:
        for slot in range(node.tried):
            if graph.nodes[graph.edges[node.first + slot].child].proven:
                return slot
    return NO_SLOT


@routine
def best_proof(graph: Graph, node: Node) -> int:
    """Of equals the shortest, so that a win is not put off for ever; but of losses the longest."""
    best, most, fewest = NO_SLOT, -math.inf, 0
    for slot in range(node.tried):
        child = graph.edges[node.first + slot].child
        moves = as_int(graph.nodes[child].proven)
        if moves > 0:
            value = payoff(graph, node, child)
            moves = -moves if value <= bounds_for(graph, node)[0] else moves
            if value > most or (value == most and moves < fewest):
                best, most, fewest = slot, value, moves
    return best


@routine
def weigh_proofs(graph: Graph, number: int) -> float:
    """All the weight goes to the best proven move, or else to the unproven ones.

    Return what is left to the node's own evaluation.
    """
    node = graph.nodes[number]
    edges = graph.edges[node.first : node.first + node.tried]
    weight, total, proven = 1.0, own_payoff(graph, number), 0
    for edge in edges:
        proven += graph.nodes[edge.child].proven > 0
        edge.weight *= graph.nodes[edge.child].proven == 0
        weight, total = weight + edge.weight, total + edge.weight * payoff(graph, node, edge.child)
    best, scale = best_proof(graph, node), node.weight / weight
    if best != NO_SLOT:
        value = payoff(graph, node, edges[best].child)
        if value >= bounds_for(graph, node)[1] or (proven == node.width and not node.widen_at):
            node.proven = 1 + graph.nodes[edges[best].child].proven
        if node.proven or value * weight >= total:
            scale = 0.0
    for edge in edges:
        edge.weight *= scale
    if not scale:
        edges[best].weight = node.weight
    return float(scale)


@routine
def weigh_outcomes(graph: Graph, node: Node) -> float:
    """Return the weight of the node's own evaluation, which stands for the unseen outcomes."""
    edges = graph.edges[node.first : node.first + node.width]
    total, unseen, longest, exact = 0.0, 0.0, 0, True
    for edge in edges:
        total += edge.prior
    for edge in edges:
        proven = as_int(graph.nodes[edge.child].proven)
        seen = proven > 0 or (edge.visits > 0 and not proven)
        edge.weight = node.weight * edge.prior / total * seen
        unseen += edge.prior * (not seen)
        longest, exact = max(longest, proven), exact and (proven > 0 or not edge.prior)
    node.proven = (1 + longest) * exact
    return float(node.weight * unseen / total)


@routine
def recompute_with_proofs(graph: Graph, number: int) -> None:
    """Every evaluation has the same weight, and none of `averages.py`'s corrections is made."""
    node, means, visits = graph.nodes[number], graph.means[number], 1
    edges = graph.edges[node.first : node.first + node.tried]
    for edge in edges:
        edge.weight, visits = edge.visits, visits + edge.visits
    node.visits, node.weight, node.closed, own = visits, visits, count_closed(graph, node), 1.0
    if node.mover == CHANCE:
        own = weigh_outcomes(graph, node)
    elif node.closed:
        own = weigh_proofs(graph, number)
    utility = own / visits * node.own_utility
    for edge in edges:
        utility += edge.weight / visits * graph.nodes[edge.child].utility
    node.utility = means[0] = utility
    for i in range(1, len(means)):
        means[i] = own / visits * graph.own[number, i]
        for edge in edges:
            means[i] += edge.weight / visits * graph.means[edge.child, i]


@routine
def next_outcome(graph: Graph, node: Node) -> int:
    """Visits go by the root of the probability, so that a rare outcome is soon seen once."""
    best, most = 0, 0.0
    for slot in range(min(node.tried + 1, node.width)):
        edge = graph.edges[node.first + slot]
        child = graph.nodes[edge.child]
        visits = edge.visits + child.pending + collisions_at(graph, child)
        merit = math.sqrt(edge.prior) / (0.5 + visits)
        if merit > most and not is_shunned(graph, child):
            best, most = slot, merit
    return best
