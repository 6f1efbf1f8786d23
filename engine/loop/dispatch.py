"""The batches that a search has out on a pool: who gets the next one, and how large it is."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from optimistree.engine.loop.pacing import Demand, Pace
from optimistree.engine.loop.protocol import (
    Batch,
    Pool,
    Problem,
    Reply,
    Search,
    Trusted,
    costly_batch,
)
from optimistree.engine.loop.retries import Retries

LAST_SHARE = 0.85  # of the time left, the most that a batch is planned to take
MOST_MARGIN = 0.25  # of a search's time, so that one slow reply cannot leave none to work in
GRACE_SECONDS = 0.05  # how late a batch may be before its group counts as stalled
WHOLE_GROUP = 2  # batches: one running and one queued


@dataclass(eq=False)
class _Group:
    name: Hashable
    threads: int
    batches: int = 0
    due: float = 0.0  # when it should have finished them
    answered: float = 0.0  # when it last did
    slowness: float = 1.0  # its time for a rollout, against the pool's average


class PendingBatch(NamedTuple):
    batch: Batch
    group: _Group
    sent: float
    lasts: float  # the seconds that it should take
    queued: bool  # behind another
    root_seconds: float  # that it has cost so far


class Dispatcher:
    """A dead worker's batches go back to the search if the problem is trusted, else to retry."""

    def __init__(
        self, search: Search, problem: Problem, pool: Pool, rollouts: int, seconds: float
    ) -> None:
        self._search, self._pool, self._pacer = search, pool, pool.pacer
        self._trusted, self._declared_batch = isinstance(problem, Trusted), costly_batch(problem)
        self._retries = Retries(pool)
        self._retrying: dict[int, _Group] = {}  # by the id of the one job that each runs
        self._budget = min(rollouts, search.room), seconds
        self._out: dict[int, PendingBatch] = {}
        self.rollouts, self._has_sent = 0, False
        self._pool_groups: object = None
        self._groups: dict[Hashable, _Group] = {}
        # Groups with no batch, and with one. Each is in the order in which they will need another.
        self._waiting: tuple[dict[_Group, None], dict[_Group, None]] = ({}, {})

    def __len__(self) -> int:
        return len(self._out)

    @property
    def _batch_size(self) -> int:
        return self._declared_batch or int(self._search.proves_costly)

    @property
    def stalled(self) -> bool:
        """Whether every batch is well past its time."""
        late = self._pool.now() - GRACE_SECONDS
        return all(pending.group.due + pending.lasts < late for pending in self._out.values())

    def fill(self, rollouts_left: int, deadline: float) -> None:
        """Send batches for as long as the pace, the budget and the deadline allow."""
        self._update_groups()
        while self._retries and self._waiting[0]:
            group = next(iter(self._waiting[0]))
            self._retrying[self._retries.send(group.name, deadline - self._pool.now())] = group
            self._count_batch(group, WHOLE_GROUP)
        if self._retries or not self._groups:
            return
        search, threads = self._search, self._threads
        sizes = search.finished, *self._budget, search.largest_batch, search.largest_job
        pace = self._pacer.pace(Demand(len(self._groups), threads, *sizes, self._batch_size))
        # The last rollouts are shared out, so that no group is left to finish alone.
        pace = pace._replace(share=min(pace.share, -(-rollouts_left // threads)))
        while len(self._out) < pace.batches and (queue := self._waiting[0] or self._waiting[1]):
            group, room = next(iter(queue)), min(rollouts_left, pace.in_flight) - self.rollouts
            # A small part of a batch would cost the root as much as a whole one.
            least = min(pace.share * group.threads, pace.in_flight) / 2 if self._out else 0
            if room < max(least, 1) or not self._send(group, pace, room, deadline):
                return

    def receive(self, timeout: float) -> int:
        """Wait for one reply, and return the rollouts that it brought."""
        pool, began = self._pool, self._pool.busy()
        reply = pool.collect(timeout)
        if reply is not None and reply.batch.id in self._retrying:
            self._count_batch(self._retrying.pop(reply.batch.id), -WHOLE_GROUP)
            reply = self._retries.receive(reply)
        if reply is None or reply.batch.id not in self._out:
            return 0
        pending, made = self._out[reply.batch.id], 0
        if reply.death and not self._trusted:
            self._retries.add(reply, pending.group.name)
            self._out[reply.batch.id] = pending._replace(queued=True)  # its delay is no round trip
            return 0
        if reply.results is None:
            self._search.cancel(pending.batch)
        elif made := self._search.tell(pending.batch, reply.results):
            self._pacer.record_root(pending.batch.size, pending.root_seconds + pool.busy() - began)
            self._time_group(pending, reply, made)
        del self._out[reply.batch.id]
        self.rollouts -= pending.batch.rollouts
        self._count_batch(pending.group, -1)
        return made

    def abandon(self) -> None:
        for pending in self._out.values():
            self._search.cancel(pending.batch)
        self._pool.halt()

    def _send(self, group: _Group, pace: Pace, room: int, deadline: float) -> bool:
        """False if there is nothing to ask for. A group that has no time left is passed over."""
        pacer, pool, began = self._pacer, self._pool, self._pool.busy()
        usual = pacer.evaluation_seconds if self._batch_size else pacer.rollout_seconds
        now, cost = pool.now(), (usual or 0.0) * group.slowness
        round_trip = min(pacer.round_trip, MOST_MARGIN * self._budget[1])
        start = max(now + round_trip / 2, group.due if group.batches else 0.0)
        # The last replies all come at once, and the root must have the time to read them.
        reading = min(len(self._groups), pace.batches) * pacer.call_seconds / 2
        cutoff = deadline - round_trip - reading
        share = pace.share / (1 if pacer.pins.in_flight or self._batch_size else group.slowness)
        if cost:
            share = min(share, LAST_SHARE * (cutoff - start) / cost)
        # An evaluation that ends too late cannot be cut short, and would delay the next search.
        late = self._batch_size and share < 1 and self._has_sent
        if late or (share < min(pace.share / 8, 1) and self._out):
            del self._waiting[group.batches][group]
            return True
        least = min(pacer.pins.job or 1, self._search.largest_job)
        rollouts = min(room, pacer.pins.batch or max(least, round(share * group.threads)))
        if (batch := self._ask(rollouts, group.threads, pace.job)) is None:
            return False
        lasts = cost * batch.rollouts / min(batch.size, group.threads)
        queued = group.batches > 0
        self._out[batch.id] = pending = PendingBatch(batch, group, now, lasts, queued, 0.0)
        self.rollouts, self._has_sent = self.rollouts + batch.rollouts, True
        group.due = start + lasts
        self._count_batch(group, 1)
        pool.submit(batch, group.name, max(cutoff - now, (deadline - now) / 2))
        self._out[batch.id] = pending._replace(root_seconds=pool.busy() - began)
        return True

    def _ask(self, rollouts: int, threads: int, job: int) -> Batch | None:
        """Whole jobs, and the same number for each thread where there are enough."""
        if self._pacer.pins.job:
            each = min(job, rollouts)
        else:
            share = max(1, rollouts // threads)
            each = min(share // max(1, share // job), self._search.largest_job) if job > 1 else 1
        jobs = min(rollouts // each, self._search.largest_batch)
        jobs -= jobs % threads if jobs > threads and not self._pacer.pins.batch else 0
        return self._search.ask(jobs * each, each)

    def _time_group(self, pending: PendingBatch, reply: Reply, made: int) -> None:
        pacer, group, now = self._pacer, pending.group, self._pool.now()
        running = reply.seconds / min(pending.batch.size, group.threads)
        pacer.record_worker(made, reply.seconds)
        # Waking every thread is part of a round trip, and waiting behind another batch is not.
        if pending.batch.size >= group.threads and not pending.queued:
            pacer.record_delay(now - pending.sent - running)
        elif pending.batch.size >= group.threads:
            pacer.record_gap(now - group.answered - running)
        group.answered = now
        if average := pacer.rollout_seconds:
            slowness = min(max(reply.seconds / made / average, 0.25), 4)
            group.slowness += (slowness - group.slowness) / 4
        # Its other batch, if it has one, began as this one ended.
        group.due += min(0, now - group.due) if group.batches == 1 else running - pending.lasts

    def _count_batch(self, group: _Group, change: int) -> None:
        for queue in self._waiting:
            queue.pop(group, None)
        group.batches += change
        if group.batches < len(self._waiting) and self._groups.get(group.name) is group:
            self._waiting[group.batches][group] = None

    def _update_groups(self) -> None:
        if self._pool_groups is self._pool.groups:
            return
        self._pool_groups = threads = self._pool.groups
        before, self._threads = self._groups, sum(threads.values())
        self._groups = {name: before.get(name) or _Group(name, threads[name]) for name in threads}
        for group in dict.fromkeys([*before.values(), *self._groups.values()]):
            self._count_batch(group, 0)
