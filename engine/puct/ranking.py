"""Which of a node's actions is best: the one with the highest lower bound on its utility."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.puct.graph import Graph
from optimistree.engine.puct.settings import Settings

LEAST_SHARE = 0.15  # of the most weight, for a lower bound to be trusted
WIDEST_SPREAD = 1.4  # of utilities

Floats = NDArray[np.float64]


def rank(graph: Graph, settings: Settings, number: int) -> tuple[NDArray[np.intp], Floats]:
    """A node's slots, best first, and the standard error of each slot's utility.

    After the best, they go by weight and then by prior.
    """
    node = graph.nodes[number]
    edges = graph.edges[node["first"] : node["first"] + node["width"]]
    children, visits = graph.nodes[edges["child"]], edges["visits"]
    share = visits / np.maximum(children["visits"], 1)
    weight = children["weight"] * share
    # A first evaluation may be a fluke, and so counts for less than a high prior.
    order = np.argsort(
        -weight * (1 - 1 / np.maximum(visits, 1)) - 2 * edges["prior"], kind="stable"
    )
    samples = weight**2 / np.maximum(children["weight_square"] * share, 1e-30)
    variance = np.maximum(children["utility_square"] - children["utility"] ** 2, 0)
    # A few evaluations that agree by chance must not look certain.
    errors = np.sqrt((variance + WIDEST_SPREAD**2 / (1 + samples**3)) / np.maximum(samples, 1e-9))
    utility = children["utility"] * (-1 if node["mover"] == 1 else 1)
    trusted = (visits > 1) & (weight >= LEAST_SHARE * weight[order[0]])
    if trusted.any():
        best = np.where(trusted, utility - settings.standard_errors * errors, -np.inf).argmax()
        order = np.concatenate([[best], order[order != best]])
    return order, errors
