"""KataGo's network files, of versions 8 to 17, read into a list of layers.

A file is a header, a trunk of residual blocks, a policy head and a value head. Each method below
reads one part, in the file's order, and returns the index of the layer that holds its result.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from optimistree.engine.networks.layers import (
    FEATURES,
    PLANES,
    Activation,
    Attention,
    Convolution,
    Floats,
    Function,
    Graph,
    Normalisation,
    Pooling,
)
from optimistree.games.go.network.tokens import Tokens, content_of

OLDEST, NEWEST = 8, 17
PLANE_COUNT, GLOBAL_COUNT = 22, 19
MOST_LAYERS = 10_000  # b28c512nbt has under 400

_FUNCTIONS = {f"ACTIVATION_{function.name}": function for function in Function}


class NetworkError(ValueError):
    """A network's file is missing, damaged, oversized or of a kind that is not supported."""


class _UnsupportedError(ValueError):
    pass


class Multipliers(NamedTuple):
    """What turns raw outputs into points and the like. Files name them from version 13."""

    td_score: float = 20.0
    score_mean: float = 20.0
    score_stdev: float = 20.0
    lead: float = 20.0
    variance_time: float = 40.0
    value_error: float = 0.25
    score_error: float = 30.0


class Header(NamedTuple):
    name: str
    version: int
    multipliers: Multipliers
    pass_alive: bool  # its inputs should find pass-alive areas as if suicide were legal


def read_network(path: Path) -> tuple[Header, Graph]:
    """The graph's outputs are policy, passing, outcome, scores and ownership."""
    tokens = None
    try:
        tokens = Tokens(content_of(path))
        header = _read_header(tokens)
        return header, _Reader(tokens, header.version).network()
    except _UnsupportedError as error:
        advice = f"Use one of KataGo's ordinary networks, of version {OLDEST} to {NEWEST}."
        raise NetworkError(f"{path} is not supported: {error}. {advice}") from error
    except (ValueError, RecursionError) as error:
        place = f"in {tokens.place}, " if tokens else ""
        problem = f"{path} is damaged, or is not a KataGo network: {place}{error}"
        raise NetworkError(f"{problem}. Download it again.") from error


def _read_header(tokens: Tokens) -> Header:
    name, version = tokens.word(), tokens.integer(0)
    if not name.isprintable():
        raise ValueError("the name is not text")
    if not OLDEST <= version <= NEWEST:
        raise _UnsupportedError(f"it is of version {version}")
    tokens.integer(PLANE_COUNT, PLANE_COUNT)
    tokens.integer(GLOBAL_COUNT, GLOBAL_COUNT)
    multipliers = Multipliers(*(tokens.positive() for _ in range(7 if version >= 13 else 0)))
    if version < 15:
        return Header(name, version, multipliers, False)
    if tokens.integer(0):
        raise _UnsupportedError("it has a metadata encoder, as those that imitate people do")
    pass_alive = tokens.flag()
    _skip_spare(tokens, 6)
    return Header(name, version, multipliers, pass_alive)


def _skip_spare(tokens: Tokens, count: int) -> None:
    if any(tokens.word() != "0" for _ in range(count)):
        raise _UnsupportedError(f"{tokens.place} sets an option that is not known here")


