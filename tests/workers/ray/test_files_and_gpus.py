"""On one Ray of three cores and two logical GPUs. `test_cluster.py` has several nodes."""

import logging
import os
import random
import shutil
import threading
from pathlib import Path
from unittest import mock

import psutil
import pytest
from programs import needs_ray, wait_until
from reading import Reading, new_cache, only_in_the_root

from optimistree.app.common.errors import UserError
from optimistree.app.common.options import PoolOptions
from optimistree.app.common.startup import open_pool
from optimistree.app.status import command as status
from optimistree.engine.kernels.cache import CACHE_VARIABLE
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.workers import RayPool, WorkerError
from optimistree.workers.ray import file_sender, health, starter

pytestmark = needs_ray


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return new_cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def pool(cache):
    """Ray detects the GPUs, as it does for `--backend ray`, but from a driver that is made up."""
    from ray._private.accelerators import NvidiaGPUAcceleratorManager as Driver

    with (
        mock.patch.dict(os.environ, {CACHE_VARIABLE: str(cache), "CUDA_VISIBLE_DEVICES": "5,7"}),
        mock.patch.object(Driver, "get_current_node_num_accelerators", return_value=8),
        mock.patch("loky.cpu_count", return_value=3),
        open_pool(PoolOptions(backend="ray"), gpus=1) as pool,
    ):
        yield pool


@pytest.fixture
def copies(pool, cache, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "optimistree")
    shutil.rmtree(cache / "files", ignore_errors=True)
    return cache / "files"


def actors():
    family = psutil.Process().children(recursive=True)
    return [process for process in family if process.name().startswith("ray::Actor")]


def search_on_both(problem, pool):
    problem.search(pool, seconds=60, watch=lambda: len(pool.groups) == 2)
    assert (problem.search(pool, rollouts=100), len(pool.groups)) == (100, 2)


@pytest.mark.parametrize("gpus", [-1, 0.4, 1.5, float("nan"), float("inf")])
def test_gpus_that_ray_cannot_divide_are_refused(gpus):
    with pytest.raises(ValueError, match="gpus must be a whole number"):
        RayPool(gpus=gpus)


def test_a_machine_without_a_gpu_is_a_clear_error(monkeypatch):
    """It starts a Ray of its own, so it comes before the tests that share one."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with (
        pytest.raises(UserError, match="Ray sees no GPU on this machine"),
        open_pool(PoolOptions(backend="ray"), gpus=1),
    ):
        pass


def test_each_gpu_gets_an_actor_that_sees_it_alone(pool, capsys):
    import ray

    def shown(handle):
        look = handle.placed.actor.__ray_call__.remote
        return ray.get(look(lambda _: os.environ["CUDA_VISIBLE_DEVICES"]))

    assert sorted(map(shown, pool.groups)) == ["5", "7"]
    status._print_report(health.examine())
    *_, cores, free, count, gpus, free_gpus, _ = capsys.readouterr().out.splitlines()[5].split()
    assert (cores, free, count, gpus, free_gpus) == ("3", "1", "2", "2", "0")


def test_a_free_core_is_not_enough_and_the_autoscaler_is_asked(pool, monkeypatch):
    from ray.autoscaler import sdk

    monkeypatch.setattr(starter, "CORE_SECONDS", 0)
    with pytest.raises(WorkerError, match="no free core with a GPU"):
        RayPool(gpus=1 / 3)
    with pytest.raises(WorkerError, match="no node has more than 2"):
        RayPool(gpus=4)
    with mock.patch.object(sdk, "request_resources", wraps=sdk.request_resources) as request:
        with RayPool(3, threads=2, gpus=0.5):
            bundles = [{"CPU": 2, "GPU": 0.5}] * 2 + [{"GPU": 1}] * 2
            request.assert_called_with(num_cpus=2, bundles=bundles)
        request.assert_called_with(num_cpus=0)


def test_a_file_is_not_sent_to_the_roots_own_machine(pool, copies, tmp_path):
    (path := tmp_path / "here").write_bytes(b"here")
    search_on_both(Reading(SharedFile.of(path)), pool)
    assert not copies.exists()


def test_a_file_is_sent_once_for_all_actors_and_their_successors(pool, copies, caplog):
    content = random.Random(0).randbytes(2 * file_sender.CHUNK_BYTES + 1)
    search_on_both(problem := Reading(only_in_the_root(content)), pool)
    actors()[0].kill()
    problem.search(pool, seconds=60, watch=lambda: "has joined" in caplog.text)
    search_on_both(problem, pool)
    assert caplog.text.count("Sending net.bin.gz") == 1
    assert [copy.read_bytes() for copy in copies.iterdir()] == [content]


def test_a_search_ends_during_a_transfer_which_outlives_its_receiver(pool, copies, caplog):
    problem, go_on = Reading(only_in_the_root(b"slow")), threading.Event()

    def hold(record):
        return "Sending" not in record.msg or go_on.wait(60)

    with mock.patch.object(logging.getLogger("optimistree"), "filters", [hold]):
        wait_until(lambda: not problem.search(pool, seconds=0.05) and list(copies.glob("draft*")))
        assert (pool.preparing, pool.workers) == (True, 0)
        for actor in actors():
            actor.kill()
        go_on.set()
    search_on_both(problem, pool)
    warnings = [each.message for each in caplog.records if each.levelno > logging.INFO]
    assert warnings == ["Lost a worker on 127.0.0.1; looking for another."]


def test_if_no_node_gets_a_file_the_error_says_why_and_the_next_search_tries_again(pool, copies):
    problem = Reading(only_in_the_root(b"first"))
    Path("net.bin.gz").write_bytes(b"second")
    with pytest.raises(WorkerError, match=r"could not get net\.bin\.gz: the file has changed"):
        problem.search(pool, rollouts=10)
    assert not list(copies.iterdir())
    Path("net.bin.gz").write_bytes(b"first")
    search_on_both(problem, pool)
