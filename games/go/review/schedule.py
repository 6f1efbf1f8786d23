"""Keeping every worker busy with the runs of one review, or of many."""

import pickle
import queue
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from optimistree.engine import Budget, drive
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Arrays, Batch, Pool, Search
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.games.go.player.player import Player, Watch
from optimistree.games.go.review.mistakes import Evaluations
from optimistree.games.go.review.runs import Run, Runs, packed

LEAST_MEMORY = 2**24  # bytes, for each worker's tree

Found = tuple[Run, Evaluations]


class Schedule(Search):
    """A queue of runs, which may grow while they are searched. A "rollout" is a whole run."""

    largest_batch = 1024
    room = sys.maxsize

    def __init__(self, player: Player, watch: Watch | None = None) -> None:
        options, self._player, self._watch = player.options, player, watch
        network = SharedFile.of(Path(options.network)) if options.network else None
        # The same game gets the same review, unless a seed asks for another.
        self._problem = Runs(replace(options, seed=options.seed or 0), network)
        self._waiting, self._ledger = deque[Run](), Ledger[list[Run]]()
        self._found = queue.SimpleQueue[Found | None]()
        self.finished = 0

    def add(self, runs: Iterable[Run], *, first: bool = False) -> None:
        (self._waiting.extendleft if first else self._waiting.extend)(runs)

    def results(self) -> Iterator[Found]:
        """Parts of runs as they are found, until none is left or the watch ends them."""
        pool = self._player.pool(wait=self._watch is None)
        self._player.stop_pondering()
        return self._search_here() if pool.synchronous else self._search_on(pool)

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        runs = [self._waiting.popleft() for _ in range(min(rollouts, len(self._waiting)))]
        return self._ledger.open(len(runs), (packed(runs),), runs) if runs else None

    def tell(self, batch: Batch, results: Arrays) -> int:
        runs = self._ledger.close(batch) or []
        for run, found in zip(runs, results[0], strict=False):
            self._found.put((run, pickle.loads(found)))
        self.finished += len(runs)
        return len(runs)

    def cancel(self, batch: Batch) -> None:
        self.add(self._ledger.close(batch) or [], first=True)

    def _search_here(self) -> Iterator[Found]:
        player = self._problem.player()
        while self._waiting and not self._is_ended():
            run = self._waiting.popleft()
            for number, evaluation in run.search(player, self._watch):
                yield run, {number: evaluation}

    def _search_on(self, pool: Pool) -> Iterator[Found]:
        """The driver has a thread of its own, so that no worker waits for the caller."""
        options, budget = self._problem.options, Budget(watch=self._watch)
        memory = max(options.memory // max(pool.workers, 1), LEAST_MEMORY)
        problem = replace(self._problem, options=replace(options, memory=memory))
        with ThreadPoolExecutor(1) as executor:
            try:
                while self._waiting and not self._is_ended():
                    driving = executor.submit(drive, self, problem, (), pool, budget)
                    driving.add_done_callback(lambda _: self._found.put(None))
                    yield from iter(self._found.get, None)
                    driving.result()
            finally:
                budget.stop.set()

    def _is_ended(self) -> bool:
        return bool(self._watch and self._watch())
