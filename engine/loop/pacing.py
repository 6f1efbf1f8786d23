"""How much work is in flight, in each batch and in each job.

A tree learns once a round: between asking for a job and being told its result. So everything is as
small as the root and the workers can afford, by the costs that the root measures. docs/clusters.md
states the five rules.
"""

import math
import statistics
from collections import deque
from dataclasses import dataclass, fields
from typing import NamedTuple

BLIND_SHARE = 0.4  # rollouts in flight, as a share of those finished
CAREFUL_SHARE, BUDGET_SHARE = 1 / 10, 1 / 32  # the same under a budget of rollouts, or of that
COSTLY_SHARE = 1 / 4  # of a budget of costly evaluations, the most in flight
ROUNDS = 20  # the fewest that a timed search should have
BATCH_SECONDS = 0.012  # when the tree holds a second's work
GAP_SHARE = 0.03  # of a batch, the most that its threads should idle before the next
ROOT_LOAD = 0.85  # the share of its time that the root plans to use; any fuller, it answers late
JOB_LOAD = 0.6  # the most for jobs; batches that need more than the rest leave them half of it
JOB_SECONDS, JOB_DOUBT = 1e-6, 100.0  # a job's cost at first; it moves as batches vary by this many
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
    batch_size: int = 0  # if evaluations are costly, how many a thread takes at once


class Pace(NamedTuple):
    batches: int  # in flight
    in_flight: int  # the most rollouts
    share: float  # a batch's rollouts for each thread of its group
    job: int  # the rollouts in a job; up to twice as many, if that divides a share better


