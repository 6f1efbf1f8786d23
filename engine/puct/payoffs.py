"""A node's payoffs as its mover sees them, and the scale on which the selection rule takes them.

The rule wants values from -1 to 1. A problem with other bounds, or with none, sends values in its
own units. They are scaled by the lowest and the highest seen so far, as in MuZero.
"""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel
from optimistree.engine.puct.graph import Graph, Node


@kernel
def sign_of(graph: Graph, node: Node) -> float:
    """Of two players, the second wants the first one's payoff low."""
    return -1.0 if node.mover == 1 and graph.state[0].players <= 2 else 1.0


@kernel
def payoff(graph: Graph, node: Node, number: int) -> float:
    """The mean at the node with this number, for the mover of `node`."""
    if graph.state[0].players > 2:
        return float(graph.means[number, max(node.mover, 0)])
    return float(sign_of(graph, node) * graph.nodes[number].utility)


@kernel
def own_payoff(graph: Graph, number: int) -> float:
    """By a node's own evaluation, for its mover."""
    node = graph.nodes[number]
    if graph.state[0].players > 2:
        return float(graph.own[number, max(node.mover, 0)])
    return float(sign_of(graph, node) * node.own_utility)


@kernel
def bounds_for(graph: Graph, node: Node) -> tuple[float, float]:
    low, high = graph.state[0].bounds[0], graph.state[0].bounds[1]
    return (low, high) if sign_of(graph, node) > 0 else (-high, -low)


@kernel
def scaled(graph: Graph, node: Node, value: float) -> float:
    state = graph.state[0]
    return float((value - sign_of(graph, node) * state.middle) * state.factor)


@kernel
def worth(graph: Graph, node: Node, number: int) -> float:
    return scaled(graph, node, payoff(graph, node, number))


@kernel
def own_worth(graph: Graph, number: int) -> float:
    return scaled(graph, graph.nodes[number], own_payoff(graph, number))


@kernel
def observe(graph: Graph, values: NDArray[np.float64]) -> None:
    """Widen the scale to take in an evaluation."""
    state = graph.state[0]
    for value in values[: state.players if state.players > 2 else 1]:
        if not state.low <= value <= state.high and state.bounds[0] <= value <= state.bounds[1]:
            state.low, state.high = min(state.low, value), max(state.high, value)
            width, state.middle = state.high - state.low, state.low / 2 + state.high / 2
            state.factor = 2 / width if width > 1e-300 else 0.0
