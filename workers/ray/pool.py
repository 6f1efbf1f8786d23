"""Rollouts on Ray actors."""

import contextlib
import itertools
import math
import os
import sys
import time
from collections import deque
from collections.abc import Hashable
from typing import cast

import cloudpickle
import loky

from optimistree.engine.loop.pacing import Pins
from optimistree.engine.loop.protocol import (
    CLOSED,
    Arrays,
    Batch,
    Costly,
    Pool,
    Problem,
    Reply,
    Trusted,
    WorkerError,
)
from optimistree.workers.ray import wire
from optimistree.workers.ray.channel import Channels
from optimistree.workers.ray.cluster import cluster_address, joined, require_ray
from optimistree.workers.ray.connection import no_automatic_start
from optimistree.workers.ray.file_sender import Files, FileSender
from optimistree.workers.ray.handle import ActorHandle
from optimistree.workers.ray.local import HOME_VARIABLES, local_ray
from optimistree.workers.ray.metrics import Metrics
from optimistree.workers.ray.starter import ActorStarter, require_gpus

CHECK_SECONDS = 0.02  # between checks that the actors still answer


class RayPool(Pool):
    """Actors at `address`, or on the caller's Ray, or at RAY_ADDRESS, or else on a Ray of our own.

    `workers` is the most cores to use; by default, all that are free now or become so. An actor has
    up to `threads` of them. Plain Python problems need the default, a process for each core.
    While fewer than `workers` are free, Ray's autoscaler is asked for the rest.

    With `gpus`, an actor also takes that many GPUs, or a share of one such as 1/2, and starts only
    where they are free.
    """

    remote = True

    def __init__(
        self,
        workers: int | None = None,
        *,
        address: str | None = None,
        threads: int = 1,
        gpus: float = 0,
        pins: Pins | None = None,
    ) -> None:
        if threads < 1 or (workers is not None and workers < 1):
            raise ValueError("a pool needs at least one worker, and an actor one thread")
        if not 0 <= gpus < math.inf or (gpus and round(max(gpus, 1 / gpus), 9) % 1):
            raise ValueError(f"gpus must be a whole number, or 1/2, 1/3 and so on, not {gpus}")
        require_ray()
        super().__init__({}, pins)  # the groups are the actors that answer, and have the files
        self._handles: list[ActorHandle] = []
        self._channels = Channels[ActorHandle]()
        self._out: dict[int, tuple[ActorHandle, Batch]] = {}  # by the number of its message
        self._numbers = itertools.count()
        self._replies: deque[Reply] = deque()
        self._problem: Problem | None = None
        self._files: Files = ()
        self._checked, self._closed = 0.0, False
        running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        if running and address:
            raise ValueError("this process has joined a Ray already; leave out the address")
        with contextlib.ExitStack() as stack:
            environment = {}
            if not running and (address := cluster_address(address)):
                stack.enter_context(joined(address))
            elif not running:
                environment = {k: os.environ[k] for k in HOME_VARIABLES if k in os.environ}
                cores = workers or loky.cpu_count()
                workers = workers if gpus else cores
                try:
                    stack.enter_context(local_ray(cores, None if gpus else 0))
                except Exception as error:  # Ray raises that very class
                    raise WorkerError(f"Ray did not start: {error}") from error
                require_gpus(gpus, "this machine")
            stack.enter_context(no_automatic_start())
            self._metrics, self._busy = Metrics(), self.busy()
            self._starter = ActorStarter(workers, threads, gpus, environment, self._publish)
            stack.callback(self._starter.close)
            self._sender = FileSender()
            stack.callback(self._sender.close)
            self._starter.start()
            self._stack = stack.pop_all()
        self._check_actors()

    @property
    def preparing(self) -> bool:
        """Whether some workers are only waiting for the problem's files."""
        return self._sender.busy

    def check(self) -> None:
        if self._closed:
            raise WorkerError(CLOSED)
        if not self._starter.connection.alive:
            raise WorkerError(
                "this pool's Ray was shut down, or is another process's; make a new pool"
            )

    def begin(self, problem: Problem, position: Arrays) -> None:
        changed = problem is not self._problem and problem != self._problem
        if changed:
            packed = wire.message(wire.PROBLEM, cloudpickle.dumps(problem))
            self._problem, self._packed_problem = problem, packed
            self._files = tuple(problem.files) if isinstance(problem, Costly) else ()
        self._packed_position = wire.message(wire.POSITION, wire.pack(position))
        self._busy = self.busy()  # what this thread did until now was no search
        for handle in self._handles:
            handle.has_problem &= not changed
            handle.loaded &= not changed
            handle.has_position = False
        self._check_actors()

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        handle, number = cast(ActorHandle, group), next(self._numbers)
        if not handle.has_problem:
            self._channels.send(handle, self._packed_problem)
        if not handle.has_position:
            self._channels.send(handle, self._packed_position)
        handle.has_problem = handle.has_position = True
        jobs = wire.pack_jobs(batch.jobs)
        self._channels.send(handle, wire.message(wire.RUN, number, seconds, *jobs))
        handle.batches += 1
        handle.waiting_since = min(handle.waiting_since, time.monotonic())
        self._out[number] = (handle, batch)

    def collect(self, timeout: float) -> Reply | None:
        if not self._replies:
            for message in self._channels.receive(timeout):
                self._read(*message)
            if self._closed or time.monotonic() > self._checked + CHECK_SECONDS:
                self.check()
                if not self._channels.ready(0):  # an actor whose answer waits is not silent
                    self._check_actors()
        return self._replies.popleft() if self._replies else None

    def halt(self) -> None:
        for handle in self._handles:
            self._halt(handle)
        self._out.clear()
        self._replies.clear()

    def close(self) -> None:
        self._closed, handles, self._handles = True, self._handles, []
        self._stack.close()
        for handle in handles:
            handle.placed.channel.socket.close()

    def _read(self, kind: int, number: int, packed: bytes, seconds: float = 0.0) -> None:
        if number not in self._out:
            return
        if kind == wire.ERROR:
            raise cloudpickle.loads(packed)  # another worker would only repeat it
        handle, batch = self._out.pop(number)
        handle.batches, handle.loaded = handle.batches - 1, True
        handle.note_answer(time.monotonic())
        self._replies.append(Reply(batch, wire.unpack(packed), seconds))

    def _halt(self, handle: ActorHandle) -> None:
        if handle.batches and self._starter.connection.alive:
            self._channels.send(handle, wire.message(wire.HALT))
        handle.batches = 0

    def _check_actors(self) -> None:
        """Add the actors that have started, and take batches back from those that do not answer."""
        self._checked = now = time.monotonic()
        before, self._busy = self._busy, self.busy()
        self._metrics.busy_seconds += max(0.0, self._busy - before)
        while not self._starter.ready.empty():
            self._handles.append(handle := ActorHandle(self._starter.ready.get()))
            self._channels.add(handle, handle.placed.channel)
        for handle in self._handles:
            if death := handle.check(now, isinstance(self._problem, Trusted)):
                self._drop(handle, death)
            elif handle.unresponsive and handle.batches:
                self._take_back(handle)
        self._announce_files(now)
        self._count_workers()
        if self._files:
            self._sender.supply(self._files, self._handles, now)

    def _announce_files(self, now: float) -> None:
        """Tell the actors of each node that has just got some files where they are."""
        for node, places in self._sender.finished(now).items():
            paths = {digest: os.fsencode(path) for digest, path in places.items()}
            for handle in self._handles:
                if handle.placed.node == node:
                    self._channels.send(handle, wire.message(wire.FILES, paths))
                    handle.digests.update(places)

    def _take_back(self, handle: ActorHandle, death: str = "") -> None:
        for number in [number for number, (owner, _) in self._out.items() if owner is handle]:
            self._replies.append(Reply(self._out.pop(number)[1], None, death=death))
        self._halt(handle)

    def _drop(self, handle: ActorHandle, death: str) -> None:
        self._take_back(handle, f"on {handle.placed.host}: {death}")
        self._handles = [other for other in self._handles if other is not handle]
        self._channels.remove(handle)
        self._starter.replace(handle.placed, death)
        if not isinstance(self._problem, Trusted):
            # Idle actors may have died with it, and the next job there would get the blame.
            for other in self._handles:
                if not other.batches:
                    other.suspect(time.monotonic())
        self._count_workers()

    def _publish(self) -> None:
        self._metrics.rollouts = self.pacer.made
        self._metrics.publish(self.workers)

    def _count_workers(self) -> None:
        ready = (each for each in self._handles if each.usable and each.has(self._files))
        groups = {each: each.placed.threads for each in ready}
        if groups != self.groups:
            self.groups = cast(dict[Hashable, int], groups)
