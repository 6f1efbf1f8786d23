"""What holds for every method, as users call it."""

import asyncio
import copy
import math
import os
import pickle
import random
import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import needs_ray, needs_signals
from scipy import optimize

from optimistree.engine import SOO, Attempts, InlinePool, maximize, minimize
from optimistree.engine.maximize_function import METHODS
from optimistree.workers import Costs, RayPool, SimulatedPool, ThreadPool

BOX, PEAK = [(-1, 2), (10, 11)], np.array([0.3, 10.8])
OPTIONS = {name: {} for name in METHODS} | {
    "doo": {"smoothness": (1, 2)},
    "stosoo": {"noise": 0.01},
    "hoo": {"smoothness": (1, 2), "noise": 0.01},
    "zooming": {"smoothness": (1, 2), "noise": 0.01},
}
every_method = pytest.mark.parametrize("method", METHODS)


def hill(x):
    return -((x - PEAK) ** 2).sum(axis=-1)


def climb(method, function=hill, bounds=BOX, **options):
    return maximize(
        function, bounds, method=method, **{"budget": 900, **OPTIONS[method], **options}
    )


class Bits:
    """Strings of eight bits. A cell is a prefix, whose point ends in zeros."""

    root = ""

    def split(self, prefix):
        return [prefix + bit for bit in "01"] if len(prefix) < 8 else []

    def point(self, prefix):
        return prefix.ljust(8, "0")

    def diameter(self, prefix):
        return 2.0 ** -len(prefix)


def nearness(bits):
    return -(((int(bits, 2) - 0b10110101) / 256) ** 2)


@every_method
def test_it_finds_the_top_and_minimize_mirrors_it(method):
    top = climb(method)
    bottom = minimize(lambda x: -hill(x), BOX, method=method, budget=900, **OPTIONS[method])
    assert top.x == pytest.approx(PEAK, abs=0.06)
    assert top.fun == pytest.approx(hill(top.x), abs=1e-3)
    assert top.values.tolist() == hill(top.points).tolist()
    assert (bottom.x.tolist(), bottom.fun) == (top.x.tolist(), -top.fun)


@every_method
@settings(max_examples=25)
@given(
    budget=st.integers(1, 300),
    sides=st.lists(st.tuples(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9)), min_size=1, max_size=7),
    values=st.lists(st.floats(), min_size=1, max_size=9),
)
def test_any_function_is_called_within_its_bounds_and_its_budget(method, budget, sides, values):
    low, widths = np.transpose(sides)
    calls = []

    def function(x):
        assert (low <= x).all() and (x <= low + widths).all()
        calls.append(values[len(calls) % len(values)])
        return calls[-1]

    result = climb(method, function, np.column_stack([low, low + widths]), budget=budget)
    assert result.nfev == len(calls) <= budget
    assert (len(calls) == budget) != (result.message == "no cell is left to evaluate") or (
        result.x is None
    )
    assert (result.x is None) == (not any(value > -math.inf for value in calls))
    assert result.x is None or not math.isnan(result.fun)


@every_method
def test_nan_never_wins_nor_hides_the_top(method):
    def holed(x):
        return math.nan if x[0] > 0.49 or x[0] < -0.6 else hill(x) - 100

    result = climb(method, holed)
    assert np.isnan(result.values).any()
    assert result.x == pytest.approx(PEAK, abs=0.1)


@every_method
def test_vectorized_and_ask_and_tell_are_the_same_search(method):
    optimizer = METHODS[method](BOX, budget=900, **OPTIONS[method])
    while trials := optimizer.ask():
        optimizer.tell(trials, hill(trials.points))
    expected = climb(method).points
    assert np.array_equal(optimizer.result().points, expected)
    assert np.array_equal(climb(method, vectorized=True).points, expected)


@every_method
@pytest.mark.parametrize(("domain", "function"), [(BOX, hill), (Bits(), nearness)])
def test_late_lost_and_repeated_answers_count_once(method, domain, function):
    if method == "direct" and domain is not BOX:
        with pytest.raises(ValueError, match="use soo"):
            METHODS[method](domain, budget=400)
        return
    optimizer, luck, out = (
        METHODS[method](domain, budget=400, **OPTIONS[method]),
        random.Random(1),
        [],
    )
    while (trials := optimizer.ask(luck.randint(1, 6))) or out:
        out += [trials] if trials else []
        if trials and len(out) < 4:
            continue
        trials = out.pop(luck.randrange(len(out)))
        values = list(map(function, trials.points))
        if luck.random() < 0.2:
            optimizer.cancel(trials)
        else:
            assert optimizer.tell(trials, values) == len(values)
        assert optimizer.tell(trials, values) == 0
    result = optimizer.result()
    assert result.nfev == (400 if domain is BOX or "noise" in OPTIONS[method] else 256)
    assert result.values.tolist() == list(map(function, result.points))
    assert function(result.x) > -0.02


