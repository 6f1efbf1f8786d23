"""A worker, and the pool whose one worker is the caller's own thread."""

import contextlib
import copy
import time
from collections import deque
from collections.abc import Hashable, Iterator

from optimistree.engine.loop.protocol import (
    Arrays,
    Batch,
    Evaluator,
    Flag,
    Pool,
    Problem,
    Reply,
    Search,
    WorkerError,
    new_flag,
)

Timed = tuple[Arrays, float]  # results, and the seconds they took


class Worker:
    """One thread's means to run batches, in any pool. It keeps its evaluator between moves."""

    def __init__(self) -> None:
        self._problem: Problem | None = None

    def __reduce__(self) -> tuple[type["Worker"], tuple[()]]:
        """An evaluator may hold addresses in this process, so a pickle leaves it behind."""
        return Worker, ()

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


@contextlib.contextmanager
def exits_as_errors() -> Iterator[None]:
    """For a worker's own thread. `sys.exit` there must end neither the worker nor the root."""
    try:
        yield
    except Exception:
        raise
    except BaseException as error:
        what = " ".join([repr(error), *getattr(error, "__notes__", ())])
        raise WorkerError(f"on a worker, the problem's code raised {what}") from error


class InlinePool(Pool):
    """Runs the jobs in the caller's own thread, so that a seeded search repeats exactly.

    `batch` is the most rollouts to ask for at once. By default that is one where a search has a
    compiled loop for the problem, and else a few, which share the cost of a call from Python.
    """

    synchronous = True

    def __init__(self, batch: int | None = None) -> None:
        if batch is not None and batch < 1:
            raise ValueError(f"a batch needs at least one rollout, not {batch}")
        super().__init__({0: 1}, None)
        self.batch = batch
        self._idle: list[Worker] = []
        self._worker: Worker | None = None
        self._queue: deque[Batch] = deque()

    def for_one_search(self) -> "InlinePool":
        """Searches that run at once, in threads or one inside another, need not wait."""
        twin = copy.copy(self)
        twin._queue = deque()
        return twin

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def simulate(self, search: Search, rollouts: int) -> int | None:
        problem, position = self._task
        return search.simulate(self._own_worker().evaluator(problem), position, rollouts)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self._queue.append(batch)

    def collect(self, timeout: float) -> Reply | None:
        if not self._queue:
            return None
        batch = self._queue.popleft()
        return Reply(batch, *self._own_worker().run(*self._task, batch.jobs, new_flag()))

    def halt(self) -> None:
        self._queue.clear()
        if self._worker is not None:
            self._idle.append(self._worker)
        self._worker = None

    def _own_worker(self) -> Worker:
        if self._worker is None:
            try:
                self._worker = self._idle.pop()
            except IndexError:
                self._worker = Worker()
        return self._worker
