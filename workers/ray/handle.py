"""What the root knows about one actor: what it has been sent, and whether it still answers.

A long batch is no fault, so an actor that has gone quiet is pinged. If no answer comes, the actor
is unresponsive: its batches count as lost, and it gets no more until it answers.

That holds for trusted problems. Any other may hold the GIL, which delays the answer, for as long as
it likes. Its actor counts as busy until Ray reports its death, or its process is found suspended.
"""

import contextlib
import functools
import logging
import math
from dataclasses import dataclass, field
from typing import Any

import psutil

from optimistree.engine.loop.shared_files import SharedFile
from optimistree.workers.ray.starter import PlacedActor, on_node

QUIET_SECONDS = 0.1  # before a ping
PING_SECONDS = 0.2  # the first timeout for its answer; each false alarm doubles it
MAX_PING_SECONDS = 3.2
LOADING_SECONDS = 10.0  # the timeout while the actor may be importing a new problem
GIVE_UP_SECONDS = 15.0  # without an answer, before the actor is replaced
PROBE_SECONDS = 5.0  # between checks on the process of an actor that answers no ping

_log = logging.getLogger("optimistree")


@dataclass(eq=False)
class ActorHandle:
    placed: PlacedActor
    batches: int = 0  # sent, and not yet answered
    has_problem: bool = False  # whether it has been sent the current one
    has_position: bool = False
    loaded: bool = False  # whether it has answered for the current problem
    digests: set[str] = field(default_factory=set)  # of the files that it knows where to find
    unresponsive: bool = False
    timeout: float = PING_SECONDS
    waiting_since: float = math.inf  # when it last answered or got work, if a batch is out
    ping: Any = None
    pinged: float = math.inf
    probe: Any = None

    @property
    def connected(self) -> bool:
        return not self.placed.channel.closed

    @property
    def usable(self) -> bool:
        return self.connected and not self.unresponsive

    def has(self, files: tuple[SharedFile, ...]) -> bool:
        return not files or all(file.digest in self.digests for file in files)

    def note_answer(self, now: float) -> None:
        if self.unresponsive:
            _log.info("The worker on %s answers again.", self.placed.host)
            self.unresponsive, self.timeout = False, min(2 * self.timeout, MAX_PING_SECONDS)
        self.waiting_since = now if self.batches else math.inf
        self.ping, self.pinged, self.probe = None, math.inf, None

    def suspect(self, now: float) -> None:
        """Give it no work until it has answered a ping."""
        self.unresponsive = True
        if self.ping is None:
            self.ping, self.pinged = self.placed.actor.ping.remote(), now

    def check(self, now: float, trusted: bool) -> str:
        """Update `unresponsive`. If the actor should be replaced, return why."""
        import ray

        if self.ping is None:
            if now > self.waiting_since + QUIET_SECONDS or not self.connected:
                self.ping, self.pinged = self.placed.actor.ping.remote(), now
        elif ray.wait([self.ping], timeout=0)[0]:
            try:
                ray.get(self.ping)
            except ray.exceptions.RayError as error:
                return cause_of_death(error)
            if not self.connected:
                return "its connection was closed"
            self.note_answer(now)
        elif not trusted:
            return "its process is suspended" if self._is_suspended(now) else ""
        elif now > self.pinged + GIVE_UP_SECONDS:
            return f"no answer in {GIVE_UP_SECONDS:.0f} s"
        elif now > self.pinged + (self.timeout if self.loaded else LOADING_SECONDS):
            if not self.unresponsive:
                _log.info("A worker on %s has stalled; others get its jobs.", self.placed.host)
            self.unresponsive = True
        return ""

    def _is_suspended(self, now: float) -> bool:
        """Only a task on its node can tell that from a held GIL. Ray itself reports a dead node."""
        import ray

        if self.probe is None:
            if now > self.pinged + PROBE_SECONDS:
                task = _probe().options(num_cpus=0, **on_node(self.placed.node))
                self.probe = task.remote(self.placed.pid)
        elif ray.wait([self.probe], timeout=0)[0]:
            probe, self.probe, self.pinged = self.probe, None, now
            with contextlib.suppress(ray.exceptions.RayError):
                return bool(ray.get(probe))
        return False


@functools.cache
def _probe() -> Any:
    import ray

    # A lambda travels by value, which spares the task importing this package.
    return ray.remote(lambda pid: psutil.Process(pid).status() == psutil.STATUS_STOPPED)


def cause_of_death(error: Exception) -> str:
    """Ray's account, without the lines that identify the actor, or its general advice."""
    lines = [line for line in str(error).splitlines() if not line.startswith("\t")]
    return " ".join(lines).partition(" Some common causes")[0]