@pytest.mark.parametrize("method", ["soo", "doo", "grid", "stosoo"])
def test_a_finite_partition_is_searched_to_its_end(method):
    result = climb(method, nearness, Bits(), budget=20_000)
    assert (result.x, result.message) == ("10110101", "no cell is left to evaluate")


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ZeroDivisionError])
@every_method
def test_an_exception_carries_the_evaluations_so_far(method, stop):
    def failing(x):
        if next(calls) == 50:
            raise stop
        return hill(x)

    calls = iter(range(99))
    with pytest.raises(stop) as caught:
        climb(method, failing)
    assert np.array_equal(caught.value.result.points, climb(method).points[:50])
    calls, optimizer = iter(range(999)), METHODS[method](BOX, budget=900, **OPTIONS[method])
    with pytest.raises(stop):
        optimizer.run(failing)
    optimizer.run(failing)
    assert np.array_equal(optimizer.result().points, climb(method).points)


@needs_signals
def test_ctrl_c_keeps_the_results_of_a_pool():
    def slow(x):
        if next(calls) == 20:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.002)
        return hill(x)

    calls = iter(range(10**6))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPool(2) as pool, pytest.raises(KeyboardInterrupt) as caught:
            climb("soo", slow, pool=pool, budget=10**5)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert 10 < caught.value.result.nfev < 10**4


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"pool": InlinePool(8)}])
def test_a_callback_sees_each_evaluation_and_can_stop(options):
    seen = []
    result = climb("soo", callback=lambda x, y: seen.append((*x, y)) or len(seen) == 99, **options)
    assert np.array_equal(seen, np.column_stack([result.points, result.values]))
    assert 99 <= result.nfev <= (120 if options else 99)


def test_the_progress_bar_goes_to_standard_error(capsys):
    result = climb("soo", progress=True, callback=lambda x, value: print(".", end=""))
    out, err = capsys.readouterr()
    assert (out, "900/900" in err, f"best {result.fun:.6g}" in err) == ("." * 900, True, True)


def test_the_function_may_change_its_point_and_return_any_kind_of_number():
    def rude(x):
        value, x[:] = hill(x), 0
        return next(kinds)(value)

    kinds = iter([float, np.longdouble, np.array, np.atleast_1d] * 300)
    assert np.array_equal(climb("soo", rude).points, climb("soo").points)


@every_method
def test_a_pool_spends_the_budget_exactly(method):
    threads = []
    with ThreadPool(3) as pool:
        result = climb(
            method, lambda x: threads.append(threading.get_ident()) or hill(x), pool=pool
        )
    assert result.nfev == len(threads) == 900
    assert threading.get_ident() not in threads
    assert result.x == pytest.approx(PEAK, abs=0.1)


@needs_ray
@pytest.mark.slow
def test_ray_actors_evaluate_closures_on_boxes_and_partitions():
    root = os.getpid()
    with RayPool(2) as pool:
        box = minimize(lambda x: abs(x - 0.3) + (os.getpid() == root), [(0, 1)], pool=pool)
        bits = maximize(lambda bits: bits.count("1"), Bits(), pool=pool, budget=200)
        with pytest.raises(ZeroDivisionError) as caught:
            maximize(lambda x: 1 / int(x[0] < 0.9) * x[0], [(0, 1)], pool=pool)
    assert (box.nfev, box.fun < 1e-6, bits.x) == (1000, True, "11111111")
    assert caught.value.result.fun > 0.8


def test_a_full_tree_ends_the_search_with_a_result():
    result = climb("soo", budget=10**12, memory=2**18)
    assert 500 < result.nfev < 5000
    assert (result.message, result.fun > -1e-6) == ("the tree has filled its memory", True)


@every_method
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize(("domain", "function"), [(BOX, hill), (Bits(), nearness)])
def test_a_copy_and_its_original_each_go_on_as_if_alone(method, duplicate, domain, function):
    def begun():
        optimizer = METHODS[method](domain, budget=200, **OPTIONS[method])
        for _ in range(9):
            optimizer.tell(trials := optimizer.ask(3), list(map(function, trials.points)))
        return optimizer, optimizer.ask(2)

    def finish(optimizer, trials):
        while trials:
            assert optimizer.tell(trials, list(map(function, trials.points)))
            trials = optimizer.ask(3)
        result = optimizer.result()
        return repr(result), result.values.tolist()

    if method == "direct" and domain is not BOX:
        pytest.skip("boxes alone")
    original, trials = begun()
    twin = duplicate(original)
    assert finish(twin, trials) == finish(original, trials) == finish(*begun())


