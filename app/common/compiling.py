"""Having Go's kernels compiled and loaded before a move needs them.

A process compiles one function at a time, so child processes share the work and fill the cache.
"""

import contextlib
import gc
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import loky
import numpy as np

from optimistree.engine import UCT
from optimistree.engine.kernels import cache
from optimistree.engine.kernels.children import start_child
from optimistree.engine.kernels.internals import before_compiling
from optimistree.engine.kernels.jit import compile_for
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.puct.search import load_puct_kernels
from optimistree.engine.uct.jobs import Jobs, blank_results
from optimistree.games.go import Player, PlayerOptions
from optimistree.games.go.player.endgame import assess
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.rollout_search import load_search_kernels, run_small_search
from optimistree.games.go.priors.features import look_at
from optimistree.games.go.priors.model import SCORER, score_move
from optimistree.games.go.priors.weights import SHIPPED, load_weights
from optimistree.games.go.rules.board import PASS, new_board
from optimistree.games.go.rules.game import Game
from optimistree.workers import InlinePool

SMALL_BOARD, FEW_VISITS = 4, 4

_loading = threading.Lock()


@contextlib.contextmanager
def compile_progress(quiet: bool = False) -> Iterator[Callable[[], None]]:
    """A line that grows while Numba compiles, or when the function that this gives is called."""
    last = None

    def grow() -> None:
        nonlocal last
        if not quiet and (last is None or time.monotonic() > last + 0.5):
            text = "Compiling the engine, this once" if last is None else "."
            print(text, end="", file=sys.stderr, flush=True)
            last = time.monotonic()

    try:
        with before_compiling(grow):
            yield grow
    finally:
        if last is not None:
            print(file=sys.stderr)


def load_kernels(*, quiet: bool = False) -> None:
    """Run every Go kernel once, so that no move has to wait for the compiler."""
    with _loading, compile_progress(quiet) as report:
        if _must_compile() and cache.is_writable():
            with contextlib.suppress(OSError):  # what the children leave undone is done below
                _compile_in_children(report)
        load_search_kernels()
        gc.freeze()


def exercise(pool: Pool) -> None:
    """Have the root and each worker load Go's kernels."""
    run_small_search(pool)
    # A full collection of all that Numba and Ray have made would stall a move for up to 0.4 s.
    gc.freeze()


def exercise_network(options: PlayerOptions, pool: Pool) -> None:
    """Have the root and each worker load the network, and the kernels that go with it."""
    visits = FEW_VISITS * pool.workers
    small = replace(options, playouts=visits, seconds=None, level=None, ponder=False)
    player = Player(Game(SMALL_BOARD), small, pool=pool)
    player.move()
    load_puct_kernels()
    gc.freeze()


def _run_rollouts() -> None:
    game = Game(2)
    game.play("b", None)
    assess(game, "w")


def _run_tree() -> None:
    search = UCT(Go(2).shape, settings=SETTINGS, memory=2**16)
    if batch := search.ask(1):
        search.cancel(batch)
    if batch := search.ask(1):
        search.tell(batch, blank_results(search.shape, Jobs(*batch.jobs)))


def _compile_priors() -> None:
    scorer, board = np.zeros(1, SCORER)[0], new_board(2)[0]
    compile_for(look_at, scorer["seen"], board)
    compile_for(score_move, load_weights(SHIPPED), scorer, board, PASS)


def _run_serially() -> None:
    run_small_search(InlinePool())


def _run_in_batches() -> None:
    run_small_search(InlinePool(batch=2))


# The steps of a stage share few routines. The second stage calls what the first has compiled.
_STAGES = (_run_rollouts, _run_tree, _compile_priors), (_run_serially, _run_in_batches)


class _NotCached(BaseException):
    """No handler of errors is to catch it."""


def _must_compile() -> bool:
    caller = threading.current_thread()

    def refuse() -> None:
        if threading.current_thread() is caller:
            raise _NotCached

    with contextlib.suppress(_NotCached), before_compiling(refuse):
        load_search_kernels()
        return False
    return True


def _compile_in_children(report: Callable[[], None]) -> None:
    report()
    with contextlib.ExitStack() as stack:
        count = min(loky.cpu_count(), len(_STAGES[0]))
        children = [stack.enter_context(_start_child()) for _ in range(count)]
        for stage in _STAGES:
            for i, (orders, _) in enumerate(children):
                print(*(step.__name__ for step in stage[i::count]), file=orders, flush=True)
            for _, answers in children:
                while answers.readline() == "compiling\n":
                    report()


@contextlib.contextmanager
def _start_child() -> Iterator[tuple[Any, Any]]:
    with start_child(_serve_parent, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child.stdin, child.stdout
        finally:
            child.kill()


def _serve_parent() -> None:
    """Take the steps that each line names. End at once with the parent, however it ends."""
    orders = queue.SimpleQueue[str]()

    def listen() -> None:
        for line in sys.stdin:
            orders.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # the process is short-lived
    with before_compiling(lambda: print("compiling", flush=True)):
        while True:
            for name in orders.get().split():
                globals()[name]()
            print("done", flush=True)
