"""An optimiser on a pool: a job is a point, and its result is the value.

A method chooses a round of points from the values of all earlier rounds. A point that is chosen
before those have come is a worse one, and costs as much of the budget. So the search goes ahead of
its values only as far as it must to keep each thread busy, and only if the function is costly.
Threads stay idle if going further ahead would spend the budget before the tree is deep.
"""

import logging
import math
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.pacing import ROOT_LOAD
from optimistree.engine.loop.protocol import (
    MESSAGE_BYTES,
    Arrays,
    Batch,
    CrashError,
    Evaluator,
    Flag,
    Pool,
    Search,
)
from optimistree.engine.optimize.optimizer import Optimizer, Trials, stops
from optimistree.engine.optimize.values import Callback, Function, as_number, as_numbers

COSTLY_SECONDS = 0.5e-3  # for one evaluation; below this, an idle worker is no loss
MOST_POINTS = 4  # in a batch for each thread, that are chosen ahead of their round

_log = logging.getLogger("optimistree")


def pack(points: Any) -> Arrays:
    """A row for each point: a box's floats, or else the bytes of a pickle, padded with zeros."""
    if isinstance(points, np.ndarray):
        return (points,)
    import cloudpickle

    pickles = np.array([cloudpickle.dumps(point) for point in points])
    return (pickles.view(np.uint8).reshape(len(points), -1),)


def unpack(jobs: Arrays) -> Any:
    if jobs[0].dtype != np.uint8:
        return jobs[0].copy()  # a worker in this process might change the root's own
    import cloudpickle

    return [cloudpickle.loads(row.tobytes()) for row in jobs[0]]


@dataclass(frozen=True, eq=False)
class Objective:
    """The problem, and its own evaluator."""

    function: Function
    vectorized: bool

    def evaluator(self) -> Evaluator:
        return self

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        points = unpack(jobs)
        if self.vectorized and not stop[0]:
            return (as_numbers(self.function(points), len(points)),)
        values = []
        try:
            for point in points:
                if stop[0]:
                    break
                values.append(as_number(self.function(point)))
        except BaseException as error:
            error.add_note(_place_of(jobs, len(values)))
            raise
        return (np.array(values),)


def _place_of(jobs: Arrays, job: int) -> str:
    [point] = unpack((jobs[0][job : job + 1],))
    return f"at the point {point.tolist() if isinstance(point, np.ndarray) else point!r}"


class PointSearch(Search):
    """An optimiser, as the driver's `Search`. If `singly`, each point is a batch of its own."""

    def __init__(
        self,
        optimizer: Optimizer,
        pool: Pool,
        callback: Callback | None,
        vectorized: bool,
        singly: bool,
    ) -> None:
        self._vectorized, self._singly = vectorized, singly
        self.finished, self.stop = optimizer.finished, threading.Event()
        self.largest_batch = max(1, MESSAGE_BYTES // 4 // (8 * optimizer.space.dimensions or 256))
        self._optimizer, self._pool, self._callback = optimizer, pool, callback
        pins = pool.pacer.pins
        self._pinned = pool.synchronous or bool(pins.batch or pins.in_flight)

    @property
    def room(self) -> int:
        return self._optimizer.budget - self.finished

    @property
    def proves_costly(self) -> bool:
        """A vectorised function never does: its time may go on the call, not on each point."""
        cost = self._pool.pacer.rollout_seconds or 0.0
        return cost >= COSTLY_SECONDS and not self._vectorized and self._points_a_call(cost) == 1

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        count = rollouts if self._pinned else min(rollouts, self._most_points())
        trials = self._optimizer.ask(1 if self._singly else count) if count > 0 else None
        return None if trials is None else replace(trials.batch, jobs=pack(trials.points))

    def tell(self, batch: Batch, results: Arrays) -> int:
        if len(results[0]) < batch.rollouts:  # it was stopped
            self.cancel(batch)
            return 0
        if not self._optimizer.tell(Trials(None, batch), results[0]):
            return 0
        self.finished += batch.rollouts
        if self._callback and stops(self._callback, unpack(batch.jobs), results[0].tolist()):
            self.stop.set()
        return batch.rollouts

    def cancel(self, batch: Batch) -> None:
        self._optimizer.cancel(Trials(None, batch))

    def _most_points(self) -> int:
        """For the next batch. With none awaited it is one at least, so that the search can end."""
        pacer, groups = self._pool.pacer, self._pool.groups
        ready, awaited = self._optimizer.ready(), self._optimizer.awaited
        cost = pacer.rollout_seconds or COSTLY_SECONDS / 2
        if cost < COSTLY_SECONDS:
            # A round is shared out evenly, in batches that are worth a call.
            share = math.ceil(max((ready + awaited) / len(groups), pacer.call_seconds / cost))
            return max(min(ready, share), not awaited)
        each = self._points_a_call(cost)
        travelling = (pacer.round_trip + pacer.call_seconds) / cost
        short = awaited < round(self._pool.workers * (each + travelling))
        harmless = max(ready, self._optimizer.most_awaited() - awaited)
        return max(min(short * each * max(groups.values()), harmless), ready // (2 * len(groups)))

    def _points_a_call(self, cost: float) -> int:
        """A thread takes several points if the root cannot make a call for each one."""
        calls = len(self._pool.groups) * self._pool.pacer.call_seconds
        return min(int(calls / ROOT_LOAD / cost) + 1, MOST_POINTS)


def run_on_pool(
    optimizer: Optimizer, objective: Objective, pool: Pool, callback: Callback | None, prompt: bool
) -> None:
    """If `prompt`, the callback hears of each call as it ends, and not with a whole batch."""
    singly = prompt and not objective.vectorized
    if singly and pool.workers > len(pool.groups):
        _log.warning("With file=, an actor evaluates one point at a time; give each one thread.")
    search = PointSearch(optimizer, pool, callback, objective.vectorized, singly)
    try:
        drive(search, objective, (), pool, Budget(rollouts=search.room, stop=search.stop))
    except CrashError as error:
        error.args = (f"{_place_of(error.jobs, 0)}, {error}",)
        raise
