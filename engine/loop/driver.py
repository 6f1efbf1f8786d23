"""The one loop: it keeps a search's batches in flight on a pool until the budget is spent."""

import functools
import logging
import math
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from optimistree.engine.loop.dispatch import Dispatcher
from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.loop.pacing import BLIND_SHARE
from optimistree.engine.loop.protocol import (
    POLL_SECONDS,
    Arrays,
    Evaluator,
    Pool,
    Problem,
    Search,
    Trusted,
    WorkerError,
    new_flag,
)
from optimistree.engine.loop.turns import turn_on

INLINE_BATCH = 32
WORKER_SECONDS = 90.0  # how long a search waits for a new worker, when it has none


@dataclass(frozen=True, kw_only=True)
class Budget:
    """A search ends at the first of these limits."""

    rollouts: int | None = None
    seconds: float | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    # Called a hundred times a second, when it is safe to read the tree. True ends the search.
    watch: Callable[[], bool] | None = None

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

    def after(self, rollouts: int, seconds: float = 0.0) -> "Budget":
        return replace(
            self,
            rollouts=None if self.rollouts is None else self.rollouts - rollouts,
            seconds=None if self.seconds is None else self.seconds - seconds,
        )


class _Meter:
    """What is left of a budget."""

    def __init__(self, budget: Budget, now: Callable[[], float]) -> None:
        self.done, self._now = 0, now
        self._stop, self._watch, self._watched = budget.stop, budget.watch, now()
        self._rollouts = sys.maxsize if budget.rollouts is None else budget.rollouts
        seconds = math.inf if budget.seconds is None else budget.seconds
        self.deadline = now() + seconds

    @property
    def rollouts(self) -> int:
        return self._rollouts - self.done

    @property
    def seconds(self) -> float:
        return max(0.0, self.deadline - self._now())

    @property
    def spent(self) -> bool:
        if self._watch and self._now() >= self._watched + POLL_SECONDS / 2:
            self._watched = self._now()
            if self._watch():
                return True
        return self.rollouts <= 0 or not self.seconds or self._stop.is_set()


def drive(search: Search, problem: Problem, position: Arrays, pool: Pool, budget: Budget) -> int:
    """Search from `position`, and return the number of new rollouts.

    However this ends, no batch stays in flight and no virtual loss stays in the tree. If another
    thread is searching on the pool, this waits for it, and only then do the budget's seconds run.
    """
    if isinstance(pool, InlinePool):
        meter = _Meter(budget, pool.now)
        with pool.worker() as worker:
            evaluator = worker.evaluator(problem)
            if (pool.batch or 1) > 1 or not _drive_loop(search, evaluator, position, meter):
                _drive_batches(search, evaluator, position, meter, pool.batch or INLINE_BATCH)
        return meter.done
    with turn_on(pool, budget.stop) as granted:
        meter = _Meter(budget, pool.now)
        if granted:
            _drive_pool(search, problem, position, pool, meter)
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
        size = max(1, min(16 * size, int(rate * min(POLL_SECONDS, meter.seconds))))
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


def _drive_pool(
    search: Search, problem: Problem, position: Arrays, pool: Pool, meter: _Meter
) -> None:
    pool.pacer.turn_to(problem)
    pool.begin(problem, position)
    trusted = isinstance(problem, Trusted)
    dispatcher = Dispatcher(search, pool, meter.rollouts, meter.seconds, trusted)
    try:
        if trusted:
            root = functools.partial(drive, search, problem, position, InlinePool())
            _with_the_roots_help(dispatcher, pool, meter, root)
        else:
            _on_workers_alone(dispatcher, pool, meter)
    finally:
        dispatcher.abandon()


def _on_workers_alone(dispatcher: Dispatcher, pool: Pool, meter: _Meter) -> None:
    last_seen = pool.now()
    while not meter.spent:
        dispatcher.fill(meter.rollouts, meter.deadline)
        if pool.groups and not dispatcher:
            return
        if pool.groups:
            last_seen = pool.now()
        elif pool.now() > last_seen + WORKER_SECONDS:
            raise WorkerError(f"every worker is lost, and none came in {WORKER_SECONDS:.0f} s")
        meter.done += dispatcher.receive(min(pool.poll_seconds, meter.seconds))


def _with_the_roots_help(
    dispatcher: Dispatcher, pool: Pool, meter: _Meter, root: Callable[[Budget], int]
) -> None:
    warned = False
    while not meter.spent:
        dispatcher.fill(meter.rollouts, meter.deadline)
        if dispatcher and not (dispatcher.stalled and _can_help(pool)):
            meter.done += dispatcher.receive(min(pool.poll_seconds, meter.seconds))
            continue
        if pool.groups and not dispatcher:
            return
        if not pool.groups and not warned:
            logging.getLogger("optimistree").warning("No worker answers; the root searches alone.")
            warned = True
        left = meter.rollouts - dispatcher.rollouts
        made = root(Budget(rollouts=left, seconds=min(POLL_SECONDS, meter.seconds)))
        meter.done += made + dispatcher.receive(0 if made else min(POLL_SECONDS, meter.seconds))
        if not made and not dispatcher and not pool.groups:
            return


def _can_help(pool: Pool) -> bool:
    """Whether the root may stand in for workers that are late, with no risk to a deadline."""
    return pool.remote and (pool.pacer.rollout_seconds or math.inf) < POLL_SECONDS / INLINE_BATCH
