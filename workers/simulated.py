"""A cluster in virtual time. The search and its rollouts are real; only the clock is not."""

import heapq
import itertools
import math
import random
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.loop.inline import Worker
from optimistree.engine.loop.pacing import Pins
from optimistree.engine.loop.protocol import Arrays, Batch, Pool, Problem, Reply, new_flag, size_of


@dataclass(frozen=True, kw_only=True)
class Costs:
    """In seconds. The root's and the actor's are those measured on Ray, for a narrow tree."""

    rollout: float = 150e-6
    round_trip: float = 1e-3
    call: float = 0.2e-3  # of the root's time, half on sending and half on receiving
    job: float = 2e-6  # the same, for choosing a job and backing it up
    byte: float = 1e-9  # and for each byte of a message
    handover: float = 60e-6  # of an actor's time, to give one thread its part of a batch
    stragglers: float = 0.0  # the share of batches that are slow,
    slowdown: float = 5.0  # and by what factor

    def __post_init__(self) -> None:
        if not all(0 <= cost < math.inf for cost in vars(self).values()) or not self.rollout:
            raise ValueError("costs must be finite and not negative, and a rollout's above 0")


class _Arrival(NamedTuple):
    time: float
    order: int
    batch: Batch
    working: float


class SimulatedPool(Pool):
    """`workers` cores in actors of `threads`. Budgets of seconds are spent in virtual time."""

    poll_seconds = math.inf  # waiting takes no real time, so nothing can be missed

    def __init__(
        self,
        workers: int,
        *,
        threads: int = 32,
        costs: Costs | None = None,
        pins: Pins | None = None,
        seed: int | None = None,
    ) -> None:
        if min(workers, threads) < 1:
            raise ValueError("a pool needs at least one worker, and an actor one thread")
        sizes = [min(threads, workers - first) for first in range(0, workers, threads)]
        super().__init__(dict(enumerate(sizes)), pins)
        self.costs, self._dice = costs or Costs(), random.Random(seed)
        self._worker, self._order = Worker(), itertools.count()
        self._now = self._busy = 0.0
        self._arrivals: list[_Arrival] = []
        self._free: dict[Hashable, NDArray[np.float64]] = {}  # when each thread is
        self._handed: dict[Hashable, float] = {}  # when each actor has handed out all its parts

    def now(self) -> float:
        return self._now

    def busy(self) -> float:
        return self._busy

    def begin(self, problem: Problem, position: Arrays) -> None:
        self._task = (problem, position)

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        costs = self.costs
        self._handle(batch, batch.jobs)
        slow = costs.slowdown if self._dice.random() < costs.stragglers else 1
        job = slow * costs.rollout * batch.rollouts / batch.size
        free = self._free.setdefault(group, np.zeros(self.groups[group]))
        free.sort()
        parts = min(batch.size, len(free))
        # The actor hands out one part at a time, since that needs Python's interpreter lock.
        arrived = max(self._now + costs.round_trip / 2, self._handed.get(group, 0.0))
        self._handed[group], places = arrived + costs.handover * parts, np.arange(parts + 1)
        starts = np.maximum(arrived + costs.handover * places[:-1], free[:parts]) + costs.handover
        free[:parts] = starts + job * np.diff(places * batch.size // parts)
        back = float(free[:parts].max()) + costs.round_trip / 2
        heapq.heappush(self._arrivals, _Arrival(back, next(self._order), batch, job * batch.size))

    def collect(self, timeout: float) -> Reply | None:
        if not self._arrivals or self._arrivals[0].time > self._now + timeout:
            self._now += timeout
            return None
        time, _, batch, working = heapq.heappop(self._arrivals)
        self._now = max(self._now, time)
        results, _ = self._worker.run(*self._task, batch.jobs, new_flag())
        self._handle(batch, results)
        return Reply(batch, results, working)

    def halt(self) -> None:
        self._arrivals.clear()
        self._free.clear()
        self._handed.clear()

    def _handle(self, batch: Batch, message: Arrays) -> None:
        """Charge the root for one way of a batch's journey."""
        costs = self.costs
        seconds = (costs.call + costs.job * batch.size) / 2 + costs.byte * size_of(message)
        self._now += seconds
        self._busy += seconds
