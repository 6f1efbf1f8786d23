"""A pool must not spoil the optimum. Virtual time makes these runs repeat."""

import numpy as np
import pytest

from optimistree.engine import SOO, maximize
from optimistree.engine.loop.splitting import divide
from optimistree.engine.optimize.jobs import pack, unpack
from optimistree.workers import Costs, SimulatedPool, ThreadPool

SMOOTH, NOISY = {"smoothness": (1, 2)}, {"noise": 0.01}
OPTIONS = {"soo": {}, "direct": {}, "grid": {}, "doo": SMOOTH, "stosoo": NOISY}
OPTIONS |= {"hoo": SMOOTH | NOISY, "zooming": SMOOTH | NOISY}


def bowl(x):
    return -((x - 0.3) ** 2).sum(axis=-1)


def climb(method, axes, budget, pool=None):
    options = OPTIONS[method]
    return maximize(bowl, [(0, 1)] * axes, method=method, budget=budget, pool=pool, **options)


@pytest.mark.parametrize("method", OPTIONS)
@pytest.mark.parametrize(("workers", "threads"), [(3, 1), (256, 32)])
def test_a_cheap_function_gets_the_serial_search(method, workers, threads):
    serial, pooled = (
        climb(method, 6, 700, on) for on in (None, SimulatedPool(workers, threads=threads))
    )
    assert np.array_equal(pooled.points, serial.points)
    assert repr(pooled) == repr(serial)


def test_threads_come_as_close_as_one_does_in_fifty_dimensions():
    with ThreadPool(2) as pool:
        assert climb("soo", 50, 10**5, pool).fun > -1e-5


@pytest.mark.parametrize("method", OPTIONS)
@pytest.mark.parametrize("seconds", [0.005, 60])
def test_a_costly_function_keeps_the_workers_busy_and_loses_little(method, seconds):
    pool = SimulatedPool(6, threads=1, costs=Costs(rollout=seconds))
    serial, pooled = (climb(method, 10, 2000, on) for on in (None, pool))
    assert pooled.nfev * seconds / pool.workers / pool.now() > 0.8
    # The serial StoSOO reaches its last depth just as this budget ends, and a depth is worth 4.5.
    assert bowl(pooled.x) > (5 if method == "stosoo" else 2) * bowl(serial.x)


@pytest.mark.parametrize(
    ("method", "axes", "budget"), [("soo", 20, 10_000), ("stosoo", 10, 5000), ("direct", 10, 3000)]
)
def test_hundreds_of_workers_go_as_deep_as_one(method, axes, budget):
    pool = SimulatedPool(256, threads=32, costs=Costs(rollout=60))
    serial, pooled = (climb(method, axes, budget, on) for on in (None, pool))
    assert bowl(pooled.x) > 2 * bowl(serial.x)
    assert pool.now() < 60 * budget / 10


def test_a_small_budget_of_slow_calls_fills_the_pool():
    pool = SimulatedPool(32, threads=1, costs=Costs(rollout=0.05))
    assert climb("soo", 3, 320, pool).fun > 10 * climb("soo", 3, 320).fun
    assert 320 * 0.05 / pool.now() > 20
    climb("soo", 3, 64, pool := SimulatedPool(16, threads=1, costs=Costs(rollout=0.05)))
    assert 64 * 0.05 / pool.now() > 12


def test_asking_for_several_points_loses_little():
    soo = SOO([(0, 1)] * 20, budget=10_000)
    while trials := soo.ask(7):
        soo.tell(trials, bowl(trials.points))
    assert soo.result().fun > 2 * climb("soo", 20, 10_000).fun


def test_a_partitions_points_can_be_divided_among_threads():
    points = ["a", b"\0\0", (1, [2.5] * 40), None]
    assert [point for part in divide(pack(points), 3) for point in unpack(part)] == points
