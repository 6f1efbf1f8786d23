"""The one loop: it keeps a search's batches in flight on a pool until the budget is spent."""

import math
import sys
import threading
import time
from dataclasses import dataclass, field

from optimistree.engine.inline import InlinePool
from optimistree.engine.pacing import Pacer
from optimistree.engine.protocol import Arrays, Batch, Evaluator, Pool, Problem, Search

BATCHES_PER_WORKER = 2  # one running, and the next queued behind it
GLANCE = 0.01  # the seconds between looks at the budget


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A search ends at the first of these limits."""

    rollouts: int | None = None
    seconds: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)


class _Meter:
    """What is left of a budget."""

    def __init__(self, budget: Budget) -> None:
        self.done = 0
        self._stop = budget.stop
        self._rollouts = sys.maxsize if budget.rollouts is None else budget.rollouts
        seconds = math.inf if budget.seconds is None else budget.seconds
        self._deadline = time.perf_counter() + seconds

    @property
    def rollouts(self) -> int:
        return self._rollouts - self.done

    @property
    def seconds(self) -> float:
        return max(0.0, self._deadline - time.perf_counter())

    @property
    def spent(self) -> bool:
        return self.rollouts <= 0 or not self.seconds or self._stop.is_set()


def drive(search: Search, problem: Problem, position: Arrays, pool: Pool, budget: Budget) -> int:
    """Search from `position`, and return the number of new rollouts.

    However this ends, no batch stays in flight and no virtual loss stays in the tree.
    """
    meter = _Meter(budget)
    if isinstance(pool, InlinePool):
        _drive_inline(search, pool.worker.evaluator(problem), position, meter)
    else:
        pool.begin(problem, position)
        _Flight(search, pool, meter).run()
    return meter.done


def _drive_inline(search: Search, evaluator: Evaluator, position: Arrays, meter: _Meter) -> None:
    """Search in slices. Each job is told before the next is asked, so slicing changes nothing."""
    size = 1
    while not meter.spent:
        start = time.perf_counter()
        made = search.simulate(evaluator, position, min(size, meter.rollouts))
        if not made:
            return
        meter.done += made
        rate = made / max(time.perf_counter() - start, 1e-9)
        size = max(1, min(4 * size, int(rate * min(GLANCE, meter.seconds))))


class _Flight:
    """The batches that a search has out on a pool."""

    def __init__(self, search: Search, pool: Pool, meter: _Meter) -> None:
        self._search, self._pool, self._meter = search, pool, meter
        self._pacer = Pacer()
        self._out: dict[int, tuple[Batch, float]] = {}
        self._rollouts_out = 0

    def run(self) -> None:
        try:
            while not self._meter.spent:
                self._fill()
                if not self._out:
                    return
                self._land()
        finally:
            for batch, _ in self._out.values():
                self._search.cancel(batch)
            self._pool.halt()

    def _fill(self) -> None:
        search, meter = self._search, self._meter
        batches = BATCHES_PER_WORKER * self._pool.workers
        while len(self._out) < batches and (unasked := meter.rollouts - self._rollouts_out) > 0:
            size = self._pacer.batch_size(search.finished, batches, meter.seconds)
            # The last rollouts are shared out, so that no worker is left to finish alone.
            share = -(-meter.rollouts // self._pool.workers)
            batch = search.ask(min(size, share, unasked, search.largest_batch))
            if batch is None:
                return
            self._out[batch.id] = (batch, time.perf_counter())
            self._rollouts_out += batch.rollouts
            self._pool.submit(batch)

    def _land(self) -> None:
        reply = self._pool.collect(min(GLANCE, self._meter.seconds))
        if reply is None or reply.batch.id not in self._out:
            return
        batch, sent = self._out[reply.batch.id]
        if reply.results is None:
            self._search.cancel(batch)
        else:
            self._pacer.record(batch.rollouts, reply.seconds, time.perf_counter() - sent)
            self._meter.done += self._search.tell(batch, reply.results)
        del self._out[batch.id]
        self._rollouts_out -= batch.rollouts
