"""Rollouts on threads. Compiled evaluators release the GIL, so they run side by side."""

import copy
import queue
import threading
from collections.abc import Hashable

import loky

from optimistree.engine.loop.inline import Worker, exits_as_errors
from optimistree.engine.loop.pacing import Pacer, Pins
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

_Order = tuple["ThreadPool", Problem, Arrays, Batch, Flag]


class ThreadPool(Pool):
    """Threads that take batches from one queue. The default is one for each usable core."""

    _stop: Flag

    def __init__(self, workers: int | None = None, *, pins: Pins | None = None) -> None:
        workers = loky.cpu_count() if workers is None else workers
        if workers < 1:
            raise ValueError(f"a pool needs at least one worker, not {workers}")
        super().__init__(dict.fromkeys(range(workers), 1), pins)
        self._orders: queue.SimpleQueue[_Order | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._make_own_parts()
        self._threads = [
            threading.Thread(target=self._work, args=[number], name="rollouts", daemon=True)
            for number in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def check(self) -> None:
        self._check_open()
        if threading.current_thread() in self._threads:
            raise WorkerError("a pool's own worker cannot search on it; leave out that `pool=`")
        if not self._threads[0].is_alive():
            raise WorkerError("a forked process has none of this pool's threads; make a new pool")

    def beside_others(self) -> "ThreadPool":
        """A twin, whose batches join the same queue."""
        twin = copy.copy(self)
        twin.pacer = Pacer(self.pacer.pins)
        twin._make_own_parts()
        return twin

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self._orders.put((self, *self._task, batch, self._stop))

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
        self._closed.set()
        self.halt()
        for _ in range(self.workers):
            self._orders.put(None)

    def _make_own_parts(self) -> None:
        self._replies: queue.SimpleQueue[tuple[Flag, Reply | Exception]] = queue.SimpleQueue()
        self._stop, self._workers = new_flag(), [Worker() for _ in self.groups]

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise WorkerError(CLOSED)

    def _work(self, number: int) -> None:
        while (order := self._orders.get()) is not None:
            sender, problem, position, batch, stop = order
            worker = sender._workers[number]
            try:
                with exits_as_errors():
                    reply = Reply(batch, *worker.run(problem, position, batch.jobs, stop))
                sender._replies.put((stop, reply))
            except Exception as error:
                sender._replies.put((stop, error))
