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
from optimistree.engine.protocol import Arrays, Batch, Pool, Problem, Reply, WorkerError
from optimistree.workers import wire
from optimistree.workers.cluster import joined
from optimistree.workers.local_ray import HOME_VARIABLES, local_ray
from optimistree.workers.recruiter import Recruiter
from optimistree.workers.seat import Seat

ROLL_CALL_SECONDS = 0.02

_log = logging.getLogger("optimistree")


class RayPool(Pool):
    """Actors on the cluster at `address`, or else on the caller's Ray, or else on one of our own.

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
        self._round, self._roll_called = 0, 0.0
        running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
        if running and address:
            raise ValueError("this process has joined a Ray already; leave out the address")
        with contextlib.ExitStack() as stack:
            environment = {}
            if address:
                stack.enter_context(joined(address))
            elif not running:
                environment = {k: os.environ[k] for k in HOME_VARIABLES if k in os.environ}
                try:
                    stack.enter_context(local_ray(workers := workers or loky.cpu_count()))
                except Exception as error:  # Ray raises that very class
                    raise WorkerError(f"Ray did not start: {error}") from error
            self._recruiter = Recruiter(workers, threads, environment)
            stack.callback(self._recruiter.close)
            self._recruiter.start()
            self._stack = stack.pop_all()
        self._call_roll()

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
            # An actor is not silent if its answer is waiting to be read.
            if self._answers.empty() and time.monotonic() > self._roll_called + ROLL_CALL_SECONDS:
                self._call_roll()
        return self._replies.popleft() if self._replies else None

    def halt(self) -> None:
        for seat in self._seats:
            if seat.batches:
                seat.control("halt", self._round)
            seat.batches = 0
        self._calls.clear()
        self._replies.clear()

    def close(self) -> None:
        self._calls.clear()
        self._seats.clear()
        self.crews = {}
        self._stack.close()

    def _receive(self, timeout: float) -> None:
        import ray

        try:
            call, future = self._answers.get(timeout=timeout if self._calls else 0)
        except queue.Empty:
            return
        if call not in self._calls:
            return
        seat, batch = self._calls[call]
        try:
            answer = future.result()
        except ray.exceptions.RayTaskError as error:
            raise error.as_instanceof_cause() from None  # another worker would only repeat it
        except ray.exceptions.RayError:
            self._drop(seat)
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
        for seat in list(self._seats):
            if not seat.examine(now):
                self._drop(seat)
            elif seat.absent and seat.batches:
                self._take_back(seat)
        self._count_workers()

    def _take_back(self, seat: Seat) -> None:
        for call in [call for call, (owner, _) in self._calls.items() if owner is seat]:
            self._replies.append(Reply(self._calls.pop(call)[1], None))
        seat.batches = 0

    def _drop(self, seat: Seat) -> None:
        _log.warning("Lost a worker on %s; looking for another.", seat.recruit.host)
        self._take_back(seat)
        self._seats.remove(seat)
        self._recruiter.dismiss(seat.recruit)
        self._count_workers()

    def _count_workers(self) -> None:
        crews = {seat: seat.recruit.threads for seat in self._seats if not seat.absent}
        if crews != self.crews:
            self.crews = cast(dict[Hashable, int], crews)
