"""Opening the pool that the options ask for."""

import contextlib
import logging
import os
from collections.abc import Iterator

import loky

from optimistree.app.common.compiling import exercise, load_kernels
from optimistree.app.common.errors import UserError
from optimistree.app.common.options import PoolOptions
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.network.network import DeviceError, NetworkError
from optimistree.workers import InlinePool, Pins, RayPool, ThreadPool, WorkerError
from optimistree.workers.ray.cluster import cluster_address

# A root can handle only some thousands of batches a second, so actors should be few.
ACTOR_THREADS, LOCAL_ACTORS = 32, 4
GPU_THREADS = 2  # one prepares its inputs while the other waits for the GPU
MOST_THREADS = 1024
LOG_VARIABLE, LOG_LEVELS = "OPTIMISTREE_LOG", ("warning", "info", "debug")


@contextlib.contextmanager
def open_pool(
    options: PoolOptions,
    *,
    compiled: bool = True,
    threads: int | None = None,
    gpus: float = 0,
    pins: Pins | None = None,
) -> Iterator[Pool]:
    """Threads gain nothing unless the problem is known to be compiled. `gpus` is for each actor."""
    _start_logging()
    try:
        pool = _new_pool(options, compiled, threads, gpus, pins or Pins())
        with contextlib.closing(pool):
            yield pool
    except (WorkerError, DeviceError, NetworkError) as error:
        raise UserError(error) from None


@contextlib.contextmanager
def open_go_pool(options: PoolOptions) -> Iterator[Pool]:
    load_kernels()
    with open_pool(options) as pool:
        exercise(pool)
        yield pool


def _start_logging() -> None:
    if level := os.environ.get(LOG_VARIABLE):
        if level.lower() not in LOG_LEVELS:
            raise UserError(f"{LOG_VARIABLE} is {level}; make it one of {', '.join(LOG_LEVELS)}")
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("optimistree").setLevel(level.upper())


def _new_pool(
    options: PoolOptions, compiled: bool, threads: int | None, gpus: float, pins: Pins
) -> Pool:
    if gpus and options.on_ray:
        threads = threads or GPU_THREADS
        return RayPool(
            options.workers, address=options.address, threads=threads, gpus=gpus, pins=pins
        )
    usual = GPU_THREADS if gpus else loky.cpu_count() if compiled or options.on_ray else 1
    cores: int = options.workers or usual
    if options.on_ray and cluster_address(options.address):
        threads = threads or (ACTOR_THREADS if compiled else 1)
        return RayPool(options.workers, address=options.address, threads=threads, pins=pins)
    if options.on_ray:
        threads = threads or (min(-(-cores // LOCAL_ACTORS), ACTOR_THREADS) if compiled else 1)
        return RayPool(cores, threads=threads, pins=pins)
    if cores > MOST_THREADS:
        raise UserError(f"the limit is {MOST_THREADS} threads; for more workers use --address")
    return ThreadPool(cores, pins=pins) if cores > 1 or pins != Pins() else InlinePool()
