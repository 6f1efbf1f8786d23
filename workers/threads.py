"""Rollouts on threads. Compiled evaluators release the GIL, so they run side by side."""

import queue
import threading
from collections.abc import Hashable

import loky

from optimistree.engine.loop.inline import Worker, exits_as_errors
from optimistree.engine.loop.pacing import Pins
from optimistree.engine.loop.protocol import (
    CLOSED,
    Arrays,
    Batch,
    Flag,
    Pool,
    Problem,
    Reply,
    WorkerError,
    new_flag,
)

_Order = tuple[Problem, Arrays, Batch, Flag]


class ThreadPool(Pool):
    """Threads that take batches from one queue. The default is one for each usable core."""

    def __init__(self, workers: int | None = None, *, pins: Pins | None = None) -> None:
        workers = loky.cpu_count() if workers is None else workers
        if workers < 1:
            raise ValueError(f"a pool needs at least one worker, not {workers}")
        super().__init__(dict.fromkeys(range(workers), 1), pins)
        self._orders: queue.SimpleQueue[_Order | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[tuple[Flag, Reply | Exception]] = queue.SimpleQueue()
        self._stop, self._closed = new_flag(), False
        self._threads = [
            threading.Thread(target=self._work, name="rollouts", daemon=True) for _ in self.groups
        ]
        for thread in self._threads:
            thread.start()

    def check(self) -> None:
        self._check_open()
        if threading.current_thread() in self._threads:
            raise WorkerError("a pool's own worker cannot search on it; leave out that `pool=`")
        if not self._threads[0].is_alive():
            raise WorkerError("a forked process has none of this pool's threads; make a new pool")

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self._orders.put((*self._task, batch, self._stop))

    def collect(self, timeout: float) -> Reply | None:
        self._check_open()
        try:
            stop, reply = self._replies.get(timeout=timeout)
        except queue.Empty:
            return None
        if stop is not self._stop:
            return None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def halt(self) -> None:
        self._stop[0] = True
        self._stop = new_flag()

    def close(self) -> None:
        self._closed = True
        self.halt()
        for _ in range(self.workers):
            self._orders.put(None)

    def _check_open(self) -> None:
        if self._closed:
            raise WorkerError(CLOSED)

    def _work(self) -> None:
        worker = Worker()
        while (order := self._orders.get()) is not None:
            problem, position, batch, stop = order
            try:
                with exits_as_errors():
                    reply = Reply(batch, *worker.run(problem, position, batch.jobs, stop))
                self._replies.put((stop, reply))
            except Exception as error:
                self._replies.put((stop, error))
