"""An optimiser on a pool: a job is a point, and its result is the value."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optimistree.engine.driver import Budget, drive
from optimistree.engine.optimize.optimizer import (
    Callback,
    Function,
    Optimizer,
    Trials,
    as_number,
    as_numbers,
)
from optimistree.engine.protocol import MESSAGE_BYTES, Arrays, Batch, Evaluator, Flag, Pool


def pack(points: Any) -> Arrays:
    """A box's points are a table of floats. Any others travel as the bytes of a pickle."""
    if isinstance(points, np.ndarray):
        return (points,)
    import cloudpickle

    return (np.frombuffer(cloudpickle.dumps(points), np.uint8),)


def unpack(jobs: Arrays) -> Any:
    if jobs[0].dtype != np.uint8:
        return jobs[0].copy()  # a worker in this process might change the root's own
    import cloudpickle

    return cloudpickle.loads(jobs[0].tobytes())


@dataclass(frozen=True, eq=False)
class Objective:
    """The problem, and its own evaluator."""

    function: Function
    vectorized: bool

    def evaluator(self) -> Evaluator:
        return self

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        points = unpack(jobs)
        if self.vectorized:
            return (as_numbers(self.function(points), len(points)),)
        return (np.array([as_number(self.function(x)) for x in points if not stop[0]]),)


class PointSearch:
    """An optimiser, as the driver's `Search`."""

    def __init__(self, optimizer: Optimizer, callback: Callback | None) -> None:
        self.finished, self.stop = 0, threading.Event()
        self.largest_batch = max(1, MESSAGE_BYTES // 4 // (8 * optimizer.space.axes or 256))
        self._optimizer, self._callback = optimizer, callback

    @property
    def room(self) -> int:
        return self._optimizer.budget - self.finished

    def ask(self, rollouts: int) -> Batch | None:
        trials = self._optimizer.ask(rollouts)
        return None if trials is None else replace(trials.batch, jobs=pack(trials.points))

    def tell(self, batch: Batch, results: Arrays) -> int:
        if len(results[0]) < batch.rollouts:  # it was stopped
            self.cancel(batch)
            return 0
        if not self._optimizer.tell(Trials(None, batch), results[0]):
            return 0
        self.finished += batch.rollouts
        if self._callback and any(map(self._callback, unpack(batch.jobs), results[0].tolist())):
            self.stop.set()
        return batch.rollouts

    def cancel(self, batch: Batch) -> None:
        self._optimizer.cancel(Trials(None, batch))

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> None:
        return None


def run_on_pool(
    optimizer: Optimizer, objective: Objective, pool: Pool, callback: Callback | None
) -> None:
    search = PointSearch(optimizer, callback)
    drive(search, objective, (), pool, Budget(rollouts=optimizer.budget, stop=search.stop))
