"""Rollouts on Ray actors."""

import contextlib
import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cloudpickle
import loky

from optimistree.engine.protocol import Arrays, Batch, Problem, Reply, WorkerError
from optimistree.workers import wire
from optimistree.workers.actor import Actor
from optimistree.workers.local_ray import HOME_VARIABLES, local_ray

RESTARTS = 3  # for each actor; one that keeps dying is given up
START_SECONDS = 60


@dataclass(eq=False)
class _Seat:
    """What the root knows about one actor."""

    actor: Any
    batches: int = 0
    has_problem: bool = False
    has_position: bool = False
    deaths: int = 0


class RayPool:
    """One actor for each worker, on the caller's Ray if one runs, or else on one of our own."""

    def __init__(self, workers: int | None = None) -> None:
        count: int = loky.cpu_count() if workers is None else workers
        if count < 1:
            raise ValueError(f"a pool needs at least one worker, not {workers}")
        if importlib.util.find_spec("ray") is None:
            raise WorkerError("Ray is not installed on this system; use threads instead")
        self._seats: list[_Seat] = []
        self._calls: dict[Any, tuple[_Seat, Any, Batch]] = {}
        self._problem: Problem | None = None
        self._round = 0
        self._environment: dict[str, str] = {}
        with contextlib.ExitStack() as stack:
            if "ray" not in sys.modules or not sys.modules["ray"].is_initialized():
                self._environment = {k: os.environ[k] for k in HOME_VARIABLES if k in os.environ}
                stack.enter_context(local_ray(count))
            stack.callback(self._dismiss_actors)
            self._hire_actors(count)
            self._stack = stack.pop_all()

    @property
    def workers(self) -> int:
        return len(self._seats)

    def begin(self, problem: Problem, position: Arrays) -> None:
        changed = problem is not self._problem and problem != self._problem
        if changed:
            self._problem, self._packed_problem = problem, cloudpickle.dumps(problem)
        self._round += 1
        self._packed_position = wire.pack(position)
        for seat in self._seats:
            seat.has_problem &= not changed
            seat.has_position = False

    def submit(self, batch: Batch) -> None:
        seat = min(self._seats, key=lambda seat: seat.batches)
        call = seat.actor.run.remote(
            self._round,
            None if seat.has_problem else self._packed_problem,
            None if seat.has_position else self._packed_position,
            wire.pack(batch.jobs),
        )
        seat.batches += 1
        self._calls[call] = (seat, seat.actor, batch)

    def collect(self, timeout: float) -> Reply | None:
        import ray

        ready, _ = ray.wait(list(self._calls), timeout=timeout)
        if not ready:
            return None
        seat, actor, batch = self._calls.pop(ready[0])
        seat.batches -= 1
        try:
            answer = ray.get(ready[0])
        except ray.exceptions.RayActorError:
            if seat.actor is actor and seat in self._seats:
                self._replace(seat)
            return Reply(batch, None)
        if seat.actor is actor:
            seat.has_problem = seat.has_position = answer is not None
        return (
            Reply(batch, None)
            if answer is None
            else Reply(batch, wire.unpack(answer[0]), answer[1])
        )

    def halt(self) -> None:
        for seat in self._seats:
            if seat.batches:
                seat.actor.halt.options(concurrency_group="control").remote(self._round)
            seat.batches = 0
        self._calls.clear()

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hire_actors(self, count: int) -> None:
        import ray

        self._remote: Any = ray.remote(num_cpus=1, concurrency_groups={"control": 1})(Actor)
        self._seats = [_Seat(self._new_actor()) for _ in range(count)]
        try:
            ray.get([seat.actor.ready.remote() for seat in self._seats], timeout=START_SECONDS)
        except ray.exceptions.GetTimeoutError:
            raise WorkerError(f"Ray found no {count} free cores in {START_SECONDS} s") from None

    def _new_actor(self) -> Any:
        return self._remote.remote(self._environment, [str(Path(p).absolute()) for p in sys.path])

    def _replace(self, seat: _Seat) -> None:
        seat.deaths += 1
        seat.has_problem = seat.has_position = False
        if seat.deaths <= RESTARTS:
            seat.actor = self._new_actor()
            return
        self._seats.remove(seat)
        if not self._seats:
            raise WorkerError("every Ray actor has died, again and again")

    def _dismiss_actors(self) -> None:
        import ray

        self._calls.clear()
        while self._seats:
            ray.kill(self._seats.pop().actor)
