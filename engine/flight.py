"""The batches that a search has out on a pool: who gets the next one, and how large it is."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, cast

from optimistree.engine.pacing import Demand, Pace
from optimistree.engine.protocol import Batch, DeepSearch, Pool, Reply, Search
from optimistree.engine.retries import Retries

LAST_SHARE = 0.85  # of the time left, the most that a batch is planned to take
MOST_MARGIN = 0.25  # of a search's time, so that one slow reply cannot leave none to work in
GRACE_SECONDS = 0.05  # how late a batch may be before its crew counts as stalled
WHOLE_CREW = 2  # batches: one running and one queued


@dataclass(eq=False)
class _Crew:
    name: Hashable
    threads: int
    batches: int = 0
    started: bool = False  # whether all its threads have had work
    due: float = 0.0  # when it should have finished them
    slowness: float = 1.0  # its time for a rollout, against the pool's average


class _Sortie(NamedTuple):
    batch: Batch
    crew: _Crew
    sent: float
    lasts: float  # the seconds that it should take
    queued: bool  # behind another
    root_seconds: float  # that it has cost so far


class Flight:
    """A dead worker's batches go back to the search if the problem is `trusted`, else to retry."""

    def __init__(
        self, search: Search, pool: Pool, rollouts: int, seconds: float, trusted: bool
    ) -> None:
        self._search, self._pool, self._pacer = search, pool, pool.pacer
        self._trusted, self._retries = trusted, Retries(pool)
        self._retrying: dict[int, _Crew] = {}  # by the id of the one job that each runs
        self._budget = min(rollouts, search.room), seconds
        self._largest_job: int = getattr(search, "largest_job", 1)
        self._out: dict[int, _Sortie] = {}
        self.rollouts = 0
        self._roster: object = None
        self._crews: dict[Hashable, _Crew] = {}
        # Crews with no batch, and with one. Each is in the order in which they will need another.
        self._waiting: tuple[dict[_Crew, None], dict[_Crew, None]] = ({}, {})

    def __len__(self) -> int:
        return len(self._out)

    @property
    def stalled(self) -> bool:
        """Whether every batch is well past its time."""
        late = self._pool.now() - GRACE_SECONDS
        return all(sortie.crew.due + sortie.lasts < late for sortie in self._out.values())

    def fill(self, rollouts_left: int, deadline: float) -> None:
        """Send batches for as long as the pace, the budget and the deadline allow."""
        self._follow_roster()
        while self._retries and self._waiting[0]:
            crew = next(iter(self._waiting[0]))
            self._retrying[self._retries.send(crew.name, deadline - self._pool.now())] = crew
            self._count_batch(crew, WHOLE_CREW)
        if self._retries or not self._crews:
            return
        search, threads = self._search, self._threads
        sizes = search.finished, *self._budget, search.largest_batch, self._largest_job
        pace = self._pacer.pace(Demand(len(self._crews), threads, *sizes))
        # The last rollouts are shared out, so that no crew is left to finish alone.
        pace = pace._replace(share=min(pace.share, -(-rollouts_left // threads)))
        while len(self._out) < pace.batches and (queue := self._waiting[0] or self._waiting[1]):
            room = min(rollouts_left, pace.in_flight) - self.rollouts
            if room <= 0 or not self._send(next(iter(queue)), pace, room, deadline):
                return

    def land(self, timeout: float) -> int:
        """Wait for one reply, and return the rollouts that it brought."""
        pool, began = self._pool, self._pool.busy()
        reply = pool.collect(timeout)
        if reply is not None and reply.batch.id in self._retrying:
            self._count_batch(self._retrying.pop(reply.batch.id), -WHOLE_CREW)
            reply = self._retries.land(reply)
        if reply is None or reply.batch.id not in self._out:
            return 0
        sortie, made = self._out[reply.batch.id], 0
        if reply.death and not self._trusted:
            self._retries.add(reply, sortie.crew.name)
            self._out[reply.batch.id] = sortie._replace(queued=True)  # its delay is no round trip
            return 0
        if reply.results is None:
            self._search.cancel(sortie.batch)
        elif made := self._search.tell(sortie.batch, reply.results):
            self._pacer.record_root(sortie.batch.size, sortie.root_seconds + pool.busy() - began)
            self._time_crew(sortie, reply, made)
        del self._out[reply.batch.id]
        self.rollouts -= sortie.batch.rollouts
        self._count_batch(sortie.crew, -1)
        return made

    def abandon(self) -> None:
        for sortie in self._out.values():
            self._search.cancel(sortie.batch)
        self._pool.halt()

    def _send(self, crew: _Crew, pace: Pace, room: int, deadline: float) -> bool:
        """False if there is nothing to ask for. A crew that has no time left is passed over."""
        pacer, pool, began = self._pacer, self._pool, self._pool.busy()
        now, cost = pool.now(), (pacer.rollout_seconds or 0.0) * crew.slowness
        round_trip = min(pacer.round_trip, MOST_MARGIN * self._budget[1])
        start = max(now + round_trip / 2, crew.due if crew.batches else 0.0)
        # The last replies all come at once, and the root must have the time to read them.
        reading = min(len(self._crews), pace.batches) * pacer.call_seconds / 2
        cutoff = deadline - round_trip - reading
        share = pace.share if crew.started else min(pace.share, pace.opening)
        share /= 1 if pacer.pins.in_flight else crew.slowness
        if cost:
            share = min(share, LAST_SHARE * (cutoff - start) / cost)
        if share < min(pace.share / 8, 1) and self._out:
            del self._waiting[crew.batches][crew]
            return True
        least = min(pacer.pins.job or 1, self._largest_job)
        rollouts = min(room, pacer.pins.batch or max(least, round(share * crew.threads)))
        if (batch := self._ask(rollouts, crew.threads, pace.job)) is None:
            return False
        lasts = cost * batch.rollouts / min(batch.size, crew.threads)
        self._out[batch.id] = sortie = _Sortie(batch, crew, now, lasts, crew.batches > 0, 0.0)
        self.rollouts += batch.rollouts
        crew.due, crew.started = start + lasts, crew.started or batch.size >= crew.threads
        self._count_batch(crew, 1)
        pool.submit(batch, crew.name, max(cutoff - now, (deadline - now) / 2))
        self._out[batch.id] = sortie._replace(root_seconds=pool.busy() - began)
        return True

    def _ask(self, rollouts: int, threads: int, job: int) -> Batch | None:
        """Whole jobs, and the same number for each thread where there are enough."""
        if self._pacer.pins.job:
            each = min(job, rollouts)
        else:
            each = max(1, rollouts // (threads * -(-rollouts // (threads * job))))
        jobs = min(rollouts // each, self._search.largest_batch)
        jobs -= jobs % threads if jobs > threads and not self._pacer.pins.batch else 0
        if each == 1:
            return self._search.ask(jobs)
        return cast(DeepSearch, self._search).ask(jobs * each, each)

    def _time_crew(self, sortie: _Sortie, reply: Reply, made: int) -> None:
        pacer, crew, now = self._pacer, sortie.crew, self._pool.now()
        running = reply.seconds / min(sortie.batch.size, crew.threads)
        pacer.record_worker(made, reply.seconds)
        # Waking every thread is part of a round trip, and waiting behind another batch is not.
        if sortie.batch.size >= crew.threads and not sortie.queued:
            pacer.record_delay(now - sortie.sent - running)
        if average := pacer.rollout_seconds:
            crew.slowness += (min(max(reply.seconds / made / average, 0.25), 4) - crew.slowness) / 4
        # Its other batch, if it has one, began as this one ended.
        crew.due += min(0, now - crew.due) if crew.batches == 1 else running - sortie.lasts

    def _count_batch(self, crew: _Crew, change: int) -> None:
        for queue in self._waiting:
            queue.pop(crew, None)
        crew.batches += change
        if crew.batches < len(self._waiting) and self._crews.get(crew.name) is crew:
            self._waiting[crew.batches][crew] = None

    def _follow_roster(self) -> None:
        if self._roster is self._pool.crews:
            return
        self._roster = roster = self._pool.crews
        before, self._threads = self._crews, sum(roster.values())
        self._crews = {name: before.get(name) or _Crew(name, roster[name]) for name in roster}
        for crew in dict.fromkeys([*before.values(), *self._crews.values()]):
            self._count_batch(crew, 0)
