"""Starting a Go player, whose kernels and workers get ready in the background."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Future

import psutil

from optimistree.app.common.compiling import (
    compile_progress,
    exercise,
    exercise_network,
    load_kernels,
)
from optimistree.app.common.errors import UserError
from optimistree.app.common.options import GoOptions
from optimistree.app.common.processes import family, kill
from optimistree.app.common.startup import open_pool
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go import Game, Player
from optimistree.games.go.network.network import load_network
from optimistree.games.go.priors.weights import SHIPPED, load_weights
from optimistree.workers.ray.local import remove_homes

LOAD_SECONDS = 1.0  # kernels that are not loaded by then are most likely being compiled
COMPILING = "The engine is loading; the first time only, it is compiled. Its first reply will wait."


class Startup:
    """A `player` whose game may be shown and played at once.

    Wait for `ready` before searching or counting, or this thread would compile the kernels too.
    Ray may then still be starting, and the root stands in for it.
    """

    def __init__(self, options: GoOptions, game: Game, quiet: bool) -> None:
        self.ready, self.pool = Future[None](), Future[Pool]()
        self.player = Player(game, options.for_player(), pool=self.pool)
        self._options, self._quiet, self._leaving = options, quiet, threading.Event()
        self._thread = threading.Thread(target=self._hold_pool, name="pool")
        self._thread.start()

    def wait_briefly(self) -> bool:
        """Whether it is ready in the time that loading from the cache takes."""
        return bool(futures.wait([self.ready], LOAD_SECONDS).done)

    def close(self) -> None:
        """Let any compiling finish, so that the next start is quick, and stop the workers."""
        try:
            self.player.stop_pondering()
        finally:
            self._leaving.set()
            self._thread.join()

    def abort(self) -> None:
        """For a process that is about to end, and its compilers with it."""
        if self.pool.done():
            return self.close()
        self._leaving.set()
        if self._options.on_ray:  # nothing gentler cuts its start short
            kill(family(psutil.Process())[1:])
            remove_homes()

    def _hold_pool(self) -> None:
        """Ray's processes die with the thread that started them, so this one stays."""
        try:
            load_kernels(quiet=self._quiet)
            if self._options.on_ray and not self._options.network_file:
                self.ready.set_result(None)
            with open_pool(self._options, gpus=self._options.gpus) as pool:
                self._exercise(pool)
                self.pool.set_result(pool)
                if not self.ready.done():
                    self.ready.set_result(None)
                self._leaving.wait()
        except Exception as error:
            for future in (self.pool, self.ready):
                if not future.done():
                    future.set_exception(error)

    def _exercise(self, pool: Pool) -> None:
        exercise(pool)
        if self._options.network_file:
            with compile_progress(quiet=self._quiet):
                exercise_network(self.player.options, pool)


@contextlib.contextmanager
def start_player(
    options: GoOptions,
    game: Game | None = None,
    *,
    quiet: bool = False,
    failed: Callable[[], None] = lambda: None,
) -> Iterator[Startup]:
    """If the workers cannot start, `failed` is called, and leaving the block raises the error."""
    try:
        load_weights(options.weights or SHIPPED)
        if options.network_file:
            load_network(options.network_file)
    except ValueError as error:
        raise UserError(error) from None
    startup = Startup(options, game or Game(19, rules=options.rule_set), quiet)
    startup.pool.add_done_callback(lambda started: failed() if started.exception() else None)
    try:
        try:
            yield startup
        except Exception:
            startup.close()
            raise
        startup.close()
    except (KeyboardInterrupt, SystemExit):
        startup.abort()
        raise
    startup.pool.result()


@contextlib.contextmanager
def open_player(options: GoOptions, game: Game | None = None) -> Iterator[Player]:
    """A player whose workers have started, and stop when the block is left."""
    with start_player(options, game) as startup:
        startup.pool.result()
        yield startup.player
