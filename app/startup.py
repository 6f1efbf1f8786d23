"""Getting ready to search: compiled kernels, and a pool whose workers have loaded them."""

import contextlib
import gc
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import loky
import psutil
from numba.core import event

from optimistree.app.errors import UserError
from optimistree.app.options import PoolOptions
from optimistree.app.processes import family, kill
from optimistree.engine import UCT, Budget, drive
from optimistree.engine.protocol import Pool
from optimistree.games.go.endgame import assess
from optimistree.games.go.evaluator import SETTINGS, Go
from optimistree.games.go.game import Game
from optimistree.games.go.position import position_of
from optimistree.workers import InlinePool, Pins, RayPool, ThreadPool, WorkerError
from optimistree.workers.cluster import cluster_address
from optimistree.workers.local_ray import remove_homes

# A root can make only about a thousand calls to Ray a second, so actors should be few.
ACTOR_THREADS, LOCAL_ACTORS = 32, 4
MOST_THREADS = 1024


class _Dots(event.Listener):  # type: ignore[misc]
    """A line that grows while Numba compiles. Loading from the cache prints nothing."""

    def __init__(self) -> None:
        self.last: float | None = None

    def on_start(self, _: Any) -> None:
        if self.last is None:
            print("Compiling the engine, this once", end="", file=sys.stderr, flush=True)
            self.last = time.monotonic()

    def on_end(self, _: Any) -> None:
        if self.last is not None and time.monotonic() > self.last + 0.5:
            print(".", end="", file=sys.stderr, flush=True)
            self.last = time.monotonic()


@contextlib.contextmanager
def compile_progress() -> Iterator[None]:
    dots = _Dots()
    try:
        with event.install_listener("numba:compile", dots):
            yield
    finally:
        if dots.last is not None:
            print(file=sys.stderr)


def load_kernels() -> None:
    """Run every Go kernel once, so that no move has to wait for the compiler."""
    with compile_progress(), ThreadPool(1) as threads:
        game = Game(2)
        game.play("b", None)
        assess(game, "w")
        exercise(InlinePool())
        exercise(threads)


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


def exercise(pool: Pool) -> None:
    """Have the root and each worker load Go's kernels."""
    go, game = Go(2), Game(2)
    search = UCT(go.shape, settings=SETTINGS, memory=2**16)
    drive(search, go, position_of(game, "b"), pool, Budget(rollouts=1 + 2 * pool.workers))
    if batch := search.ask(1):
        search.cancel(batch)
    search.advance(search.choices()[0].action)
    # A full collection of all that Numba and Ray have made would stall a move for up to 0.4 s.
    gc.freeze()