@pytest.mark.parametrize(("domain", "function"), [(BOX, hill), (Bits(), nearness)])
@pytest.mark.parametrize("first", [0, 8])
@pytest.mark.parametrize("second", [0, 8])
def test_an_optimiser_saved_by_a_callback_carries_on_with_any_pool(domain, function, first, second):
    def pool(workers):
        return SimulatedPool(workers, threads=1, costs=Costs(rollout=1)) if workers else None

    soo, saved, calls = SOO(domain, budget=100), [], []
    maximize(function, soo, pool=pool(first), callback=lambda *_: saved.append(pickle.dumps(soo)))
    copied = pickle.loads(saved[39])
    result = maximize(lambda x: calls.append(x) or function(x), copied, pool=pool(second))
    assert (len(calls), len(set(map(tuple, result.points))), result.fun > -1e-3) == (60, 100, True)


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"attempts": Attempts(seconds=60)}])
def test_the_function_may_be_async(options):
    async def later(x):
        await asyncio.sleep(0)
        return hill(x)

    assert np.array_equal(climb("soo", later, budget=50, **options).x, climb("soo", budget=50).x)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_retry_gets_the_point_as_it_was(vectorized):
    def flaky(x):
        if next(calls) % 3:
            x[:] = 0
            raise OSError
        return hill(x)

    calls = iter(range(999))
    result = climb("soo", flaky, budget=50, vectorized=vectorized, attempts=Attempts(retries=2))
    assert np.array_equal(result.values, climb("soo", budget=50).values)


def test_a_failed_call_and_a_hung_one_can_be_skipped():
    def unreliable(x):
        if (call := next(calls)) == 5:
            release.wait()
        return hill(x) if call != 9 else 1 / 0

    calls, release = iter(range(999)), threading.Event()
    with ThreadPool(2) as pool:
        result = climb("soo", unreliable, budget=99, pool=pool, attempts=Attempts(1, skip=True))
    release.set()
    assert (np.isnan(result.values).sum(), result.nfev, result.fun > -1e-2) == (2, 99, True)


def test_a_copy_is_as_small_as_its_search_and_takes_no_later_trials_of_the_original():
    soo = SOO(BOX, budget=10**7)
    assert len(pickle.dumps(soo)) < 20_000
    twin = copy.deepcopy(soo)
    theirs, ours = soo.ask(), twin.ask()
    assert (twin.tell(theirs, [1]), twin.tell(ours, [1])) == (0, 1)


@every_method
@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"pool": InlinePool(8)}])
def test_equal_bounds_fix_a_parameter_and_cost_nothing(method, options):
    bounds = [(7, 7), BOX[0], (0, 0), BOX[1], (0.3, 0.1 + 0.2)]
    result = climb(method, lambda x: hill(x[..., 1::2]), bounds, **options)
    assert np.array_equal(result.points[:, 1::2], climb(method, **options).points)
    assert np.allclose([result.x[::2], *result.points[:, ::2]], (7, 0, 0.3), rtol=1e-15, atol=0)


@every_method
def test_with_every_parameter_fixed_the_one_point_is_the_optimum(method):
    result = climb(method, bounds=optimize.Bounds([1, 2], [1, 2]))
    assert (result.x.tolist(), result.fun) == ([1, 2], pytest.approx(hill(np.array([1, 2]))))
    assert result.nfev == 1 or "noise" in OPTIONS[method]


def test_scipys_bounds_serve():
    assert np.array_equal(
        climb("soo", bounds=optimize.Bounds(*np.transpose(BOX))).x, climb("soo").x
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (0, 1)}, r"pair for each axis, such as \[\(0, 1\)\]"),
        ({"bounds": []}, "pair for each axis"),
        ({"bounds": [(0, 1), (2,)]}, "pair for each axis"),
        ({"bounds": [(0, 1), (1, 0)]}, "axis 1 must be finite, and the low one first"),
        ({"bounds": [(0, math.inf)]}, "axis 0 must be finite"),
        ({"bounds": [(None, 1)]}, "axis 0 must be finite"),
        ({"bounds": SOO(BOX, budget=5), "budget": 9}, "has its own method, budget and options"),
        ({"bounds": SOO(BOX, budget=5, minimize=True)}, "give it to `minimize`"),
        ({"attempts": 3}, r"such as Attempts\(retries=2\)"),
        ({"budget": 0}, "budget must be a whole number"),
        ({"method": "newton"}, "method must be one of soo, direct"),
        ({"method": "doo"}, "needs smoothness"),
        ({"method": "hoo", "smoothness": -1}, "smoothness must be a number"),
        ({"smoothness": 1}, "soo has no option 'smoothness'; it has arity, memory, reach"),
        ({"function": lambda x: x}, "expected one real number"),
        ({"function": lambda x: None}, "expected one real number from the function, not None"),
        ({"function": lambda x: x.sum(), "vectorized": True}, "expected 2 real numbers"),
    ],
)
def test_a_mistake_is_explained(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        maximize(**{"function": hill, "bounds": BOX, **options})


def test_wrong_values_leave_the_points_open():
    trials = (soo := SOO(BOX, budget=5)).ask()
    with pytest.raises(ValueError, match="expected one real number"):
        soo.tell(trials, [1, 2])
    assert (soo.ask(), soo.tell(trials, [1])) == (None, 1)
