import json
import subprocess
import sys
from pathlib import Path

import programs
import psutil
import pytest
from namespaces import needs_namespaces
from programs import is_gone, needs_ray, wait_until
from toys import assert_at_rest

from optimistree.engine import UCT, Budget, drive
from optimistree.games.go.evaluator import SETTINGS, Go
from optimistree.games.go.game import Game
from optimistree.games.go.position import position_of
from optimistree.workers import RayPool
from optimistree.workers.local_ray import local_ray

pytestmark = needs_ray


@needs_namespaces
@pytest.mark.parametrize("order", ["--ray-is-ours", "--import-ray-first"])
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


def test_a_pool_leaves_the_callers_ray_running_and_frees_its_cores():
    home = Path.home()
    with local_ray(1):
        import ray

        assert Path.home() == home
        for _ in range(2):
            with RayPool(1) as pool:
                assert pool.workers == 1
            assert ray.is_initialized()
        family = psutil.Process().children(recursive=True)
    assert family
    wait_until(lambda: all(map(is_gone, family)))


def test_actors_with_several_threads_count_each_rollout_once():
    search, go = UCT(Go(9).shape, settings=SETTINGS), Go(9)
    with RayPool(5, threads=3) as pool:
        family = psutil.Process().children(recursive=True)
        assert (pool.workers, sum(p.name().startswith("ray::Actor") for p in family)) == (5, 2)
        for _ in range(2):
            drive(search, go, position_of(Game(9), "b"), pool, Budget(rollouts=10_000))
    assert search.finished == 20_000
    assert_at_rest(search)
