"""Having Go's kernels compiled and loaded before a move needs them."""

import contextlib
import gc
import sys
import time
from collections.abc import Iterator
from typing import Any

from numba.core import event

from optimistree.engine import UCT, Budget, drive
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.player.endgame import assess
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.workers import InlinePool, ThreadPool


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
