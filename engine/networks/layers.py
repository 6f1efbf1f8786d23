"""A network as a list of layers. Each reads earlier layers, which it names by their index.

A layer's value is an array of [position, point, channel]. The points are those of a square board,
row by row, or there is a single one that stands for the whole position.
"""

import enum
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
PLANES, FEATURES = 0, 1  # the inputs come first: numbers for each point, and for the position


class Function(enum.IntEnum):
    IDENTITY = 0
    RELU = 1
    MISH = 2  # x tanh(ln(1 + e^x))
    SILU = 3  # x / (1 + e^-x)


class Input(NamedTuple):
    channels: int
    per_point: bool


class Convolution(NamedTuple):
    """With zeros beyond the edge. At one point wide it is a product with a matrix."""

    source: int
    weights: Floats  # [y, x, in, out]
    plus: int | None = None  # a layer to add: a residual, or a bias for the whole position


class Activation(NamedTuple):
    """`function(x * scale + bias)` of the layer just before, which is no input or activation."""

    scale: Floats
    bias: Floats
    function: Function
    times: int | None = None  # a layer to multiply by, as a gate


class Normalisation(NamedTuple):
    """Divide by the root mean square of a point's channels, or of the whole position's."""

    source: int
    epsilon: float
    whole: bool


class Pooling(NamedTuple):
    """For each channel: the mean, the mean times s, and the maximum or the mean times s² − 0.1.

    s is (board size − 14) / 10, which lets one network serve all sizes (Wu 2019).
    """

    source: int
    maximum: bool

    @staticmethod
    def factors(size: int) -> tuple[float, float]:
        s = (size - 14) / 10
        return s, s * s - 0.1


class Attention(NamedTuple):
    """Scaled dot-product attention among all points. Neighbouring heads may share keys and values.

    First each pair of channels of a query or key is rotated by an angle that is linear in x and y.
    """

    queries: int
    keys: int
    values: int
    heads: int
    shared_heads: int  # of keys and values
    frequencies: Floats | None  # [shared head, pair, (x, y)]

    def rotations(self, size: int, depth: int) -> Floats:
        """[(cos, sin), shared head, point, channel]: channel c becomes c cos + its partner sin."""
        angles = np.zeros((self.shared_heads, size * size, depth))
        if self.frequencies is not None:
            y, x = np.divmod(np.arange(size * size), size)
            angles[..., 1::2] = np.einsum("hca,ap->hpc", self.frequencies, [x, y])
            angles[..., 0::2] = -angles[..., 1::2]
        return np.array([np.cos(angles), np.sin(angles)], np.float32)


Layer = Input | Convolution | Activation | Normalisation | Pooling | Attention


def sources_of(layer: Layer) -> list[int]:
    """The layers that it names."""
    fields = "source", "plus", "times", "queries", "keys", "values"
    return [index for name in fields if (index := getattr(layer, name, None)) is not None]


class Shape(NamedTuple):
    channels: int
    per_point: bool


@dataclass
class Graph:
    layers: list[Layer]
    shapes: list[Shape]
    outputs: list[int]

    @classmethod
    def of_inputs(cls, planes: int, features: int) -> "Graph":
        shapes = [Shape(planes, True), Shape(features, False)]
        return cls([Input(*shape) for shape in shapes], shapes, [])

    def add(self, layer: Layer) -> int:
        """Append a layer, and return its index. ValueError if it does not fit what it reads."""
        self.shapes.append(self._shape_of(layer))
        self.layers.append(layer)
        return len(self.layers) - 1

    def _shape_of(self, layer: Layer) -> Shape:
        match layer:
            case Convolution(source, weights, plus):
                self.expect(source, weights.shape[2])
                self.expect(plus, weights.shape[3])
                return Shape(weights.shape[3], self.shapes[source].per_point)
            case Activation(scale, _, _, times):
                self.expect(-1, len(scale))
                self.expect(times, len(scale))
                return self.shapes[-1]
            case Normalisation(source):
                return self.shapes[source]
            case Pooling(source):
                return Shape(3 * self.shapes[source].channels, False)
            case Attention(_, _, values, heads, shared_heads):
                return Shape(self.shapes[values].channels // shared_heads * heads, True)
        return Shape(*layer)

    def expect(self, index: int | None, channels: int) -> None:
        if index is not None and (found := self.shapes[index].channels) != channels:
            raise ValueError(f"a layer of {channels} channels meets one of {found}")
