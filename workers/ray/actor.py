"""The Ray actor that runs a pool's batches."""

import os
import sys
import threading
from concurrent import futures

import cloudpickle

from optimistree.engine import UCT, Shape
from optimistree.engine.loop.inline import Timed, Worker, exits_as_errors
from optimistree.engine.loop.protocol import Arrays, Flag, Problem, WorkerError, new_flag
from optimistree.engine.loop.splitting import combine, divide
from optimistree.workers.ray import wire
from optimistree.workers.ray.version import build

Answer = tuple[bytes, float] | None  # results and their seconds, or None if the batch was not run
_Task = tuple[Problem, Arrays, Flag]


class Actor:
    """Divides each batch among its threads. `halt` and `ping` do not queue behind batches.

    The pool numbers its searches, each from one position, and calls that number a generation.
    Calls may arrive in any order, so a batch runs only if its generation is the newest and has
    not been halted.
    """

    def __init__(self, threads: int, environment: dict[str, str], path: list[str]) -> None:
        os.environ.update(environment)
        sys.path += [folder for folder in path if folder not in sys.path]
        self._threads, self._local = futures.ThreadPoolExecutor(threads), threading.local()
        self._size = threads
        self._lock = threading.Lock()  # calls may overlap, and may overtake each other
        self._generation, self._halted = -1, -1
        self._running: dict[int, tuple[int, Flag]] = {}  # each batch's generation and flag
        # A process's first kernel takes most of a second to load, so do that before any batch.
        UCT(Shape(1), memory=2**12).ask(1)

    def build(self) -> str:
        return build()

    def ping(self) -> int:
        return os.getpid()

    def run(
        self,
        generation: int,
        problem: bytes | None,
        position: bytes | None,
        jobs: tuple[bytes, bytes],
        seconds: float,
    ) -> Answer:
        """The root sends the problem and the position until it has seen that they arrived."""
        stop = new_flag()
        with self._lock:
            if position is not None and generation > self._generation:
                if problem is not None:
                    self._problem = _unpickle(problem)
                self._position, self._generation = wire.unpack(position), generation
            if generation != self._generation or generation <= self._halted:
                return None
            task = self._problem, self._position, stop
            self._running[id(stop)] = generation, stop
        try:
            return self._run_batch(task, wire.unpack_jobs(*jobs), seconds)
        finally:
            with self._lock:
                del self._running[id(stop)]

    def halt(self, generation: int) -> None:
        with self._lock:
            self._halted = max(self._halted, generation)
            for its_generation, stop in self._running.values():
                stop[0] |= its_generation <= generation

    def _run_batch(self, task: _Task, jobs: Arrays, seconds: float) -> Answer:
        """When the time is up, the threads stop and what they have is the answer."""
        parts = divide(jobs, self._size) if self._size > 1 else [jobs]
        running = [self._threads.submit(self._run_part, task, part) for part in parts]
        futures.wait(running, min(seconds, threading.TIMEOUT_MAX))
        task[-1][0] = True
        results, times = zip(*[part.result() for part in running], strict=True)
        return wire.pack(combine(jobs, list(results)) if parts[1:] else results[0]), sum(times)

    def _run_part(self, task: _Task, jobs: Arrays) -> Timed:
        if not hasattr(self._local, "worker"):
            self._local.worker = Worker()
        worker: Worker = self._local.worker
        problem, position, stop = task
        with exits_as_errors():
            return worker.run(problem, position, jobs, stop)


def _unpickle(problem: bytes) -> Problem:
    try:
        with exits_as_errors():
            return cloudpickle.loads(problem)  # type: ignore[no-any-return]
    except ModuleNotFoundError as error:
        raise WorkerError(
            f"a worker cannot import {error.name}. Install it on every node, or send it along: "
            f"call cloudpickle.register_pickle_by_value({error.name}) before searching"
        ) from error
