"""Rollouts on Ray actors."""

import contextlib
import importlib.util
import logging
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

from optimistree.engine.pacing import Pins
from optimistree.engine.protocol import (
    CLOSED,
    Arrays,
    Batch,
    Pool,
    Problem,
    Reply,
    Trusted,
    WorkerError,
)
from optimistree.workers import wire
from optimistree.workers.cluster import cluster_address, joined
from optimistree.workers.connection import no_automatic_start
from optimistree.workers.local_ray import HOME_VARIABLES, local_ray
from optimistree.workers.recruiter import Recruiter
from optimistree.workers.seat import Seat, cause_of_death

ROLL_CALL_SECONDS = 0.02

_log = logging.getLogger("optimistree")


class RayPool(Pool):
    """Actors at `address`, or on the caller's Ray, or at RAY_ADDRESS, or else on a Ray of our own.

    `workers` is the most cores to use; by default, all that are free now or become so. An actor has
    up to `threads` of them. Plain Python problems need the default, a process for each core.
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
        if importlib.util.find_spec("ray") is None:
            raise WorkerError("Ray is not installed on this system; use threads instead")
        super().__init__({}, pins)  # the crews are the actors that answer
        self._seats: list[Seat] = []
        self._calls: dict[Any, tuple[Seat, Batch]] = {}
        # Ray's own `wait` takes time for every call in flight, each time it is asked.
        self._answers: queue.SimpleQueue[tuple[Any, Future[Any]]] = queue.SimpleQueue()
        self._replies: deque[Reply] = deque()
        self._problem: Problem | None = None
        self._round, self._roll_called, self._closed = 0, 0.0, False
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
            self._recruiter = Recruiter(workers, threads, environment)
            stack.callback(self._recruiter.close)
            self._recruiter.start()
            self._stack = stack.pop_all()
        self._call_roll()

    def check(self) -> None:
        if self._closed:
            raise WorkerError(CLOSED)
        if not self._recruiter.connection.alive:
            raise WorkerError(
                "this pool's Ray was shut down, or is another process's; make a new pool"
            )

    def begin(self, problem: Problem, position: Arrays) -> None:
        changed = problem is not self._problem and problem != self._problem
        if changed:
            self._problem, self._packed_problem = problem, cloudpickle.dumps(problem)
        self._round += 1
        self._packed_position = wire.pack(position)
        self._call_roll()
        for seat in self._seats:
            seat.has_problem &= not changed
            seat.has_position = False

    def submit(self, batch: Batch, crew: Hashable, seconds: float) -> None:
        self.check()
        seat = cast(Seat, crew)
        call = seat.recruit.actor.run.remote(
            self._round,
            None if seat.has_problem else self._packed_problem,
            None if seat.has_position else self._packed_position,
            wire.pack_jobs(batch.jobs),
            seconds,
        )
        seat.batches += 1
        seat.waiting_since = min(seat.waiting_since, time.monotonic())
        self._calls[call] = (seat, batch)
        call.future().add_done_callback(lambda answer: self._answers.put((call, answer)))

    def collect(self, timeout: float) -> Reply | None:
        if not self._replies:
            self._receive(timeout)
            self.check()
            # An actor is not silent if its answer is waiting to be read.
            if self._answers.empty() and time.monotonic() > self._roll_called + ROLL_CALL_SECONDS:
                self._call_roll()
        return self._replies.popleft() if self._replies else None

    def halt(self) -> None:
        for seat in self._seats:
            if seat.batches and self._recruiter.connection.alive:
                seat.control("halt", self._round)
            seat.batches = 0
        self._calls.clear()
        self._replies.clear()

    def close(self) -> None:
        self._closed, self._seats = True, []
        self._stack.close()

    def _receive(self, timeout: float) -> None:
        import ray

        try:
            call, future = self._answers.get(timeout=timeout)
        except queue.Empty:
            return
        if call not in self._calls:
            return
        seat, batch = self._calls[call]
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
            self._drop(seat, cause_of_death(error))
            return
        del self._calls[call]
        seat.batches -= 1
        seat.heard(time.monotonic())
        seat.has_problem = seat.has_position = answer is not None
        results, seconds = (wire.unpack(answer[0]), answer[1]) if answer else (None, 0.0)
        self._replies.append(Reply(batch, results, seconds))

    def _call_roll(self) -> None:
        """Seat new actors, and take the batches back from those that do not answer."""
        self._roll_called = now = time.monotonic()
        while not self._recruiter.ready.empty():
            self._seats.append(Seat(self._recruiter.ready.get()))
        for seat in self._seats:
            if death := seat.examine(now, isinstance(self._problem, Trusted)):
                self._drop(seat, death)
            elif seat.absent and seat.batches:
                self._take_back(seat)
        self._count_workers()

    def _take_back(self, seat: Seat, death: str = "") -> None:
        for call in [call for call, (owner, _) in self._calls.items() if owner is seat]:
            self._replies.append(Reply(self._calls.pop(call)[1], None, death=death))
        seat.batches = 0

    def _drop(self, seat: Seat, death: str) -> None:
        _log.warning("Lost a worker on %s; looking for another.", seat.recruit.host)
        self._take_back(seat, f"on {seat.recruit.host}: {death}")
        self._seats = [other for other in self._seats if other is not seat]
        self._recruiter.dismiss(seat.recruit)
        if not isinstance(self._problem, Trusted):
            # Idle actors may have died with it, and the next job there would get the blame.
            for other in self._seats:
                if not other.batches:
                    other.suspect(time.monotonic())
        self._count_workers()

    def _count_workers(self) -> None:
        crews = {seat: seat.recruit.threads for seat in self._seats if not seat.absent}
        if crews != self.crews:
            self.crews = cast(dict[Hashable, int], crews)
