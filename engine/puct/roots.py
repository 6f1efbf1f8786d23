"""Starting a search with noise, and ending one with a move and a policy to train on."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.puct import gumbel
from optimistree.engine.puct.averages import recompute
from optimistree.engine.puct.graph import Graph, Node, node_for
from optimistree.engine.puct.jobs import CHANCE, NO_KEY
from optimistree.engine.puct.payoffs import own_payoff, payoff
from optimistree.engine.puct.settings import Settings
from optimistree.engine.puct.solver import NO_SLOT, best_proof


@kernel
def copy_node(graph: Graph, source: int) -> int:
    """A node of its own, with no visits, whose edges lead to the same children."""
    number, state, old = node_for(graph, NO_KEY), graph.state[0], graph.nodes[source]
    graph.nodes[number] = old
    node = graph.nodes[number]
    node.key, node.first, node.tried, node.pending = NO_KEY, state.edges, old.width, 0
    for i in range(graph.own.shape[1]):
        graph.own[number, i] = graph.own[source, i]
    for slot in range(node.width):
        graph.edges[node.first + slot] = graph.edges[old.first + slot]
        graph.edges[node.first + slot].visits = 0
    state.edges += node.width
    return number


@entry
def start(
    graph: Graph,
    settings: Settings,
    root: int,
    source: int,
    visits: int,
    noise: NDArray[np.float64],
    share: float,
) -> None:
    """Search from a copy of an evaluated node, so that no other search sees the noise.

    That is Gumbel noise under Gumbel's rule. Otherwise it takes this share of the priors.
    """
    top, number = graph.roots[root], copy_node(graph, source)
    top.node, top.goal, top.considered, top.asked = number, 1 + visits, 0, 0
    recompute(graph, settings, number)
    if settings.gumbel:
        gumbel.draw_actions(graph, root, noise)
    else:
        for slot in range(len(noise)):
            edge = graph.edges[graph.nodes[number].first + slot]
            edge.prior += share * (noise[slot] - edge.prior)


@kernel
def most_visited(graph: Graph, node: Node) -> int:
    """Of the unproven moves. Their visits go in `graph.policy`, and priors break ties."""
    best, most = NO_SLOT, 0.0
    for slot in range(node.width):
        edge = graph.edges[node.first + slot]
        weight = edge.visits + 1e-9 * gumbel.prior_of(edge)
        graph.policy[slot] = 0.0 if graph.nodes[edge.child].proven else weight
        if graph.policy[slot] > most:
            best, most = slot, weight
    return best


@kernel
def is_better(graph: Graph, number: int, proof: int, slot: int) -> bool:
    node = graph.nodes[number]
    if node.proven or slot == NO_SLOT:
        return True
    edge = graph.edges[node.first + slot]
    estimate = payoff(graph, node, edge.child) if edge.visits else own_payoff(graph, number)
    return payoff(graph, node, graph.edges[node.first + proof].child) > estimate


@kernel
def share_among_equals(graph: Graph, node: Node, proof: int) -> None:
    best = payoff(graph, node, graph.edges[node.first + proof].child)
    for slot in range(node.width):
        child = graph.edges[node.first + slot].child
        graph.policy[slot] = graph.nodes[child].proven > 0 and payoff(graph, node, child) == best


@entry
def choose(graph: Graph, root: int, number: int, policy: NDArray[np.float64]) -> int:
    """The best slot of a node at or below a root. Write the policy there, by action."""
    node, top = graph.nodes[number], graph.roots[root]
    slot, proof = most_visited(graph, node), best_proof(graph, node)
    if top.considered and top.node == number:
        last = gumbel.survivor(graph, root)
        slot = slot if graph.nodes[graph.edges[node.first + last].child].proven else last
        gumbel.write_policy(graph, number)
    if node.mover == CHANCE:
        for slot in range(node.width - 1, -1, -1):  # which ends at the likeliest
            graph.policy[slot] = graph.edges[node.first + slot].prior
    elif proof != NO_SLOT and is_better(graph, number, proof, slot):
        slot = proof
        share_among_equals(graph, node, proof)
    total = 0.0
    for i in range(node.width):
        total += graph.policy[i]
    for i in range(node.width):
        share = graph.policy[i] / total if total else 1 / node.width
        policy[graph.edges[node.first + i].action] = share
    return as_int(max(slot, 0))
