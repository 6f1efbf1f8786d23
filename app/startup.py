"""Getting ready to search: compiled kernels, and a pool whose workers have loaded them."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any

import loky
from numba.core import event

from optimistree.app.errors import UserError
from optimistree.app.options import PoolOptions
from optimistree.engine import UCT, Budget, drive
from optimistree.engine.protocol import Pool
from optimistree.games.go.endgame import assess
from optimistree.games.go.evaluator import SETTINGS, Go, position_of
from optimistree.games.go.game import Game
from optimistree.workers import InlinePool, RayPool, ThreadPool, WorkerError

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
        _exercise(InlinePool())
        _exercise(threads)


@contextlib.contextmanager
def open_pool(options: PoolOptions, *, compiled: bool = True) -> Iterator[Pool]:
    """Threads gain nothing unless the problem is known to be compiled."""
    try:
        with contextlib.closing(_new_pool(options, compiled)) as pool:
            yield pool
    except WorkerError as error:
        raise UserError(error) from None


@contextlib.contextmanager
def open_go_pool(options: PoolOptions) -> Iterator[Pool]:
    load_kernels()
    with open_pool(options) as pool:
        _exercise(pool)
        yield pool


def _new_pool(options: PoolOptions, compiled: bool) -> Pool:
    cores: int = options.workers or (loky.cpu_count() if compiled or options.on_ray else 1)
    if options.address:
        threads = ACTOR_THREADS if compiled else 1
        return RayPool(options.workers, address=options.address, threads=threads)
    if options.on_ray:
        return RayPool(cores, threads=-(-cores // LOCAL_ACTORS) if compiled else 1)
    if cores > MOST_THREADS:
        raise UserError(f"the limit is {MOST_THREADS} threads; for more workers use --address")
    return ThreadPool(cores) if cores > 1 else InlinePool()


def _exercise(pool: Pool) -> None:
    go, game = Go(2), Game(2)
    search = UCT(go.shape, settings=SETTINGS, memory=2**16)
    drive(search, go, position_of(game, "b"), pool, Budget(rollouts=1 + 2 * pool.workers))
    if batch := search.ask(1):
        search.cancel(batch)
    search.advance(search.choices()[0].action)