class _Reader:
    def __init__(self, tokens: Tokens, version: int) -> None:
        self.tokens, self.version = tokens, version
        self.graph = Graph.of_inputs(PLANE_COUNT, GLOBAL_COUNT)
        self.add = self.graph.add

    def network(self) -> Graph:
        trunk = self.trunk()
        self.graph.outputs = [*self.policy_head(trunk), *self.value_head(trunk)]
        return self.graph

    def trunk(self) -> int:
        tokens = self.tokens
        tokens.name()
        count, *_widths = (tokens.integer(0) for _ in range(6))
        ends_in_rms = self.version >= 15 and tokens.flag()
        _skip_spare(tokens, 5 if self.version >= 15 else 0)
        first = self.filters()
        trunk = self.blocks(self.add(Convolution(PLANES, first, self.product(FEATURES))), count)
        if not ends_in_rms:
            return self.norm_and_activation()
        tokens.name()
        channels = tokens.integer()
        self.add(Normalisation(trunk, tokens.positive(), whole=tokens.flag()))
        _skip_spare(tokens, 1)
        return self.add(Activation(tokens.array(channels), tokens.array(channels), self.function()))

    def blocks(self, trunk: int, count: int) -> int:
        kinds = {
            "ordinary_block": self.ordinary_block,
            "gpool_block": self.pooling_block,
            "nested_bottleneck_block": self.nested_block,
            "transformer_attention_block": self.attention_block,
            "transformer_ffn_block": self.feed_forward_block,
        }
        for _ in range(count):
            if (kind := self.tokens.word()) not in kinds:
                raise ValueError(f"{kind[:40]!a} follows, which is no known kind of block")
            if len(self.graph.layers) > MOST_LAYERS:
                raise _UnsupportedError(f"it has over {MOST_LAYERS:,} layers")
            self.tokens.name()
            trunk = kinds[kind](trunk)
        return trunk

    def ordinary_block(self, trunk: int) -> int:
        self.convolution(self.norm_and_activation())
        return self.convolution(self.norm_and_activation(), plus=trunk)

    def pooling_block(self, trunk: int) -> int:
        self.biased_by_pooling(self.norm_and_activation())
        return self.convolution(self.norm_and_activation(), plus=trunk)

    def biased_by_pooling(self, source: int) -> int:
        """Add a convolution whose bias comes from pooling another. Return the pooled layer."""
        regular = self.filters()
        self.convolution(source)
        pooled = self.add(Pooling(self.norm_and_activation(), maximum=True))
        self.add(Convolution(source, regular, plus=self.product(pooled)))
        return pooled

    def nested_block(self, trunk: int) -> int:
        count = self.tokens.integer()
        self.blocks(self.convolution(self.norm_and_activation()), count)
        return self.convolution(self.norm_and_activation(), plus=trunk)

    def attention_block(self, trunk: int) -> int:
        heads, shared, depth, value_depth = (self.tokens.integer(1, 512) for _ in range(4))
        rotates, learned = self.tokens.flag(), self.tokens.flag()
        if heads % shared or (rotates and depth % 2):
            raise ValueError("the heads or their channels do not divide evenly")
        source = self.rms_norm(trunk)
        widths = heads * depth, shared * depth, shared * value_depth
        queries, keys, values = (self.expect(self.product(source), width) for width in widths)
        last = self.matrix()
        frequencies = self.frequencies(shared, depth // 2, learned) if rotates else None
        attended = self.add(Attention(queries, keys, values, heads, shared, frequencies))
        return self.add(Convolution(attended, last, plus=trunk))

    def frequencies(self, heads: int, pairs: int, learned: bool) -> Floats:
        self.tokens.name()
        if learned:
            return self.tokens.array(*(self.tokens.integer(n, n) for n in (heads, pairs, 2)))
        fixed, half = np.zeros((heads, pairs, 2), np.float32), pairs // 2
        series = self.tokens.positive() ** (-2 * np.arange(pairs - half) / pairs)
        fixed[:, :half, 1], fixed[:, half:, 0] = series[:half], series
        return fixed

    def feed_forward_block(self, trunk: int) -> int:
        _channels, hidden = self.tokens.integer(), self.tokens.integer()
        if not self.tokens.flag():
            raise _UnsupportedError(f"{self.tokens.place} is a feed-forward block without a gate")
        source = self.rms_norm(trunk)
        first = self.matrix()
        gate = self.expect(self.product(source), hidden)
        self.add(Convolution(source, first))
        ones = np.ones(hidden, np.float32)
        return self.product(self.add(Activation(ones, 0 * ones, Function.SILU, gate)), plus=trunk)

    def policy_head(self, trunk: int) -> tuple[int, int]:
        self.tokens.name()
        channels = 1 if self.version < 12 else 2 if self.version < 16 else 4
        if self.version >= 17:
            channels = self.tokens.integer(2, 4)
            _skip_spare(self.tokens, 3)
        pooled = self.biased_by_pooling(trunk)
        policy = self.expect(self.convolution(self.norm_and_activation()), channels)
        passing = self.product(pooled)
        if self.version >= 15:
            passing = self.product(self.bias(activated=True))
        return policy, self.expect(passing, channels)

    def value_head(self, trunk: int) -> tuple[int, int, int]:
        self.tokens.name()
        _skip_spare(self.tokens, 3 if self.version >= 17 else 0)
        self.convolution(trunk)
        features = self.norm_and_activation()
        self.product(self.add(Pooling(features, maximum=False)))
        hidden = self.bias(activated=True)
        self.product(hidden)
        outcome = self.expect(self.bias(), 3)
        self.product(hidden)
        scores = self.expect(self.bias(), 4 if self.version < 9 else 6)
        return outcome, scores, self.expect(self.convolution(features), 1)

    def convolution(self, source: int, plus: int | None = None) -> int:
        return self.add(Convolution(source, self.filters(), plus))

    def filters(self) -> Floats:
        self.tokens.name()
        height, width, inputs, outputs, *dilations = (self.tokens.integer() for _ in range(6))
        if height != width or width not in (1, 3, 5, 7) or dilations != [1, 1]:
            raise _UnsupportedError(f"{self.tokens.place} is a convolution of an unusual shape")
        return self.tokens.array(height, width, inputs, outputs)

    def product(self, source: int, plus: int | None = None) -> int:
        return self.add(Convolution(source, self.matrix(), plus))

    def matrix(self) -> Floats:
        self.tokens.name()
        return self.tokens.array(1, 1, self.tokens.integer(), self.tokens.integer())

    def norm_and_activation(self) -> int:
        """A batch norm, whose statistics are fixed once training is over."""
        tokens = self.tokens
        tokens.name()
        channels, epsilon = tokens.integer(), tokens.positive()
        has_scale, has_bias = tokens.flag(), tokens.flag()
        mean, variance = tokens.array(channels), tokens.array(channels)
        if (variance + epsilon <= 0).any():
            raise ValueError("a variance is negative")
        scale = (tokens.array(channels) if has_scale else 1) / np.sqrt(variance + epsilon)
        bias = (tokens.array(channels) if has_bias else 0) - mean * scale
        return self.add(Activation(scale, bias, self.function()))

    def rms_norm(self, source: int) -> int:
        self.tokens.name()
        channels = self.tokens.integer()
        self.add(Normalisation(source, self.tokens.positive(), whole=False))
        scale = self.tokens.array(channels)
        return self.add(Activation(scale, np.zeros_like(scale), Function.IDENTITY))

    def bias(self, activated: bool = False) -> int:
        self.tokens.name()
        bias = self.tokens.array(self.tokens.integer())
        function = self.function() if activated else Function.IDENTITY
        return self.add(Activation(np.ones_like(bias), bias, function))

    def function(self) -> Function:
        self.tokens.name()
        word = self.tokens.word() if self.version >= 11 else "ACTIVATION_RELU"
        if word not in _FUNCTIONS:
            raise ValueError(f"{word[:40]!a} is no known activation")
        return _FUNCTIONS[word]

    def expect(self, layer: int, channels: int) -> int:
        self.graph.expect(layer, channels)
        return layer
