"""Named parameters, and the promise that no point is paid for twice."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optimistree.engine import InlinePool, Log, maximize, minimize
from optimistree.workers import Costs, SimulatedPool, ThreadPool

SPACE = {
    "rate": Log(1e-6, 1),
    "layers": range(1, 9),
    "activation": ["relu", "tanh", None],
    "dropout": (0, 0.5),
    "width": Log(1, 1024, integer=True),
}
POOLS = {
    "none": lambda: InlinePool(),
    "batches": lambda: InlinePool(8),
    "threads": lambda: ThreadPool(4),
    "slow": lambda: SimulatedPool(32, threads=4, costs=Costs(rollout=1, stragglers=0.3), seed=1),
}


def loss(x):
    wrong = abs(x["layers"] - 6) / 8 + (x["activation"] != "tanh") + abs(x["dropout"] - 0.1)
    return wrong + abs(math.log10(x["rate"] / 3e-5)) / 6 + abs(math.log2(x["width"] / 8)) / 10


@pytest.mark.parametrize("pool", POOLS)
def test_every_kind_is_found_with_no_point_evaluated_twice(pool):
    calls = []
    with POOLS[pool]() as workers:
        best = minimize(lambda x: calls.append(x) or loss(x), SPACE, budget=600, pool=workers)
    assert len({tuple(x.values()) for x in calls}) == len(calls) == best.nfev == 600
    assert (best.x["layers"], best.x["activation"], best.x["width"]) == (6, "tanh", 8)
    assert best.x["rate"] == pytest.approx(3e-5, rel=0.2)
    assert best.fun == loss(best.x) == min(map(loss, calls))
    assert {(type(x["layers"]), type(x["width"]), type(x["rate"])) for x in calls} == {
        (int, int, float)
    }


def axes():
    low, count = st.integers(1, 50), st.integers(1, 6)
    return st.one_of(
        st.builds(lambda a, n, step: (r := range(a, a + n * step, step), r), low, count, count),
        st.builds(lambda a, n: (Log(a, a + n - 1, integer=True), range(a, a + n)), low, count),
        st.builds(lambda n: (list("abcdef"[:n]), "abcdef"[:n]), count),
        st.just(({64, 16}, [16, 64])),
        st.just(((2.5, 2.5), [2.5])),
    )


@settings(max_examples=40, deadline=None)
@given(
    kinds=st.lists(axes(), min_size=1, max_size=3),
    options=st.sampled_from(
        [{}, {"arity": 2}, {"method": "grid"}, {"method": "doo", "smoothness": 1}]
    ),
    pool=st.sampled_from(["none", "batches", "slow"]),
)
def test_any_finite_space_is_used_up_and_ends_the_search(kinds, options, pool):
    calls, space = [], {f"p{i}": kind for i, (kind, _) in enumerate(kinds)}

    def function(x):
        calls.append(tuple(x.values()))
        return math.sin(len(calls))

    result = maximize(function, space, pool=POOLS[pool](), **options)
    assert sorted(calls) == sorted(itertools.product(*(values for _, values in kinds)))
    assert (result.nfev, result.message) == (len(calls), "no cell is left to evaluate")


@pytest.mark.parametrize("method", ["soo", "direct", "grid", "stosoo"])
def test_real_parameters_are_a_box_of_their_logarithms(method):
    def bowl(a, b):
        return -((a + 3.3) ** 2) - (b - 0.2) ** 2

    options = {"method": method, "budget": 60}
    plain = maximize(lambda x: bowl(*x), [(-5, 0), (0, 1)], **options)
    space = {"a": Log(1e-5, 1), "b": (0, 1)}
    named = maximize(lambda x: bowl(math.log10(x["a"]), x["b"]), space, **options)
    assert np.allclose([(math.log10(x["a"]), x["b"]) for x in named.points], plain.points)


def test_a_noisy_function_of_a_few_points_has_each_sampled_many_times():
    luck = np.random.default_rng(0)
    found = [
        maximize(
            lambda x: (x["arm"] == "c") / 2 + luck.normal(0, 0.5),
            {"arm": list("abcd")},
            method="stosoo",
            budget=200,
        ).x["arm"]
        for _ in range(10)
    ]
    assert found == ["c"] * 10


def test_a_vectorised_function_gets_a_list_and_the_same_search():
    together = minimize(lambda points: list(map(loss, points)), SPACE, vectorized=True, budget=99)
    assert together.points == minimize(loss, SPACE, budget=99).points


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ([0, 0.5], r"write \(0, 0.5\) for any number between them, or \{0, 0.5\} for those two"),
        ((1, 0), "the low one first"),
        (Log(0, 1), "must start above 0"),
        (Log(1.5, 8, integer=True), "whole numbers"),
        (range(3, 3), "a range, or a list of choices"),
        ("relu", "a range, or a list of choices"),
        (4, "a range, or a list of choices"),
    ],
)
def test_a_mistake_names_its_parameter(kind, message):
    with pytest.raises(ValueError, match=f"the parameter 'p' is .*{message}"):
        maximize(len, {"p": kind})
