"""A network's weights, laid out as the CPU kernels read them."""

from typing import NamedTuple

import numpy as np

from optimistree.engine.networks import winograd
from optimistree.engine.networks.layers import PLANES, Activation, Convolution, Floats, Graph, Layer
from optimistree.engine.networks.products import as_panels
from optimistree.engine.networks.steps import PRODUCT, SCATTER, WINOGRAD
from optimistree.engine.networks.vectors import aligned_zeros, padded

_NEGLIGIBLE = 1e-18  # dead channels have such weights, and products that underflow are slow


class Weights(NamedTuple):
    numbers: Floats  # in the order of their use, so that fetching runs on into the next layer
    starts: list[int]  # for each layer
    tile: int


def method_for(layer: Convolution) -> int:
    """The kind of step that computes it."""
    if len(layer.weights) == 1:
        return PRODUCT
    return WINOGRAD if len(layer.weights) == 3 and layer.source != PLANES else SCATTER


def prepare(graph: Graph, tile: int) -> Weights:
    parts = [_laid_out(layer, tile) for layer in graph.layers]
    starts = np.cumsum([0, *(part.size for part in parts)]).tolist()
    numbers = aligned_zeros(starts.pop())
    for start in reversed(starts):
        part = parts.pop()  # which frees it, as a large network has gigabytes of them
        np.copyto(numbers[start : start + part.size].reshape(part.shape), part)
    return Weights(numbers, starts, tile)


def _laid_out(layer: Layer, tile: int) -> Floats:
    if isinstance(layer, Activation):
        return _padded(np.array([layer.scale, layer.bias]))
    if not isinstance(layer, Convolution):
        return np.zeros(0, np.float32)
    filters, method = _padded(layer.weights), method_for(layer)
    if method == SCATTER:
        return filters[::-1, ::-1].transpose(2, 0, 1, 3)
    return as_panels(winograd.transformed(filters, tile) if method == WINOGRAD else filters)


def _padded(weights: Floats) -> Floats:
    *others, channels = weights.shape
    wider = np.zeros((*others, padded(channels)), np.float32)
    np.copyto(wider[..., :channels], weights, where=abs(weights) > _NEGLIGIBLE)
    return wider
