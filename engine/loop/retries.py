"""Running a dead worker's batches again, when their own jobs may have killed it.

Each job runs alone on its group. So a job that crashes its process takes no other with it, and is
known. A batch whose worker died of something else is soon whole again.
"""

import itertools
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass

from optimistree.engine.loop.inline import Timed
from optimistree.engine.loop.protocol import Arrays, Batch, CrashError, Pool, Reply, WorkerError
from optimistree.engine.loop.splitting import combine, divide

ATTEMPTS = 3  # at one job, with that in its batch
# Crashes that no one job repeats end a search too, if there are this many in so many seconds:
DEATHS, DEATHS_A_GROUP, SECONDS = 8, 2, 300.0


@dataclass(eq=False)
class _Job:
    batch: Batch
    done: dict[int, Timed]  # the batch's jobs so far, by their places
    place: int
    arrays: Arrays
    deaths: int = 1


class Retries:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._groups = pool, len(pool.groups)
        self._waiting: deque[_Job] = deque()
        self._out: dict[int, tuple[_Job, Hashable]] = {}
        self._ids = itertools.count(-1, -1)  # a search's own count up from 0
        self._deaths: dict[Hashable, float] = {}  # groups, and when they were lost

    def __len__(self) -> int:
        """The jobs that wait for an idle group."""
        return len(self._waiting)

    def add(self, lost: Reply, group: Hashable) -> None:
        self._note_death(group, lost.death)
        done: dict[int, Timed] = {}
        parts = divide(lost.batch.jobs, lost.batch.size)
        self._waiting += (_Job(lost.batch, done, *part) for part in enumerate(parts))

    def send(self, group: Hashable, seconds: float) -> int:
        """Submit one job as a batch, and return its id."""
        job = self._waiting.popleft()
        rollouts = job.batch.rollouts // job.batch.size
        alone = Batch(next(self._ids), job.batch.epoch, rollouts, job.arrays, 1)
        self._out[alone.id] = job, group
        self._pool.submit(alone, group, seconds)
        return alone.id

    def receive(self, reply: Reply) -> Reply | None:
        """Take one job's reply. If that completes its batch, return the reply to the whole."""
        job, group = self._out.pop(reply.batch.id)
        if reply.results is None:
            self._waiting.appendleft(job)
            if reply.death:
                self._blame(job, reply.death)
                self._note_death(group, reply.death)
            return None
        job.done[job.place] = reply.results, reply.seconds
        if len(job.done) < job.batch.size:
            return None
        results, times = zip(*(job.done[place] for place in range(job.batch.size)), strict=True)
        return Reply(job.batch, combine(job.batch.jobs, list(results)), sum(times))

    def _blame(self, job: _Job, death: str) -> None:
        job.deaths += 1
        if job.deaths >= ATTEMPTS:
            error = CrashError(
                f"{ATTEMPTS} workers in a row died on the same job. Look in the problem's code "
                f"for a crash, os._exit or a lack of memory. The last was {death}"
            )
            error.jobs = job.arrays
            raise error

    def _note_death(self, group: Hashable, death: str) -> None:
        now, self._groups = self._pool.now(), max(self._groups, len(self._pool.groups))
        self._deaths = {c: then for c, then in self._deaths.items() if then > now - SECONDS}
        self._deaths[group] = now
        if len(self._deaths) >= DEATHS + DEATHS_A_GROUP * self._groups:
            raise WorkerError(
                f"{len(self._deaths)} workers died within {SECONDS:.0f} s, on various jobs. "
                f"The last was {death}"
            )
