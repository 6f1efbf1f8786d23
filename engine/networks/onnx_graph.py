"""A list of layers as an ONNX model, whose values are [position, channel, y, x]."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from optimistree.engine.networks.layers import (
    Activation,
    Attention,
    Convolution,
    Function,
    Graph,
    Input,
    Layer,
    Normalisation,
    Pooling,
)

INPUTS = "planes", "features"
_OPERATORS, _FORMAT = 18, 8  # ONNX's versions, the first with Mish


def serialised(graph: Graph, size: int) -> bytes:
    """It takes [position, y, x, channel] and [position, channel], and gives flat rows."""
    writer = _Writer(graph, size)
    for layer in graph.layers:
        writer.values.append(writer.layer(layer))
    last = (writer.node("Transpose", writer.values[i], perm=[0, 2, 3, 1]) for i in graph.outputs)
    outputs = [_declared(writer.node("Flatten", value), None) for value in last]
    planes, features = (shape.channels for shape in graph.shapes[:2])
    inputs = map(_declared, INPUTS, (["batch", size, size, planes], ["batch", features]))
    whole = helper.make_graph(writer.nodes, "network", list(inputs), outputs, writer.constants)
    operators = [helper.make_opsetid("", _OPERATORS)]
    model = helper.make_model(whole, opset_imports=operators, ir_version=_FORMAT)
    return bytes(model.SerializeToString())


def _declared(name: str, shape: Any) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


class _Writer:
    """Its methods add nodes, and return the name of their result."""

    def __init__(self, graph: Graph, size: int) -> None:
        self.graph, self.size = graph, size
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.values: list[str] = []  # of each layer so far

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        """A list is of axes, sizes or indices, and all else is weights."""
        array = np.asarray(value, np.int64 if isinstance(value, list) else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def layer(self, layer: Layer) -> str:
        node, values = self.node, self.values
        match layer:
            case Input(per_point=True):
                return node("Transpose", INPUTS[0], perm=[0, 3, 1, 2])
            case Input():
                return node("Unsqueeze", INPUTS[1], [2, 3])
            case Convolution(source, weights, plus):
                pads = [len(weights) // 2] * 4
                x = node("Conv", values[source], weights.transpose(3, 2, 0, 1), pads=pads)
                return x if plus is None else node("Add", x, values[plus])
            case Activation(scale, bias, function, times):
                x = node("Add", node("Mul", values[-1], scale[:, None, None]), bias[:, None, None])
                x = self.function(x, function)
                return x if times is None else node("Mul", x, values[times])
            case Normalisation(source, epsilon, whole):
                x = values[source]
                square = node("ReduceMean", node("Mul", x, x), [1, 2, 3] if whole else [1])
                return node("Div", x, node("Sqrt", node("Add", square, epsilon)))
            case Pooling(source, maximum):
                mean = node("GlobalAveragePool", values[source])
                linear, quadratic = layer.factors(self.size)
                last = ("GlobalMaxPool", values[source]) if maximum else ("Mul", mean, quadratic)
                return node("Concat", mean, node("Mul", mean, linear), node(*last), axis=1)
            case Attention():
                return self.attention(layer)

    def function(self, x: str, function: Function) -> str:
        if function == Function.SILU:
            return self.node("Mul", x, self.node("Sigmoid", x))
        return self.node(function.name.title(), x)

    def attention(self, layer: Attention) -> str:
        """In [position, shared head, head among those that share it, channel, point]."""
        node, size, shared = self.node, self.size, layer.shared_heads
        depth = self.graph.shapes[layer.keys].channels // shared
        queries, keys, values = (
            node("Reshape", self.values[source], [0, shared, sharing, -1, size * size])
            for source, sharing in zip(layer[:3], (layer.heads // shared, 1, 1), strict=True)
        )
        if layer.frequencies is not None:
            cos, sin = map(self.constant, layer.rotations(size, depth).mT[:, :, None])
            queries, keys = (self.rotated(each, cos, sin, depth) for each in (queries, keys))
        queries = node("Transpose", node("Mul", queries, depth**-0.5), perm=[0, 1, 2, 4, 3])
        shares = node("Softmax", node("MatMul", queries, keys), axis=-1)
        mixed = node("MatMul", values, node("Transpose", shares, perm=[0, 1, 2, 4, 3]))
        return node("Reshape", mixed, [0, -1, size, size])

    def rotated(self, x: str, cos: str, sin: str, depth: int) -> str:
        partners = self.node("Gather", x, [channel ^ 1 for channel in range(depth)], axis=3)
        return self.node("Add", self.node("Mul", x, cos), self.node("Mul", partners, sin))
