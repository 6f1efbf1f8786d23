import json
import os
import secrets
import subprocess
import sys
from pathlib import Path
from unittest import mock

import programs
import psutil
import pytest
from namespaces import needs_namespaces
from programs import is_gone, needs_ray, wait_until
from toys import assert_at_rest

from optimistree.engine import UCT, Budget, drive, maximize
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.workers import RayPool, WorkerError
from optimistree.workers.ray.cluster import cluster_address
from optimistree.workers.ray.local import local_ray

pytestmark = needs_ray


@needs_namespaces
@pytest.mark.parametrize("order", ["--ray-is-ours", "--import-ray-first"])
@pytest.mark.slow
def test_a_local_ray_listens_on_loopback_and_sends_nothing_out(order):
    script = Path(programs.__file__).with_name("watch_ray.py")
    output = subprocess.check_output(
        ["unshare", "--net", sys.executable, script, order], timeout=120
    )
    seen = json.loads(output.splitlines()[-1])
    assert seen["listeners"]
    assert set(seen["listeners"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert seen["sent"] == 0
    assert seen["control"] > 0


@pytest.mark.parametrize(
    ("given", "variable", "address"),
    [
        (None, "", None),
        (None, "local", None),
        (None, "head:1", "head:1"),
        ("auto", "", "auto"),
        ("auto", "head:1", "head:1"),
        ("other:2", "head:1", "other:2"),
    ],
)
def test_ray_address_counts_as_it_does_for_ray(monkeypatch, given, variable, address):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    assert cluster_address(given) == address


TOKEN = secrets.token_hex(32)
JOB = """
import sys, ray
from optimistree.workers import RayPool, WorkerError
ray.__version__ = sys.argv[1]
try:
    with RayPool():
        print(ray.get_runtime_context().gcs_address)
except WorkerError as error:
    print(error)
"""


def job(version=None, token=TOKEN, mode="token"):
    """The last line printed by another process that joins the running Ray."""
    import ray

    variables = os.environ | {
        "RAY_ADDRESS": ray.get_runtime_context().gcs_address,
        "RAY_AUTH_TOKEN": token,
        "RAY_AUTH_MODE": mode,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, "-c", JOB, version or ray.__version__]
    return subprocess.check_output(command, env=variables, text=True).splitlines()[-1]


@pytest.fixture(scope="class")
def stale():
    """A pool whose own Ray was shut down, and what stood in for `ray.init` just after."""
    import ray

    pool = RayPool(1)
    ray.shutdown()
    with mock.patch.object(ray, "init") as init:
        with pytest.raises(WorkerError, match="Ray was shut down"):
            maximize(sum, [(0, 1)], pool=pool)
        ray._private.auto_init_hook.auto_init_ray()  # as a call from any thread would
    return pool, init


@pytest.fixture(scope="class")
def callers_ray(stale):
    home = Path.home()
    with mock.patch.object(secrets, "token_hex", return_value=TOKEN), local_ray(1):
        assert Path.home() == home
        yield
        family = psutil.Process().children(recursive=True)
    stale[0].close()
    assert family
    wait_until(lambda: all(map(is_gone, family)))


@pytest.mark.usefixtures("callers_ray")
class TestOnTheCallersRay:
    def test_a_pool_of_an_earlier_ray_starts_no_other_and_stops_no_other(self, stale):
        import ray

        pool, init = stale
        pool.close()
        assert ray.is_initialized() and ray.nodes() and not init.called
        assert ray._private.auto_init_hook.enable_auto_connect
        with pytest.raises(WorkerError, match="this pool is closed"):
            maximize(sum, [(0, 1)], pool=pool)

    def test_a_pool_leaves_it_running_and_frees_its_cores(self):
        import ray

        for _ in range(2):
            with RayPool(1) as pool:
                assert pool.workers == 1
            assert ray.is_initialized()

    def test_a_job_joins_it_by_ray_address_or_gives_rays_own_reason(self):
        import ray

        assert job() == ray.get_runtime_context().gcs_address
        older = job(version="2.0.1")
        assert all(text in older for text in ("(from RAY_ADDRESS)", "2.0.1", ray.__version__))

    def test_it_refuses_a_job_with_another_token_or_none(self):
        assert "refused this machine's token" in job(token="0" * 64)
        assert "RAY_AUTH_MODE is currently 'disabled'" in job(mode="disabled")

    def test_its_token_is_on_no_command_line_and_not_left_in_our_environment(self):
        family = psutil.Process().children(recursive=True)
        [raylet] = [process for process in family if process.name() == "raylet"]
        assert raylet.environ()["RAY_AUTH_TOKEN"] == TOKEN
        assert TOKEN not in " ".join([*raylet.cmdline(), *os.environ.values()])


@pytest.mark.slow
def test_actors_with_several_threads_count_each_rollout_once():
    search, go = UCT(Go(9).shape, settings=SETTINGS, seed=1), Go(9)
    with RayPool(5, threads=3) as pool:
        wait_until(lambda: pool.collect(0) is None and pool.workers >= 5)
        family = psutil.Process().children(recursive=True)
        assert (pool.workers, sum(p.name().startswith("ray::Actor") for p in family)) == (5, 2)
        for _ in range(2):
            drive(search, go, position_of(Game(9), "b"), pool, Budget(rollouts=10_000))
    assert search.finished == 20_000
    assert_at_rest(search)
