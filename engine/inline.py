"""The pool of one: rollouts run in the caller's thread, and a seeded run repeats exactly."""

import time
from collections import deque
from collections.abc import Hashable

from optimistree.engine.protocol import (
    Arrays,
    Batch,
    Evaluator,
    Flag,
    Pool,
    Problem,
    Reply,
    new_flag,
)

Timed = tuple[Arrays, float]  # results, and the seconds they took


class Worker:
    """One thread's means to run batches, in any pool. It keeps its evaluator between moves."""

    def __init__(self) -> None:
        self._problem: Problem | None = None

    def evaluator(self, problem: Problem) -> Evaluator:
        if problem is not self._problem and problem != self._problem:
            self._evaluator = problem.evaluator()
        self._problem = problem
        return self._evaluator

    def run(self, problem: Problem, position: Arrays, jobs: Arrays, stop: Flag) -> Timed:
        evaluator = self.evaluator(problem)
        start = time.perf_counter()
        results = evaluator.evaluate(position, jobs, stop)
        return results, time.perf_counter() - start


class InlinePool(Pool):
    """Runs each batch when its reply is collected.

    `batch` is the most rollouts to ask for at once. By default that is one where a search has a
    loop for the problem, and else a few, which share the cost of a call from Python.
    """

    def __init__(self, batch: int | None = None) -> None:
        if batch is not None and batch < 1:
            raise ValueError(f"a batch needs at least one rollout, not {batch}")
        super().__init__({0: 1}, None)
        self.batch = batch
        self.worker = Worker()
        self._queue: deque[Batch] = deque()

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def submit(self, batch: Batch, crew: Hashable, seconds: float) -> None:
        self._queue.append(batch)

    def collect(self, timeout: float) -> Reply | None:
        if not self._queue:
            return None
        batch = self._queue.popleft()
        return Reply(batch, *self.worker.run(*self._task, batch.jobs, new_flag()))

    def halt(self) -> None:
        self._queue.clear()
