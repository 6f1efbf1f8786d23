"""The one loop: it keeps a search's batches in flight on a pool until the budget is spent."""

import functools
import logging
import math
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from optimistree.engine.inline import InlinePool
from optimistree.engine.pacing import BLIND_SHARE, Pacer
from optimistree.engine.protocol import Arrays, Batch, Evaluator, Pool, Problem, Search, new_flag

BATCHES_PER_WORKER = 2  # one running, and the next queued behind it
INLINE_BATCH = 32
GLANCE = 0.01  # the seconds between looks at the budget


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A search ends at the first of these limits."""

    rollouts: int | None = None
    seconds: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def checked(cls, name: str, count: float | None, seconds: float | None) -> "Budget":
        """From a user's arguments, of which the count goes by this name."""
        if count is None and seconds is None:
            raise ValueError(f"give {name}=, seconds= or both")
        if count is not None and not (1 <= count < math.inf and count == int(count)):
            raise ValueError(f"{name} must be a whole number, at least 1, not {count}")
        if seconds is not None and not 0 < seconds < math.inf:
            raise ValueError(f"seconds must be above 0, not {seconds}")
        return cls(rollouts=None if count is None else int(count), seconds=seconds)

    def after(self, rollouts: int) -> "Budget":
        return self if self.rollouts is None else replace(self, rollouts=self.rollouts - rollouts)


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
        evaluator = pool.worker.evaluator(problem)
        if (pool.batch or 1) > 1 or not _drive_loop(search, evaluator, position, meter):
            _drive_batches(search, evaluator, position, meter, pool.batch or INLINE_BATCH)
    else:
        pool.begin(problem, position)
        _Flight(search, pool, meter, functools.partial(drive, search, problem, position)).run()
    return meter.done


def _drive_loop(search: Search, evaluator: Evaluator, position: Arrays, meter: _Meter) -> bool:
    """Run the search's own loop, if it has one, in slices that change nothing but let us stop."""
    size = 1
    while not meter.spent:
        start = time.perf_counter()
        made = search.simulate(evaluator, position, min(size, meter.rollouts))
        if not made:
            return made is not None
        meter.done += made
        rate = made / max(time.perf_counter() - start, 1e-9)
        size = max(1, min(16 * size, int(rate * min(GLANCE, meter.seconds))))
    return True


def _drive_batches(
    search: Search, evaluator: Evaluator, position: Arrays, meter: _Meter, largest: int
) -> None:
    """One batch at a time, on a schedule that no clock affects."""
    stop = new_flag()
    while not meter.spent:
        size = max(1, min(largest, int(BLIND_SHARE * search.finished)))
        if (batch := search.ask(min(size, meter.rollouts))) is None:
            return
        try:
            meter.done += search.tell(batch, evaluator.evaluate(position, batch.jobs, stop))
        finally:
            search.cancel(batch)


class _Flight:
    """The batches that a search has out on a pool."""

    def __init__(
        self, search: Search, pool: Pool, meter: _Meter, drive_on: Callable[[Pool, Budget], int]
    ) -> None:
        self._search, self._pool, self._meter, self._drive_on = search, pool, meter, drive_on
        self._alone: InlinePool | None = None
        self._pacer = Pacer()
        self._out: dict[int, tuple[Batch, float]] = {}
        self._rollouts_out = 0

    def run(self) -> None:
        try:
            while not self._meter.spent:
                self._fill()
                if self._out:
                    self._land()
                elif self._pool.workers or not self._work_alone():
                    return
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

    def _work_alone(self) -> bool:
        """Search in the root for a moment, then look for workers again. False if it is all done."""
        if self._alone is None:
            self._alone = InlinePool()
            logging.getLogger("optimistree").warning("No worker answers; the root searches alone.")
        meter, made = self._meter, self._drive_on(self._alone, Budget(rollouts=1))
        moment = Budget(rollouts=meter.rollouts - made, seconds=min(GLANCE, meter.seconds))
        meter.done += made + self._drive_on(self._alone, moment)
        self._pool.collect(0)
        return made > 0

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
