"""Wrappers for measuring: a pool that keeps a log, and a problem whose rollouts take time."""

import itertools
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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
from optimistree.engine.puct.jobs import Jobs as PuctJobs
from optimistree.engine.uct.jobs import MAX_DEPTH, Jobs

NAP_SECONDS = 0.2  # the longest sleep between looks at the stop flag
WEIGHTS = np.random.default_rng(0).integers(2**63, size=MAX_DEPTH, dtype=np.uint64)  # of a hash


class WatchedPool(Pool):
    """Another pool, with a note of all that goes through it."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._sent = pool, dict[int, tuple[float, int]]()
        self.pacer, self.remote, self.poll_seconds = pool.pacer, pool.remote, pool.poll_seconds
        self.latencies: list[float] = []
        self.rollouts = self.jobs = self.bytes = 0
        self.working = self.seconds = 0.0  # of all threads; of the searches, from start to end
        self._events = itertools.count()
        self._answered: list[tuple[Batch, int, int]] = []  # with the events of sending and answer

    @property
    def groups(self) -> Mapping[Hashable, int]:  # type: ignore[override]
        return self._pool.groups

    def now(self) -> float:
        return self._pool.now()

    def busy(self) -> float:
        return self._pool.busy()

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._began = self.now()
        self._pool.begin(problem, position)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self._sent[batch.id] = self.now(), next(self._events)
        self.rollouts += batch.rollouts
        self.jobs += batch.size
        self.bytes += size_of(batch.jobs)
        self._pool.submit(batch, group, seconds)

    def collect(self, timeout: float) -> Reply | None:
        reply = self._pool.collect(timeout)
        if reply is not None and reply.results is not None:
            when, event = self._sent.pop(reply.batch.id)
            self.latencies.append(self.now() - when)
            self._answered.append((reply.batch, event, next(self._events)))
            self.bytes += size_of(reply.results)
            self.working += reply.seconds
        return reply

    def halt(self) -> None:
        self._pool.halt()
        self.seconds += self.now() - self._began

    def repeated(self) -> float:
        """The share of the answered jobs that were sent while one with the same path was out.

        PUCT sends no such job.
        """
        if not self._answered or isinstance(self._answered[0][0].jobs, PuctJobs):
            return 0.0
        batches, *events = zip(*self._answered, strict=True)
        sent, answered = np.repeat(events, [batch.size for batch in batches], axis=1)
        paths = np.concatenate([_hash_paths(batch.jobs) for batch in batches])
        order = np.lexsort((sent, paths))
        earlier, later = order[:-1], order[1:]
        again = (paths[earlier] == paths[later]) & (sent[later] < answered[earlier])
        return float(again.sum() / len(paths))


def _hash_paths(jobs: Arrays) -> NDArray[np.uint64]:
    """Of UCT's paths, or of OLOP's sequences."""
    if not isinstance(jobs, Jobs):
        return (jobs[0] + np.uint64(1)) @ WEIGHTS[: jobs[0].shape[1]]
    depth = np.arange(len(jobs.path)) - np.repeat(jobs.start[:-1], np.diff(jobs.start))
    sums = np.zeros(len(jobs.path) + 1, np.uint64)
    np.cumsum((jobs.path + np.uint64(1)) * WEIGHTS[depth], out=sums[1:])
    return np.diff(sums[jobs.start])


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
