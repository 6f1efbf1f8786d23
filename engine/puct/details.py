"""Averaging the evaluations' details, which are too many to back up at each visit."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.puct.graph import Graph

MOST_NODES = 256  # that are looked at


def mean_details(graph: Graph, top: int) -> NDArray[np.float64]:
    """By the weights of `averages.py`. A node with a small share stands for all below it."""
    total, waiting = np.zeros(graph.details.shape[1]), [(top, 1.0)]
    for looked, (number, share) in enumerate(waiting):
        node = graph.nodes[number]
        if share > 1 / MOST_NODES and looked < MOST_NODES:
            edges = graph.edges[node["first"] : node["first"] + node["tried"]]
            edges = edges[edges["visits"] > 0]
            shares = share * edges["weight"] / node["weight"]
            waiting += zip(edges["child"].tolist(), shares.tolist(), strict=True)
            share *= float(node["own_weight"] / node["weight"])
        total += share * graph.details[number]
    return total