class Pacer:
    """A pool's measured costs, which outlast a move, and the pace that follows from them."""

    def __init__(self, pins: Pins) -> None:
        self.pins = pins
        self.made = 0  # the rollouts that searches have learned from
        self.round_trip, self._gap, self._root_has_time = 0.0, 0.0, True
        self.job_seconds, self.call_seconds = JOB_SECONDS, 0.0  # of the root's time
        self._delays: deque[float] = deque(maxlen=16)
        self._moments = [0.0] * 5
        self._problem: object = None
        self._seconds = self._rollouts = 0.0
        self._latest: deque[float] = deque(maxlen=5)

    @property
    def rollout_seconds(self) -> float | None:
        return self._seconds / self._rollouts if self._seconds else None

    @property
    def evaluation_seconds(self) -> float | None:
        """The same by the last few batches, and so without the loading that a first one does."""
        return statistics.median_low(self._latest) if self._latest else None

    def turn_to(self, problem: object) -> None:
        if problem is not self._problem and problem != self._problem:
            self._seconds = self._rollouts = 0.0
            self._latest.clear()
        self._problem = problem

    def record_worker(self, rollouts: int, working: float) -> None:
        """Note a batch that took `working` seconds of a group's threads."""
        self._seconds = MEMORY * self._seconds + working
        self._rollouts = MEMORY * self._rollouts + rollouts
        self.made += rollouts
        self._latest.append(working / rollouts)

    def record_delay(self, delay: float) -> None:
        """Note what a batch took beyond its work. The root may have read it late, so least wins."""
        self._delays.append(max(delay, 0.0))
        self.round_trip = min(self._delays)

    def record_gap(self, gap: float) -> None:
        """Note how long a group was idle before a queued batch. A busy root may be the cause."""
        own = min(gap, 4 * BATCH_SECONDS) if self._root_has_time else 0.0
        self._gap += (1 - MEMORY) / 4 * (own - self._gap)

    def record_root(self, jobs: int, seconds: float) -> None:
        """Fit seconds = call_seconds + jobs * job_seconds, by ridge regression."""
        new = 1, jobs, seconds, jobs * jobs, jobs * seconds
        self._moments = [MEMORY * old + more for old, more in zip(self._moments, new, strict=True)]
        _, x, y, xx, xy = (moment / self._moments[0] for moment in self._moments)
        slope = (xy - x * y + JOB_DOUBT**2 * self.job_seconds) / (xx - x * x + JOB_DOUBT**2)
        self.job_seconds = min(max(slope, 0.0), y / x)
        self.call_seconds = y - x * self.job_seconds

    def pace(self, demand: Demand) -> Pace:
        if demand.batch_size:
            return self._pace_costly(demand)
        pins, cost, width = self.pins, self.rollout_seconds, demand.threads / demand.groups
        longest = demand.seconds / ROUNDS
        shortest = min(max(self.round_trip, self._gap / GAP_SHARE), longest)
        in_flight = pins.in_flight or _most_in_flight(demand, shortest / (cost or math.inf))
        if pins.in_flight or cost is None:
            share = in_flight / (2 * demand.threads) if pins.in_flight else 1
            return Pace(2 * demand.groups, in_flight, share, min(pins.job or 1, demand.largest_job))
        call = max(self.call_seconds, 1e-9) / width  # of the root's time, for one thread's share
        # Rule 2. A round of this length just leaves the root time to send all that is in flight.
        quickest = math.sqrt(in_flight * cost * call / ROOT_LOAD)
        threads = min(demand.threads, min(quickest, max(longest, cost)) * ROOT_LOAD / call)
        # Rule 3. Overhead falls as a batch's length, and staleness grows as its share of the age.
        age = demand.finished * cost / demand.threads
        wanted = max(BATCH_SECONDS * math.sqrt(age), shortest, 1e-9) / cost
        job, least, used = self._afford(threads / cost, call, wanted, demand.largest_job)
        self._root_has_time = 2 * least * cost <= BATCH_SECONDS
        # A batch that waits behind another hides a round trip, but it ages too, so one that is
        # longer than wanted is seldom queued.
        groups = math.ceil(used * threads / width)
        batches = groups + round(groups * min(1, wanted / least) ** 2)
        return Pace(batches, in_flight, max(least, min(wanted, in_flight / batches / width)), job)

    def _pace_costly(self, demand: Demand) -> Pace:
        """Each thread has one batch, and a second once that saves more time than it makes stale."""
        size, cost = demand.batch_size, self.evaluation_seconds or math.inf
        idle = (self.round_trip + self.call_seconds) / (size * cost)
        depth = 2 if idle * demand.finished > size * demand.threads else 1
        most = min(depth * size * demand.threads, costly_in_flight(size, demand.budget))
        return Pace(depth * demand.groups, self.pins.in_flight or most, size, 1)

    def _afford(
        self, rate: float, call: float, wanted: float, largest: int
    ) -> tuple[int, int, float]:
        """Rules 4 and 5: the smallest job and share with which the root keeps up with this rate.

        Also return the part of the rate that it can keep up with, if jobs cannot grow enough.
        """
        calls, jobs = rate * call, max(rate * self.job_seconds, 1e-9)  # loads, at one rollout each
        room = min(max(ROOT_LOAD - calls / wanted, JOB_LOAD / 2), JOB_LOAD)
        job = min(self.pins.job or math.ceil(jobs / room), largest)
        used = min(1, JOB_LOAD * job / jobs)
        return job, max(job, math.ceil(used * calls / (ROOT_LOAD - used * jobs / job))), used


def costly_in_flight(batch_size: int, budget: int) -> int:
    return max(math.ceil(COSTLY_SHARE * budget), min(batch_size, 4))


def _most_in_flight(demand: Demand, travelling: float) -> int:
    """Rule 1. Each thread may have a rollout, and those that it makes while a message travels.

    A budget of rollouts is not made smaller by idle cores, so it is spent with more care.
    """
    careful = max(CAREFUL_SHARE * demand.finished, BUDGET_SHARE * demand.budget, 4)
    return int(min(max(BLIND_SHARE * demand.finished, demand.threads * (1 + travelling)), careful))
