"""The CPU kernels against ONNX Runtime, which shares no arithmetic with them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from optimistree.engine.networks import target
from optimistree.engine.networks.cpu_runner import CpuRunner
from optimistree.engine.networks.layers import (
    FEATURES,
    PLANES,
    Activation,
    Attention,
    Convolution,
    Function,
    Graph,
    Normalisation,
    Pooling,
)
from optimistree.engine.networks.onnx_runner import OnnxRunner
from optimistree.engine.networks.weights import prepare
from optimistree.engine.networks.winograd import TILES, tile_for


def every_layer(seed):
    """Of random widths. Values that are not outputs share their buffers."""
    random, graph = np.random.default_rng(seed), Graph.of_inputs(5, 3)

    def numbers(*shape):
        return random.normal(size=shape).astype(np.float32)

    def convolve(source, span, channels, plus=None):
        depth = graph.shapes[source].channels
        weights = numbers(span, span, depth, channels) / (span * depth**0.5)
        return graph.add(Convolution(source, weights, plus))

    def activate(function, times=None):
        channels = graph.shapes[-1].channels
        return graph.add(Activation(numbers(channels), numbers(channels), function, times))

    width, inner, pairs, value_depth = random.integers(1, (50, 50, 10, 20)).tolist()
    trunk = convolve(PLANES, 5, width, plus=convolve(FEATURES, 1, width))
    source = activate(Function.RELU)
    bias = convolve(graph.add(Pooling(source, maximum=True)), 1, inner)
    convolve(source, 3, inner, plus=bias)
    trunk = convolve(activate(Function.MISH), 3, width, plus=trunk)
    for depth, frequencies in (2 * pairs, numbers(2, pairs, 2)), (pairs, None):
        source = graph.add(Normalisation(trunk, 0.01, whole=frequencies is None))
        parts = [convolve(source, 1, n) for n in (4 * depth, 2 * depth, 2 * value_depth)]
        trunk = convolve(graph.add(Attention(*parts, 4, 2, frequencies)), 1, width, plus=trunk)
    gate = convolve(trunk, 1, inner)
    last = convolve(trunk, 7, inner)
    gated = activate(Function.SILU, times=gate)
    graph.outputs = [trunk, last, gated, graph.add(Pooling(gated, maximum=False))]
    return graph


def inputs(count, size, seed=0):
    random = np.random.default_rng(seed)
    planes = random.integers(-1, 2, (count, size, size, 5)) * random.random((count, size, size, 5))
    return planes.astype(np.float32), random.random((count, 3), np.float32)


def check(size):
    graph = every_layer(seed=size)
    given = inputs(11 if size < 14 else 2, size)
    expected = OnnxRunner(graph, size, "onnx-cpu").run(*given)
    for tile in TILES:
        runner = CpuRunner(graph, prepare(graph, tile), size)
        for count in 1, None, 2:
            outputs = runner.run(*(each[:count] for each in given))
            for ours, theirs in zip(outputs, expected, strict=True):
                np.testing.assert_allclose(ours, theirs[:count], atol=1e-4 * abs(theirs).max())


@pytest.mark.parametrize("size", range(2, 20))
def test_every_layer_agrees_with_onnx_runtime(size):
    check(size)


@pytest.mark.parametrize("block", ["AVX512", "NEON"])
@pytest.mark.slow
def test_the_shapes_for_other_processors_agree_too(block):
    """LLVM makes vectors of any width from those that this processor has."""
    program = (
        "import runpy; from optimistree.engine.networks import target;"
        f"target.BLOCK = target.{block};"
        f"check = runpy.run_path({__file__!r})['check']; check(4); check(9); check(19)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("triple", "features", "block"),
    [
        ("x86_64-unknown-linux-gnu", "+avx,+avx2,+avx512f", target.AVX512),
        ("x86_64-pc-windows-msvc", "+avx,+avx2,-avx512f", target.AVX2),
        ("x86_64-unknown-linux-gnu", "", target.SSE),
        ("arm64-apple-darwin24", "", target.NEON),
        ("aarch64-unknown-linux-gnu", "+neon", target.NEON),
    ],
)
def test_the_block_suits_the_processor(triple, features, block):
    assert target.block_for(triple, features) == block


def test_tiles_fit_the_usual_boards():
    assert [tile_for(size, batch=1) for size in (9, 13, 19)] == [3, 5, 5]
    assert tile_for(9, batch=4) == 5


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (Function.MISH, lambda x: x * np.tanh(np.logaddexp(0, x))),
        (Function.SILU, lambda x: x * np.exp(-np.logaddexp(0, -x))),
    ],
)
def test_activations_are_accurate_at_any_size(function, formula):
    graph, ones = Graph.of_inputs(1, 1), np.ones(1, np.float32)
    graph.add(Convolution(FEATURES, ones.reshape(1, 1, 1, 1)))
    graph.outputs = [graph.add(Activation(ones, 0 * ones, function))]
    x = np.array([-1e6, *np.linspace(-100, 100, 2001), 1e6], np.float32)[:, None]
    [y] = CpuRunner(graph, prepare(graph, 3), 2).run(np.zeros((len(x), 2, 2, 1)), x)
    np.testing.assert_allclose(y, formula(x.astype(float)), rtol=2e-6, atol=1e-15)


def test_a_result_depends_on_neither_its_batch_nor_other_threads():
    graph, (planes, features) = every_layer(0), inputs(9, 9)
    weights = prepare(graph, 5)
    together = CpuRunner(graph, weights, 9).run(planes, features)[0]

    def one_by_one(_):
        runner = CpuRunner(graph, weights, 9)
        return [runner.run(planes[[i]], features[[i]])[0][0].copy() for i in range(9)]

    with ThreadPoolExecutor(2) as threads:
        for alone in threads.map(one_by_one, range(4)):
            np.testing.assert_array_equal(alone, together)


def test_inputs_of_another_shape_are_refused():
    graph, (planes, features) = every_layer(0), inputs(2, 5)
    runner = CpuRunner(graph, prepare(graph, 3), 5)
    for wrong in (planes[:, :4], features), (planes, features[:1]), (planes, features[:, :2]):
        with pytest.raises(ValueError, match="Inputs of"):
            runner.run(*wrong)
