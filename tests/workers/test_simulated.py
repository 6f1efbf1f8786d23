"""Virtual time makes the driver's pacing exact, so it is tested here."""

import pytest
from toys import assert_at_rest

from optimistree.app.bench.studies.watched import WatchedPool
from optimistree.engine import UCT, Budget, drive
from optimistree.engine.problems.compiled_game import CompiledRoot
from optimistree.games.random_game import RandomGame
from optimistree.workers import Costs, Pins, SimulatedPool


def run(pool, moves=2, **budget):
    """The last of some moves, each from an empty tree: its rollouts, seconds and traffic."""
    root = CompiledRoot(RandomGame(depth=24, seed=0), None)
    for _ in range(moves):
        tree, watched, start = (
            UCT(root.shape, settings=root.settings),
            WatchedPool(pool),
            pool.now(),
        )
        made = drive(tree, root.problem, root.position, watched, Budget(**budget))
        assert made == tree.finished
        assert_at_rest(tree)
    return made, pool.now() - start, watched


def test_one_rollout_at_a_time_takes_the_sum_of_the_costs():
    costs = Costs(rollout=0.01, round_trip=0.002, call=0.0005, job=0.0001, byte=0, handover=0.0002)
    _, seconds, _ = run(SimulatedPool(8, costs=costs, pins=Pins(in_flight=1)), rollouts=100)
    assert seconds == pytest.approx(100 * 0.0128)


@pytest.mark.parametrize(("cores", "whole_tree"), [(1, True), (45, True), (4096, False)])
def test_the_driver_keeps_the_cores_busy_and_the_deadline(cores, whole_tree):
    made, seconds, traffic = run(SimulatedPool(cores, costs=Costs(rollout=0.003)), seconds=2)
    assert 0.8 < made * 0.003 / cores / 2 <= 1
    assert seconds < 2.01
    assert (traffic.jobs == traffic.rollouts) == whole_tree


def test_a_short_move_leaves_cores_idle_to_keep_its_batches_short():
    _, _, traffic = run(SimulatedPool(4096, costs=Costs(rollout=0.002)), seconds=0.3)
    assert sorted(traffic.latencies)[len(traffic.latencies) // 2] < 0.3 / 8


@pytest.mark.parametrize("cores", [768, 1024, 1536])
def test_a_root_near_its_ceiling_still_answers_within_an_eighth_of_the_move(cores):
    made, _, traffic = run(SimulatedPool(cores, costs=Costs(rollout=0.002)), seconds=1)
    assert sorted(traffic.latencies)[len(traffic.latencies) // 2] < 1 / 8
    assert made > 0.9 * 512 / 0.002


@pytest.mark.parametrize(("cores", "rounds", "job"), [(256, 50, 1), (1024, 40, 8), (4096, 18, 32)])
def test_a_second_has_many_rounds_and_small_jobs(cores, rounds, job):
    _, _, traffic = run(SimulatedPool(cores, costs=Costs(rollout=0.002)), seconds=1)
    assert sorted(traffic.latencies)[len(traffic.latencies) // 2] < 1 / rounds
    assert traffic.rollouts <= job * traffic.jobs


def test_a_timed_search_is_not_begun_blind():
    class Checked(SimulatedPool):
        def submit(self, batch, group, seconds):
            super().submit(batch, group, seconds)
            flying = sum(arrival.batch.rollouts for arrival in self._arrivals)
            blind.append(flying * (flying > 0.4 * tree.finished))

    root, blind = CompiledRoot(RandomGame(depth=24, seed=0), None), []
    tree, pool = UCT(root.shape, settings=root.settings), Checked(4096, costs=Costs(rollout=0.002))
    made = drive(tree, root.problem, root.position, pool, Budget(seconds=1))
    assert 4096 <= max(blind) < made / 50


def test_actors_that_are_slow_to_start_a_batch_get_longer_ones():
    costs = Costs(rollout=0.001, handover=0.0006)
    made, _, _ = run(SimulatedPool(256, costs=costs), moves=3, seconds=1)
    assert made > 0.85 * 256_000


def test_the_pacer_learns_the_costs():
    pool = SimulatedPool(64, costs=Costs(rollout=0.001, round_trip=0.003, call=0.002, job=5e-6))
    run(pool, seconds=2)
    assert pool.pacer.rollout_seconds == pytest.approx(0.001)
    assert pool.pacer.job_seconds == pytest.approx(5e-6, rel=0.2)
    assert pool.pacer.call_seconds == pytest.approx(0.002, rel=0.3)


def test_the_round_trip_leaves_out_the_wait_behind_another_batch():
    pool = SimulatedPool(4, costs=Costs(rollout=0.002, round_trip=0.003))
    run(pool, moves=1, seconds=20)
    assert 0.003 <= pool.pacer.round_trip < 0.005


def test_one_reply_that_took_longer_than_a_move_is_soon_forgotten():
    pool = SimulatedPool(64, costs=Costs(rollout=0.001))
    pool.pacer.record_delay(5)
    made, _, _ = run(pool, moves=1, seconds=1)
    assert made > 0.9 * 64_000


def test_nobody_waits_for_stragglers():
    costs = Costs(rollout=0.002, stragglers=0.05)
    made, seconds, _ = run(SimulatedPool(256, costs=costs, seed=0), seconds=2)
    assert made * 0.002 / 256 / 2 > 0.85 / (1 + 0.05 * 4)
    assert seconds < 2.01


def test_a_fixed_budget_is_not_spent_blind_however_many_cores_there_are():
    made, _, traffic = run(SimulatedPool(4096), rollouts=1000)
    assert (made, traffic.jobs) == (1000, 1000)
    assert len(traffic.latencies) > 30


def test_pins_hold():
    class Checked(SimulatedPool):
        def submit(self, batch, group, seconds):
            super().submit(batch, group, seconds)
            seen.append((batch.rollouts, batch.size, sum(a.batch.rollouts for a in self._arrivals)))

    seen = []
    run(Checked(64, threads=4, pins=Pins(batch=40, in_flight=400, job=10)), 1, rollouts=4001)
    assert {(rollouts, jobs) for rollouts, jobs, _ in seen[1:]} == {(40, 4)}
    assert max(flying for *_, flying in seen) == 400


@pytest.mark.parametrize(
    "make", [lambda: Pins(job=0), lambda: Costs(call=-1), lambda: SimulatedPool(0)]
)
def test_senseless_settings_are_refused(make):
    with pytest.raises(ValueError, match=r"at least|must be"):
        make()
