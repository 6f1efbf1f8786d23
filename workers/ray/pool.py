"""Rollouts on Ray actors."""

import contextlib
import os
import queue
import sys
import time
from collections import deque
from collections.abc import Hashable
from concurrent.futures import Future
from typing import Any, cast

import cloudpickle
import loky

from optimistree.engine.loop.pacing import Pins
from optimistree.engine.loop.protocol import (
    CLOSED,
    Arrays,
    Batch,
    Pool,
    Problem,
    Reply,
    Trusted,
    WorkerError,
)
from optimistree.workers.ray import wire
from optimistree.workers.ray.cluster import cluster_address, joined, require_ray
from optimistree.workers.ray.connection import no_automatic_start
from optimistree.workers.ray.handle import ActorHandle, cause_of_death
from optimistree.workers.ray.local import HOME_VARIABLES, local_ray
from optimistree.workers.ray.metrics import Metrics
from optimistree.workers.ray.starter import ActorStarter

CHECK_SECONDS = 0.02  # between checks that the actors still answer


class RayPool(Pool):
    """Actors at `address`, or on the caller's Ray, or at RAY_ADDRESS, or else on a Ray of our own.

    `workers` is the most cores to use; by default, all that are free now or become so. An actor has
    up to `threads` of them. Plain Python problems need the default, a process for each core.
    While fewer than `workers` are free, Ray's autoscaler is asked for the rest.
    """

    remote = True

    def __init__(
        self,
        workers: int | None = None,
        *,
        address: str | None = None,
        threads: int = 1,
        pins: Pins | None = None,
    ) -> None:
        if threads < 1 or (workers is not None and workers < 1):
            raise ValueError("a pool needs at least one worker, and an actor one thread")
        require_ray()
        super().__init__({}, pins)  # the groups are the actors that answer
        self._handles: list[ActorHandle] = []
        self._calls: dict[Any, tuple[ActorHandle, Batch]] = {}
        # Answers arrive by callback, since each `ray.wait` costs time for every call in flight.
        self._answers: queue.SimpleQueue[tuple[Any, Future[Any]]] = queue.SimpleQueue()
        self._replies: deque[Reply] = deque()
        self._problem: Problem | None = None
        self._generation, self._checked, self._closed = 0, 0.0, False
        running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        if running and address:
            raise ValueError("this process has joined a Ray already; leave out the address")
        with contextlib.ExitStack() as stack:
            environment = {}
            if not running and (address := cluster_address(address)):
                stack.enter_context(joined(address))
            elif not running:
                environment = {k: os.environ[k] for k in HOME_VARIABLES if k in os.environ}
                try:
                    stack.enter_context(local_ray(workers := workers or loky.cpu_count()))
                except Exception as error:  # Ray raises that very class
                    raise WorkerError(f"Ray did not start: {error}") from error
            stack.enter_context(no_automatic_start())
            self._metrics, self._busy = Metrics(), self.busy()
            self._starter = ActorStarter(workers, threads, environment, self._publish)
            stack.callback(self._starter.close)
            self._starter.start()
            self._stack = stack.pop_all()
        self._check_actors()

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
            self._problem, self._packed_problem = problem, cloudpickle.dumps(problem)
        self._generation += 1
        self._packed_position = wire.pack(position)
        self._busy = self.busy()  # what this thread did until now was no search
        self._check_actors()
        for handle in self._handles:
            handle.has_problem &= not changed
            handle.has_position = False

    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        self.check()
        handle = cast(ActorHandle, group)
        call = handle.placed.actor.run.remote(
            self._generation,
            None if handle.has_problem else self._packed_problem,
            None if handle.has_position else self._packed_position,
            wire.pack_jobs(batch.jobs),
            seconds,
        )
        handle.batches += 1
        handle.waiting_since = min(handle.waiting_since, time.monotonic())
        self._calls[call] = (handle, batch)
        call.future().add_done_callback(lambda answer: self._answers.put((call, answer)))

    def collect(self, timeout: float) -> Reply | None:
        if not self._replies:
            self._receive(timeout)
            self.check()
            # An actor is not silent if its answer is waiting to be read.
            if self._answers.empty() and time.monotonic() > self._checked + CHECK_SECONDS:
                self._check_actors()
        return self._replies.popleft() if self._replies else None

    def halt(self) -> None:
        for handle in self._handles:
            if handle.batches and self._starter.connection.alive:
                handle.control("halt", self._generation)
            handle.batches = 0
        self._calls.clear()
        self._replies.clear()

    def close(self) -> None:
        self._closed, self._handles = True, []
        self._stack.close()

    def _receive(self, timeout: float) -> None:
        import ray

        try:
            call, future = self._answers.get(timeout=timeout)
        except queue.Empty:
            return
        if call not in self._calls:
            return
        handle, batch = self._calls[call]
        try:
            answer = future.result()
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, WorkerError):
                raise error.cause from error  # its message needs no traceback
            raise error.as_instanceof_cause() from None  # another worker would only repeat it
        except ray.exceptions.UnserializableException as error:
            raise WorkerError(
                f"a worker raised an exception that cannot be unpickled. {error}"
            ) from None
        except ray.exceptions.RayError as error:
            self.check()
            self._drop(handle, cause_of_death(error))
            return
        del self._calls[call]
        handle.batches -= 1
        handle.note_answer(time.monotonic())
        handle.has_problem = handle.has_position = answer is not None
        results, seconds = (wire.unpack(answer[0]), answer[1]) if answer else (None, 0.0)
        self._metrics.rollouts += batch.rollouts if answer else 0
        self._replies.append(Reply(batch, results, seconds))

    def _check_actors(self) -> None:
        """Add the actors that have started, and take batches back from those that do not answer."""
        self._checked = now = time.monotonic()
        before, self._busy = self._busy, self.busy()
        self._metrics.busy_seconds += max(0.0, self._busy - before)
        while not self._starter.ready.empty():
            self._handles.append(ActorHandle(self._starter.ready.get()))
        for handle in self._handles:
            if death := handle.check(now, isinstance(self._problem, Trusted)):
                self._drop(handle, death)
            elif handle.unresponsive and handle.batches:
                self._take_back(handle)
        self._count_workers()

    def _take_back(self, handle: ActorHandle, death: str = "") -> None:
        for call in [call for call, (owner, _) in self._calls.items() if owner is handle]:
            self._replies.append(Reply(self._calls.pop(call)[1], None, death=death))
        handle.batches = 0

    def _drop(self, handle: ActorHandle, death: str) -> None:
        self._take_back(handle, f"on {handle.placed.host}: {death}")
        self._handles = [other for other in self._handles if other is not handle]
        self._starter.replace(handle.placed, death)
        if not isinstance(self._problem, Trusted):
            # Idle actors may have died with it, and the next job there would get the blame.
            for other in self._handles:
                if not other.batches:
                    other.suspect(time.monotonic())
        self._count_workers()

    def _publish(self) -> None:
        self._metrics.publish(self.workers)

    def _count_workers(self) -> None:
        groups = {each: each.placed.threads for each in self._handles if not each.unresponsive}
        if groups != self.groups:
            self.groups = cast(dict[Hashable, int], groups)
