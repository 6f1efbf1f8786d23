"""What a pool tells an operator, on one Ray of two cores. `make test-cluster` goes further."""

import logging
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest
from programs import needs_ray, run, wait_until

from optimistree.engine import UCT, Budget, drive
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.workers import RayPool
from optimistree.workers.ray import health, private, starter
from optimistree.workers.ray.local import local_ray

pytestmark = needs_ray


def search(pool, **budget):
    tree = UCT(Go(9).shape, settings=SETTINGS, memory=2**24)
    return drive(tree, Go(9), position_of(Game(9), "b"), pool, Budget(**budget))


def actors():
    family = psutil.Process().children(recursive=True)
    return [process for process in family if process.name().startswith("ray::Actor")]


@pytest.fixture(scope="module")
def pool():
    with local_ray(2):
        logs = Path(private.current_node().get_logs_dir_path())
        with mock.patch.object(starter, "REPORT_SECONDS", 0.1), RayPool(2) as pool:
            wait_until(lambda: search(pool, rollouts=100) and pool.workers == 2)
            yield pool
        assert list(logs.iterdir())
    assert not logs.parents[1].exists()


def test_health_counts_actors_and_names_what_differs(pool):
    with mock.patch.object(health.platform, "python_version", return_value="3.0.1"):
        found = health.examine()
    [node], [fault] = found.nodes, found.faults
    assert (node.head, node.cores, node.free_cores, node.actors) == (True, 2, 0, 2)
    assert f"has python {health.platform.python_version()}, and this is 3.0.1" in fault


def test_the_gauges_follow_a_search_and_fall_to_zero(pool):
    from ray.util.metrics import Gauge

    def values(name):
        calls = list(record.call_args_list)
        return [call.args[1] for call in calls if call.args[0].info["name"].endswith(name)]

    with mock.patch.object(Gauge, "set", autospec=True, side_effect=Gauge.set) as record:
        search(pool, watch=lambda: any(values("per_second")) and any(values("root_load")))
        wait_until(lambda: values("per_second")[-1] == values("root_load")[-1] == 0)
        assert values("workers")[-1] == pool.workers


def test_a_pool_asks_for_missing_cores_on_top_of_those_in_use(pool, monkeypatch):
    from ray.autoscaler import sdk

    monkeypatch.setattr(starter, "CORE_SECONDS", 0)
    with mock.patch.object(sdk, "request_resources", wraps=sdk.request_resources) as request:
        with RayPool(3) as second:
            assert search(second, rollouts=50) == 50  # by the root, meanwhile
            request.assert_called_with(num_cpus=2 + 3)
        request.assert_called_with(num_cpus=0)


def test_stalls_faults_and_joins_are_logged(pool, caplog, capfd):
    def search_until(text):
        search(pool, seconds=60, watch=lambda: text in caplog.text)
        assert text in caplog.text

    caplog.set_level(logging.INFO, "optimistree")
    stalled = actors()[0]
    stalled.suspend()
    search_until("has stalled")
    stalled.resume()
    search_until("answers again")
    for actor in actors():
        actor.kill()
    search_until("has joined")
    time.sleep(0.5)  # for anything that Ray would print
    assert [text for text in caplog.messages if "Lost" in text] == [
        "Lost a worker on 127.0.0.1; looking for another."
    ]
    assert capfd.readouterr() == ("", "")


def test_a_wrong_log_level_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("OPTIMISTREE_LOG", "loud")
    assert "error: OPTIMISTREE_LOG is loud; make it one of" in run("plan", "chain").stderr
