"""Opening the pool that the options ask for."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future

import loky
import psutil

from optimistree.app.common.compiling import exercise, load_kernels
from optimistree.app.common.errors import UserError
from optimistree.app.common.options import PoolOptions
from optimistree.app.common.processes import family, kill
from optimistree.engine.loop.protocol import Pool
from optimistree.workers import InlinePool, Pins, RayPool, ThreadPool, WorkerError
from optimistree.workers.ray.cluster import cluster_address
from optimistree.workers.ray.local import remove_homes

# A root can make only about a thousand calls to Ray a second, so actors should be few.
ACTOR_THREADS, LOCAL_ACTORS = 32, 4
MOST_THREADS = 1024


@contextlib.contextmanager
def open_pool(
    options: PoolOptions,
    *,
    compiled: bool = True,
    threads: int | None = None,
    pins: Pins | None = None,
) -> Iterator[Pool]:
    """Threads gain nothing unless the problem is known to be compiled."""
    try:
        with contextlib.closing(_new_pool(options, compiled, threads, pins or Pins())) as pool:
            yield pool
    except WorkerError as error:
        raise UserError(error) from None


@contextlib.contextmanager
def open_go_pool(options: PoolOptions) -> Iterator[Pool]:
    load_kernels()
    with open_pool(options) as pool:
        exercise(pool)
        yield pool


@contextlib.contextmanager
def start_go_pool(options: PoolOptions) -> Iterator[Future[Pool]]:
    """The same, with Ray starting in the background. If it could not, leaving raises the error."""
    starting, leaving = Future[Pool](), threading.Event()
    if not options.on_ray:
        with open_go_pool(options) as pool:
            starting.set_result(pool)
            yield starting
        return

    def hold() -> None:
        """Ray's processes die with the thread that started them, so this one stays."""
        try:
            with open_pool(options) as pool:
                exercise(pool)
                starting.set_result(pool)
                leaving.wait()
        except Exception as error:
            if not starting.done():
                starting.set_exception(error)

    load_kernels()
    holder, patient = threading.Thread(target=hold, name="pool"), True
    holder.start()
    try:
        yield starting
    except (KeyboardInterrupt, SystemExit):
        if not (patient := starting.done()):  # nothing gentler cuts a start short
            kill(family(psutil.Process())[1:])
            remove_homes()
        raise
    finally:
        leaving.set()
        holder.join(None if patient else 0)
    starting.result()


def _new_pool(options: PoolOptions, compiled: bool, threads: int | None, pins: Pins) -> Pool:
    cores: int = options.workers or (loky.cpu_count() if compiled or options.on_ray else 1)
    if options.on_ray and cluster_address(options.address):
        threads = threads or (ACTOR_THREADS if compiled else 1)
        return RayPool(options.workers, address=options.address, threads=threads, pins=pins)
    if options.on_ray:
        threads = threads or (min(-(-cores // LOCAL_ACTORS), ACTOR_THREADS) if compiled else 1)
        return RayPool(cores, threads=threads, pins=pins)
    if cores > MOST_THREADS:
        raise UserError(f"the limit is {MOST_THREADS} threads; for more workers use --address")
    return ThreadPool(cores, pins=pins) if cores > 1 or pins != Pins() else InlinePool()
