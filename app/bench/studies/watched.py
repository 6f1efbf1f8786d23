"""Wrappers for measuring: a pool that keeps a log, and a problem whose rollouts take time."""

import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from optimistree.engine.loop.protocol import (
    Arrays,
    Batch,
    Evaluator,
    Flag,
    Pool,
    Problem,
    Reply,
    size_of,
)
from optimistree.engine.uct.jobs import Jobs

NAP_SECONDS = 0.2  # the longest sleep between looks at the stop flag


class WatchedPool(Pool):
    """Another pool, with a note of all that goes through it."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._sent = pool, dict[int, float]()
        self.pacer, self.remote, self.poll_seconds = pool.pacer, pool.remote, pool.poll_seconds
        self.latencies: list[float] = []
        self.rollouts = self.jobs = self.bytes = 0
        self.working = 0.0

    @property
    def groups(self) -> Mapping[Hashable, int]:  # type: ignore[override]
        return self._pool.groups

    def now(self) -> float:
        return self._pool.now()

    def busy(self) -> float:
        return self._pool.busy()

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._pool.begin(problem, position)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self._sent[batch.id] = self.now()
        self.rollouts += batch.rollouts
        self.jobs += batch.size
        self.bytes += size_of(batch.jobs)
        self._pool.submit(batch, group, seconds)

    def collect(self, timeout: float) -> Reply | None:
        reply = self._pool.collect(timeout)
        if reply is not None and reply.results is not None:
            self.latencies.append(self.now() - self._sent.pop(reply.batch.id))
            self.bytes += size_of(reply.results)
            self.working += reply.seconds
        return reply

    def halt(self) -> None:
        self._pool.halt()


@dataclass(frozen=True)
class Sleepy:
    """A problem that also sleeps for each rollout, so that one core can stand in for many."""

    problem: Problem
    seconds: float

    def evaluator(self) -> "_Sleeper":
        return _Sleeper(self.problem.evaluator(), self.seconds)


@dataclass(frozen=True)
class _Sleeper:
    evaluator: Evaluator
    seconds: float

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        """A batch's sleeps are taken together, or waking from them would fill the real cores."""
        is_uct = len(jobs) == len(Jobs._fields)
        rollouts = int(Jobs(*jobs).rollouts.sum()) if is_uct else len(jobs[0])
        until = time.perf_counter() + self.seconds * rollouts
        results = self.evaluator.evaluate(position, jobs, stop)
        while (left := until - time.perf_counter()) > 0:
            if stop[0]:
                return self.evaluator.evaluate(position, jobs, stop)  # nothing unearned counts
            time.sleep(min(left, NAP_SECONDS))
        return results
