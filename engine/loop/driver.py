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
from optimistree.engine.loop.pacing import CAREFUL_SHARE, costly_in_flight
from optimistree.engine.loop.protocol import (
    POLL_SECONDS,
    Arrays,
    Costly,
    Pool,
    Problem,
    Search,
    Trusted,
    WorkerError,
    costly_batch,
)
from optimistree.engine.loop.turns import turn_on

INLINE_BATCH = 32
WORKER_SECONDS = 90.0  # how long a search waits for a new worker, when it has none

_log = logging.getLogger("optimistree")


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
    shares = isinstance(problem, Costly) and problem.shares_threads
    pool = pool.beside_others() if shares else pool.for_one_search()
    with turn_on(pool, budget.stop) as granted:
        meter = _Meter(budget, pool.now)
        if granted:
            pool.pacer.turn_to(problem)
        if granted and pool.synchronous:
            _one_batch_at_a_time(search, problem, position, pool, meter)
        elif granted:
            _many_in_flight(search, problem, position, pool, meter)
        return meter.done


def _one_batch_at_a_time(
    search: Search, problem: Problem, position: Arrays, pool: Pool, meter: _Meter
) -> None:
    """Only a deadline affects what is asked for, so a seeded search repeats."""
    pool.begin(problem, position)
    try:
        if (pool.batch or 1) == 1 and _simulate(search, pool, meter):
            return
        while not meter.spent:
            size = _inline_size(search, problem, pool, meter)
            if not size or (batch := search.ask(min(size, meter.rollouts))) is None:
                return
            try:
                pool.submit(batch, next(iter(pool.groups)), math.inf)
                if (reply := pool.collect(math.inf)) and reply.results:
                    meter.done += search.tell(batch, reply.results)
                    pool.pacer.record_worker(batch.rollouts, reply.seconds)
            finally:
                search.cancel(batch)
    finally:
        pool.halt()


def _inline_size(search: Search, problem: Problem, pool: Pool, meter: _Meter) -> int:
    """Costly evaluations cannot be cut short, so only the first may end after the deadline."""
    if not (size := costly_batch(problem)):
        return max(1, min(pool.batch or INLINE_BATCH, int(CAREFUL_SHARE * search.finished)))
    size = min(pool.batch or size, costly_in_flight(size, meter.rollouts + meter.done))
    cost = pool.pacer.evaluation_seconds
    return int(min(size, meter.seconds / cost)) if cost and meter.done else size


def _simulate(search: Search, pool: Pool, meter: _Meter) -> bool:
    """Run the search's own loop, if it has one, in slices that change nothing but let us stop."""
    size = 1
    while not meter.spent:
        start = time.perf_counter()
        if not (made := pool.simulate(search, min(size, meter.rollouts))):
            return made is not None
        meter.done += made
        rate = made / max(time.perf_counter() - start, 1e-9)
        size = max(1, min(64 * size, int(rate * min(POLL_SECONDS, meter.seconds))))
    return True


def _many_in_flight(
    search: Search, problem: Problem, position: Arrays, pool: Pool, meter: _Meter
) -> None:
    pool.begin(problem, position)
    dispatcher = Dispatcher(search, problem, pool, meter.rollouts, meter.seconds)
    try:
        if isinstance(problem, Trusted):
            root = functools.partial(_one_batch_at_a_time, search, problem, position, InlinePool())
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
        if pool.groups or pool.preparing:
            last_seen = pool.now()
        elif pool.now() > last_seen + WORKER_SECONDS:
            raise WorkerError(f"every worker is lost, and none came in {WORKER_SECONDS:.0f} s")
        meter.done += dispatcher.receive(min(pool.poll_seconds, meter.seconds))


def _with_the_roots_help(
    dispatcher: Dispatcher, pool: Pool, meter: _Meter, root: Callable[[_Meter], None]
) -> None:
    warned = helping = False
    while not meter.spent:
        dispatcher.fill(meter.rollouts, meter.deadline)
        if dispatcher and not (dispatcher.stalled and _can_help(pool)):
            meter.done += dispatcher.receive(min(pool.poll_seconds, meter.seconds))
            continue
        if pool.groups and not dispatcher:
            return
        if not pool.groups and not warned:
            _log.warning("No worker answers; the root searches alone.")
        elif pool.groups and not helping:
            _log.info("Every batch is late; the root helps.")
        warned, helping = warned or not pool.groups, True
        left = meter.rollouts - dispatcher.rollouts
        budget = Budget(rollouts=left, seconds=min(POLL_SECONDS, meter.seconds))
        root(moment := _Meter(budget, time.perf_counter))
        made = moment.done
        meter.done += made + dispatcher.receive(0 if made else min(POLL_SECONDS, meter.seconds))
        if not made and not dispatcher and not pool.groups:
            return


def _can_help(pool: Pool) -> bool:
    """Whether the root may stand in for workers that are late, with no risk to a deadline."""
    return pool.remote and (pool.pacer.rollout_seconds or math.inf) < POLL_SECONDS / INLINE_BATCH
