"""Running a network on the CPU: its layers become a table of steps for one compiled call."""

import collections
from typing import Any

import numpy as np

from optimistree.engine.kernels.jit import bind
from optimistree.engine.networks import attention, winograd
from optimistree.engine.networks.interpreter import PRODUCT_ROWS, run_steps
from optimistree.engine.networks.layers import (
    Activation,
    Attention,
    Convolution,
    Floats,
    Graph,
    Input,
    Layer,
    Normalisation,
    Pooling,
    sources_of,
)
from optimistree.engine.networks.steps import (
    ATTEND,
    NORMALISE,
    POOL,
    READ,
    STEP,
    WINOGRAD,
    WRITE,
    Step,
)
from optimistree.engine.networks.vectors import address_of, aligned_zeros, padded
from optimistree.engine.networks.weights import Weights, method_for


def positions_at_once(size: int) -> int:
    """More would share the cost of fetching weights no better, and would overflow the cache."""
    return min(8, max(1, 361 // size**2))


class CpuRunner:
    """It owns its scratch space, so each thread needs its own. They can share the weights."""

    def __init__(self, graph: Graph, weights: Weights, size: int) -> None:
        most = positions_at_once(size)
        self._plan = plan = _Plan(graph, weights, size, most)  # it holds what the steps point to
        self._steps = np.array(plan.steps, STEP)
        self._shapes = (size, size, graph.shapes[0].channels), (graph.shapes[1].channels,)
        self._outputs: list[Floats] = []
        self._make_room(most)
        scratch = plan.keep(aligned_zeros(max(_scratch_for(step, most) for step in self._steps)))
        zeros = plan.keep(aligned_zeros(size * int(self._steps["stride"].max())))
        examples = tuple(np.zeros((1, *shape), np.float32) for shape in self._shapes)
        self._run = bind(run_steps, self._steps, most, scratch, zeros, then=examples)

    def run(self, planes: Floats, features: Floats) -> list[Floats]:
        """Each output has a row for each position, and is valid until the next run."""
        count = len(planes)
        if (planes.shape[1:], features.shape[1:]) != self._shapes or len(features) != count:
            raise ValueError(f"Inputs of {planes.shape} and {features.shape}, not {self._shapes}")
        if count > len(self._outputs[0]):
            self._make_room(count)
        planes = np.ascontiguousarray(planes, np.float32)
        self._run(planes, np.ascontiguousarray(features, np.float32))
        return [output[:count] for output in self._outputs]

    def _make_room(self, count: int) -> None:
        writes = self._steps[self._steps["kind"] == WRITE]
        self._outputs = [aligned_zeros(count, int(w["points"] * w["width"])) for w in writes]
        self._steps["raw"][-len(writes) :] = list(map(address_of, self._outputs))


def _scratch_for(step: Step, batch: int) -> int:
    if step["kind"] == WINOGRAD:
        return winograd.scratch_for(step, batch)
    if step["kind"] == ATTEND:
        return attention.scratch_for(step)
    return int(max(PRODUCT_ROWS, step["points"]) * step["width"])


class _Plan:
    """The steps, with a buffer for each value that is read later.

    A step may write over the values that it is the last to read, since every kernel has read a row
    before it finishes that row. So a residual is updated in place, and few buffers fill the cache.
    """

    def __init__(self, graph: Graph, weights: Weights, size: int, batch: int) -> None:
        self._graph, self._weights, self._size, self._batch = graph, weights, size, batch
        self._arrays: list[Floats] = []
        self._buffers: dict[int | None, int] = {None: 0}
        self._free: dict[tuple[int, int], list[int]] = collections.defaultdict(list)
        self._readers = collections.Counter(graph.outputs)
        self._readers.update(source for layer in graph.layers for source in sources_of(layer))
        starts = (i for i, layer in enumerate(graph.layers) if not isinstance(layer, Activation))
        self.steps = [*map(self._compute, starts), *map(self._write, graph.outputs)]

    def keep(self, array: Floats) -> int:
        self._arrays.append(array)
        return address_of(array)

    def _compute(self, index: int) -> tuple[Any, ...]:
        layer, *following = self._graph.layers[index : index + 2]
        points, width = self._extent(index)
        fields = {"points": points, "width": width, "weights": self._weights_of(index)}
        fields |= self._describe(layer)
        self._release(layer)
        if self._readers[index] or isinstance(layer, Input):
            fields["raw"] = self._allocate(index)
        if following and isinstance(activation := following[0], Activation):
            fields["scale"], fields["function"] = self._weights_of(index + 1), activation.function
            fields["times"] = self._buffers[activation.times]
            self._release(activation)
            fields["activated"] = self._allocate(index + 1)
        return self._step(fields)

    def _write(self, index: int) -> tuple[Any, ...]:
        fields = self._reading(index) | {"kind": WRITE, "points": self._extent(index)[0]}
        return self._step(fields | {"width": fields["depth"]})

    def _step(self, fields: dict[str, Any]) -> tuple[Any, ...]:
        fields["size"] = self._size
        return tuple(fields.get(name, 0) for name in STEP.names or ())

    def _describe(self, layer: Layer) -> dict[str, Any]:
        """The fields that depend on the kind of layer."""
        match layer:
            case Input(channels):
                return {"kind": READ, "depth": channels, "stride": channels}
            case Convolution(source, filters, plus):
                kind = method_for(layer)
                return self._reading(source) | {
                    "kind": kind,
                    "span": self._weights.tile if kind == WINOGRAD else len(filters),
                    "plus": self._buffers[plus],
                    "plus_per_point": plus is not None and self._graph.shapes[plus].per_point,
                }
            case Normalisation(source, epsilon, whole):
                fields = {"kind": NORMALISE, "epsilon": epsilon, "whole": whole}
                return self._reading(source) | fields
            case Pooling(source, maximum):
                linear, quadratic = layer.factors(self._size)
                fields = {"kind": POOL, "whole": maximum, "linear": linear, "quadratic": quadratic}
                return self._reading(source) | fields
        assert isinstance(layer, Attention)
        keys, values = self._reading(layer.keys), self._reading(layer.values)
        depth = keys["depth"] // layer.shared_heads
        rotations = aligned_zeros(2, layer.shared_heads, self._size**2, depth)
        rotations[:] = layer.rotations(self._size, depth)
        return self._reading(layer.queries) | {
            "kind": ATTEND,
            "weights": self.keep(rotations),
            "keys": keys["source"],
            "key_stride": keys["stride"],
            "values": values["source"],
            "value_stride": values["stride"],
            "heads": layer.heads,
            "shared_heads": layer.shared_heads,
            "head_depth": depth,
            "value_depth": values["depth"] // layer.shared_heads,
        }

    def _reading(self, index: int) -> dict[str, Any]:
        channels = self._graph.shapes[index].channels
        return {"source": self._buffers[index], "depth": channels, "stride": padded(channels)}

    def _weights_of(self, index: int) -> int:
        return address_of(self._weights.numbers) + self._weights.starts[index]

    def _extent(self, index: int) -> tuple[int, int]:
        channels, per_point = self._graph.shapes[index]
        return self._size**2 if per_point else 1, padded(channels)

    def _allocate(self, index: int) -> int:
        free = self._free[extent := self._extent(index)]
        self._buffers[index] = (
            free.pop() if free else self.keep(aligned_zeros(self._batch, *extent))
        )
        return self._buffers[index]

    def _release(self, layer: Layer) -> None:
        for source in sources_of(layer):
            self._readers[source] -= 1
            if not self._readers[source]:
                self._free[self._extent(source)].append(self._buffers[source])
