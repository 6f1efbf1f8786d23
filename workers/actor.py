"""The far end of a Ray pool."""

import os
import sys

import cloudpickle

from optimistree.engine.inline import Worker
from optimistree.engine.protocol import Problem, WorkerError, new_flag
from optimistree.workers import wire


class Actor:
    """Runs one batch at a time. `halt` arrives on a second thread, so that it can cut one short.

    A round is the time between two halts: one search, from one position.
    """

    def __init__(self, environment: dict[str, str], path: list[str]) -> None:
        os.environ.update(environment)
        sys.path += [folder for folder in path if folder not in sys.path]
        self._worker = Worker()
        self._round, self._halted = -1, -1
        self._stop = new_flag()

    def ready(self) -> int:
        return os.getpid()

    def run(
        self, round_: int, problem: bytes | None, position: bytes | None, jobs: bytes
    ) -> tuple[bytes, float] | None:
        """The results and the seconds they took, or None if the batch could not be run.

        The root sends the problem and the position until it has seen that they arrived.
        """
        if problem is not None:
            self._problem = _unpickle(problem)
        if position is not None and round_ > self._round:
            self._position, self._stop = wire.unpack(position), new_flag()
            self._round = round_
        if round_ != self._round or round_ <= self._halted:
            return None
        asked = wire.unpack(jobs)
        results, seconds = self._worker.run(self._problem, self._position, asked, self._stop)
        return wire.pack(results), seconds

    def halt(self, round_: int) -> None:
        self._halted = max(self._halted, round_)
        stop = self._stop
        if self._round <= round_:
            stop[0] = True


def _unpickle(problem: bytes) -> Problem:
    try:
        return cloudpickle.loads(problem)  # type: ignore[no-any-return]
    except ModuleNotFoundError as error:
        raise WorkerError(
            f"a worker cannot import {error.name}. Install it on every node, or send it along: "
            f"call cloudpickle.register_pickle_by_value({error.name}) before searching"
        ) from error
