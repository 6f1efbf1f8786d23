"""The far end of a Ray pool."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cloudpickle

from optimistree.engine import UCT, Shape
from optimistree.engine.inline import Worker
from optimistree.engine.protocol import Arrays, Flag, Problem, WorkerError, new_flag
from optimistree.workers import wire
from optimistree.workers.version import build

Answer = tuple[bytes, float] | None  # results and their seconds, or None if the batch was not run


class Actor:
    """Runs batches on its threads. `halt` and `ping` come by a lane of their own, past the queue.

    A round is the time between two halts: one search, from one position.
    """

    def __init__(self, threads: int, environment: dict[str, str], path: list[str]) -> None:
        os.environ.update(environment)
        sys.path += [folder for folder in path if folder not in sys.path]
        self._threads, self._local = ThreadPoolExecutor(threads), threading.local()
        self._lock = threading.Lock()  # calls may overlap, and may overtake each other
        self._round, self._halted = -1, -1
        self._stop = new_flag()
        # A process's first kernel takes most of a second to load, which no batch should wait for.
        UCT(Shape(1), memory=2**12).ask(1)

    def build(self) -> str:
        return build()

    def ping(self) -> None:
        pass

    def run(
        self, round_: int, problem: bytes | None, position: bytes | None, bundle: list[bytes]
    ) -> list[Answer]:
        """The root sends the problem and the position until it has seen that they arrived."""
        with self._lock:
            if position is not None and round_ > self._round:
                if problem is not None:
                    self._problem = _unpickle(problem)
                self._position, self._stop = wire.unpack(position), new_flag()
                self._round = round_
            if round_ != self._round or round_ <= self._halted:
                return [None] * len(bundle)
            task = self._problem, self._position, self._stop
        return list(self._threads.map(lambda jobs: self._run(*task, jobs), bundle))

    def halt(self, round_: int) -> None:
        with self._lock:
            self._halted = max(self._halted, round_)
            self._stop[0] |= self._round <= round_

    def _run(self, problem: Problem, position: Arrays, stop: Flag, jobs: bytes) -> Answer:
        worker: Worker = vars(self._local).setdefault("worker", Worker())
        results, seconds = worker.run(problem, position, wire.unpack(jobs), stop)
        return wire.pack(results), seconds


def _unpickle(problem: bytes) -> Problem:
    try:
        return cloudpickle.loads(problem)  # type: ignore[no-any-return]
    except ModuleNotFoundError as error:
        raise WorkerError(
            f"a worker cannot import {error.name}. Install it on every node, or send it along: "
            f"call cloudpickle.register_pickle_by_value({error.name}) before searching"
        ) from error
