"""Copying a graph into larger arrays, or without the nodes that the root has left behind."""

from typing import Any

import numpy as np

from optimistree.engine.kernels.jit import entry
from optimistree.engine.puct.graph import NO_NODE, Graph, add_error, new_graph, node_for
from optimistree.engine.puct.jobs import Shape


def enlarged(old: Graph, nodes: int, edges: int) -> Graph:
    """Nodes and edges keep their numbers, so jobs may be in flight."""
    new, state = _empty_like(old, nodes, edges), old.state[0]
    _fill(new, old, slice(state["nodes"]), slice(state["edges"]))
    return new


def refreshed_part(old: Graph) -> Graph:
    """The root, and the nodes that the last `refresh` reached. No job may be in flight."""
    state = old.state[0]
    nodes = old.nodes[: state["nodes"]]
    kept = (nodes["refreshed"] == state["centring"]) & (nodes["visits"] > 0)
    kept[[NO_NODE, state["root"]]] = True
    numbers, widths = (np.cumsum(kept) - 1) * kept, nodes["width"][kept]
    firsts = np.cumsum(widths) - widths
    edges = np.repeat(nodes["first"][kept] - firsts, widths) + np.arange(widths.sum())
    new = _empty_like(old, len(old.nodes), len(old.edges))
    _fill(new, old, np.flatnonzero(kept), edges)
    new.nodes["first"][: len(firsts)] = firsts
    moved = new.edges[: len(edges)]
    moved["child"] = numbers[moved["child"]]
    moved["visits"] *= moved["child"] != NO_NODE
    new.state["root"] = numbers[state["root"]]
    return new


def _empty_like(graph: Graph, nodes: int, edges: int) -> Graph:
    return new_graph(Shape(graph.own.shape[1], graph.details.shape[1]), nodes, edges)


def _fill(new: Graph, old: Graph, nodes: Any, edges: Any) -> None:
    """Copy the nodes and the edges that these indices pick."""
    new.state[:] = old.state
    for name in ("own", "means", "details"):
        rows = getattr(old, name)[nodes]
        getattr(new, name)[: len(rows)] = rows
    for name, picked in (("nodes", nodes), ("edges", edges)):
        # As plain bytes, because NumPy copies a record field by field.
        plain = f"V{getattr(old, name).itemsize}"
        rows = getattr(old, name).view(plain)[picked]
        getattr(new, name).view(plain)[: len(rows)], new.state[name] = rows, len(rows)
    _index(new)


@entry
def _index(graph: Graph) -> None:
    """Fill the table of keys and the patterns' errors."""
    count, graph.state[0].nodes = graph.state[0].nodes, NO_NODE + 1
    for node in graph.nodes[NO_NODE + 1 : count]:
        node_for(graph, node.key)
        add_error(graph, node, node.error, node.error_weight)
