"""How much work goes into a batch, and into each of its jobs.

Large batches spread the cost of a message, and large jobs the cost of a backup. Small ones let the
tree learn before it chooses again. So both are as small as the root can afford, by measured costs.
"""

import math
from collections import deque
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

SHORTEST_BATCH = 0.008  # seconds; below this, Python's share of a batch begins to show
LONGEST_BATCH = 0.08  # unless the root cannot make calls that often
OPENING_BATCH = 0.03
WORK_PER_ROUND_TRIP = 40  # a batch should outlast its round trip this many times
LEAST_WORK = 8  # and this many even in a young tree
BLIND_SHARE = 1 / 10  # rollouts in flight, as a share of those finished
BUDGET_SHARE = 1 / 32  # or of a fixed budget, which idle cores do not make smaller
ROUNDS = 10  # the fewest batches, one after another, that a timed search should have
FEWEST_GROUPS = 8  # a pool of this many is always used whole
CALL_LOAD = 0.7  # the share of the root's time that calls may take
JOB_LOAD = 0.65  # and that jobs of one rollout may take; a fuller root answers them late
DEEP_LOAD = 2 * JOB_LOAD  # larger jobs learn less from a rollout, so they must bring twice as many
SMALLEST_SEARCH = 32  # rollouts; a job with fewer learns too little below its leaf
JOB_SECONDS, JOB_DOUBT = 1e-6, 100.0  # the root's cost for a job, until batches vary by this many
MEMORY = 0.95  # the weight that measurements keep at each new one


@dataclass(frozen=True, kw_only=True)
class Pins:
    """Settings that a study holds still. The driver picks those that are None."""

    batch: int | None = None  # rollouts in a batch
    in_flight: int | None = None  # rollouts that are asked for and not yet told
    job: int | None = None  # rollouts in a job; 1 keeps the whole tree in the root

    def __post_init__(self) -> None:
        for field in fields(self):
            if (pin := getattr(self, field.name)) is not None and not (pin == int(pin) >= 1):
                raise ValueError(f"{field.name} must be a whole number, at least 1, not {pin}")


class Demand(NamedTuple):
    """What a search and its pool look like at one moment."""

    groups: int
    threads: int  # in all groups
    finished: int
    budget: int  # the rollouts of the whole search
    seconds: float  # and its time
    largest_batch: int  # of jobs with one rollout
    largest_job: int


class Pace(NamedTuple):
    batches: int  # in flight
    in_flight: int  # the most rollouts
    share: float  # a batch's rollouts for each thread of its group
    job: int  # the most rollouts in a job
    opening: float  # the share of a group's first batch, which is short to get all groups going


class Pacer:
    """A pool's measured costs, which outlast a move, and the pace that follows from them."""

    def __init__(self, pins: Pins) -> None:
        self.pins = pins
        self.round_trip = 0.0
        self.job_seconds, self.call_seconds = JOB_SECONDS, 0.0  # of the root's time
        self._delays: deque[float] = deque(maxlen=16)
        self._moments = np.zeros(5)
        self._problem: object = None
        self._seconds = self._rollouts = 0.0

    @property
    def rollout_seconds(self) -> float | None:
        return self._seconds / self._rollouts if self._seconds else None

    def turn_to(self, problem: object) -> None:
        if problem is not self._problem and problem != self._problem:
            self._seconds = self._rollouts = 0.0
        self._problem = problem

    def record_worker(self, rollouts: int, working: float) -> None:
        """Note a batch that took `working` seconds of a group's threads."""
        self._seconds = MEMORY * self._seconds + working
        self._rollouts = MEMORY * self._rollouts + rollouts

    def record_delay(self, delay: float) -> None:
        """Note what a batch took beyond its work. The root may have read it late, so least wins."""
        self._delays.append(max(delay, 0.0))
        self.round_trip = min(self._delays)

    def record_root(self, jobs: int, seconds: float) -> None:
        """Fit seconds = call_seconds + jobs * job_seconds, by ridge regression."""
        self._moments = MEMORY * self._moments + (1, jobs, seconds, jobs * jobs, jobs * seconds)
        _, x, y, xx, xy = (self._moments / self._moments[0]).tolist()
        slope = (xy - x * y + JOB_DOUBT**2 * JOB_SECONDS) / (xx - x * x + JOB_DOUBT**2)
        self.job_seconds = min(max(slope, 0.0), y / x)
        self.call_seconds = y - x * self.job_seconds

    def pace(self, demand: Demand) -> Pace:
        pins, cost, deep = self.pins, self.rollout_seconds, self._goes_deep(demand)
        whole, demand = demand.groups, self._within_reach(demand, deep)
        duration = self._duration(demand)
        batches = demand.groups + self._spares(demand.groups, duration) * (demand.groups == whole)
        slots = demand.threads * batches / demand.groups
        blind = BLIND_SHARE * demand.finished
        in_flight = pins.in_flight or int(max(blind, BUDGET_SHARE * demand.budget, 4))
        if pins.in_flight or cost is None:
            opening = share = in_flight / slots if pins.in_flight else 1
        else:
            # Young trees get short batches, but never so short that cores wait for the root.
            least = max(self._shortest(demand) / cost, SMALLEST_SEARCH if deep else 1)
            affordable = max(least, min(LEAST_WORK * self.round_trip, LONGEST_BATCH) / cost)
            share = min(max(min(duration / cost, blind / slots), affordable), in_flight / slots)
            opening = min(share, max(least, OPENING_BATCH / cost))
        job = pins.job or (demand.largest_job if deep and share >= SMALLEST_SEARCH else 1)
        return Pace(batches, in_flight, share, min(job, demand.largest_job), opening)

    def _job_load(self, demand: Demand) -> float:
        """The share of the root's time that jobs of one rollout would take, with all cores busy."""
        rate = demand.threads / (self.rollout_seconds or math.inf)
        return rate * (self.job_seconds + self.call_seconds / demand.largest_batch)

    def _goes_deep(self, demand: Demand) -> bool:
        """Whether each thread's share should be one job, which searches below its leaf."""
        if self.pins.job or demand.largest_job == 1 or self._job_load(demand) <= DEEP_LOAD:
            return False
        return SMALLEST_SEARCH * (self.rollout_seconds or 0) * ROUNDS <= demand.seconds

    def _within_reach(self, demand: Demand, deep: bool) -> Demand:
        """Leave groups idle, sooner than have results take so long that the tree never learns."""
        most = demand.seconds / ROUNDS * CALL_LOAD / max(self.call_seconds, 1e-9)
        if not deep and not self.pins.job and (load := self._job_load(demand)):
            most = min(most, demand.groups * JOB_LOAD / load)
        if demand.groups <= (most := max(most, FEWEST_GROUPS)):
            return demand
        return demand._replace(
            groups=int(most), threads=demand.threads * int(most) // demand.groups
        )

    def _shortest(self, demand: Demand) -> float:
        return demand.groups * self.call_seconds / CALL_LOAD

    def _duration(self, demand: Demand) -> float:
        wanted = min(max(WORK_PER_ROUND_TRIP * self.round_trip, SHORTEST_BATCH), LONGEST_BATCH)
        return max(wanted, self._shortest(demand))

    def _spares(self, groups: int, duration: float) -> int:
        """Batches queued behind running ones. Many groups share them, for a queued batch ages."""
        needed = min(1, max(1 / 4, 4 * self.round_trip / duration))
        return max(min(groups, 8), math.ceil(needed * groups))
