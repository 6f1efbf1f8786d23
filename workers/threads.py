"""Rollouts on threads. Compiled evaluators release the GIL, so they run side by side."""

import queue
import threading
from collections.abc import Hashable

import loky

from optimistree.engine.inline import Worker
from optimistree.engine.pacing import Pins
from optimistree.engine.protocol import Arrays, Batch, Flag, Pool, Problem, Reply, new_flag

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
        self._stop = new_flag()
        for _ in range(self.workers):
            threading.Thread(target=self._work, name="rollouts", daemon=True).start()

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def submit(self, batch: Batch, crew: Hashable, seconds: float) -> None:
        self._orders.put((*self._task, batch, self._stop))

    def collect(self, timeout: float) -> Reply | None:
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
        self.halt()
        for _ in range(self.workers):
            self._orders.put(None)

    def _work(self) -> None:
        worker = Worker()
        while (order := self._orders.get()) is not None:
            problem, position, batch, stop = order
            try:
                reply = Reply(batch, *worker.run(problem, position, batch.jobs, stop))
                self._replies.put((stop, reply))
            except Exception as error:
                self._replies.put((stop, error))
