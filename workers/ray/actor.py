"""The Ray actor that runs a pool's batches."""

import contextlib
import functools
import os
import queue
import selectors
import sys
import threading
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from optimistree.engine import UCT, Shape
from optimistree.engine.loop.inline import Timed, Worker, exits_as_errors
from optimistree.engine.loop.protocol import Arrays, Flag, Problem, WorkerError, new_flag
from optimistree.engine.loop.shared_files import SharedFile, places
from optimistree.engine.loop.splitting import combine, divide
from optimistree.workers.ray import file_cache, wire
from optimistree.workers.ray.channel import Listener
from optimistree.workers.ray.version import build

LONGEST_WAIT = 3600.0  # seconds; a selector takes no endless one as a number


@dataclass(eq=False)
class _Run:
    """A batch on its way through the threads."""

    number: int
    problem: Problem
    position: Arrays
    jobs: Arrays
    parts: list[Arrays]
    deadline: float  # when the threads stop, and what they have is the answer
    stop: Flag = field(default_factory=new_flag)
    done: dict[int, Timed] = field(default_factory=dict)  # by part

    def reply(self) -> bytes:
        results, times = zip(*(self.done[part] for part in range(len(self.parts))), strict=True)
        whole = combine(self.jobs, list(results)) if self.parts[1:] else results[0]
        return wire.message(wire.RESULTS, self.number, wire.pack(whole), sum(times))


class Actor:
    """One thread reads the root's messages, in order. The others divide each batch among them."""

    def __init__(self, threads: int, environment: dict[str, str], path: list[str]) -> None:
        os.environ.update(environment)
        sys.path += [folder for folder in path if folder not in sys.path]
        self._threads = threads
        self._parts: queue.SimpleQueue[tuple[_Run, int]] = queue.SimpleQueue()
        self._running: dict[int, _Run] = {}  # whoever takes a batch out of here answers for it
        self._sending = threading.Lock()
        # A process's first kernel takes most of a second to load, so do that before any batch.
        UCT(Shape(1), memory=2**12).ask(1)

    def build(self) -> str:
        return build()

    def ping(self) -> int:
        return os.getpid()

    def find_file(self, file: SharedFile) -> Path | None:
        return file_cache.find(file)

    def start_file(self, file: SharedFile, size: int, keep: tuple[SharedFile, ...]) -> None:
        self._draft = file_cache.Draft(file, size, keep)

    def add_to_file(self, chunk: bytes) -> None:
        self._draft.add(chunk)

    def finish_file(self) -> Path:
        return self._draft.finish()

    def listen(self, host: str) -> tuple[int, bytes]:
        """Return the port and the token with which the root is to connect."""
        listener = Listener(host)
        for work in [functools.partial(self._serve, listener)] + [self._work] * self._threads:
            threading.Thread(target=work, daemon=True).start()
        return listener.port, listener.token

    def _serve(self, listener: Listener) -> None:
        self._channel = channel = listener.accept()
        with channel.socket, selectors.DefaultSelector() as selector, contextlib.suppress(OSError):
            selector.register(channel.socket, selectors.EVENT_READ)
            while True:
                if selector.select(self._stop_overdue()):
                    for message in channel.receive():
                        self._obey(*message)
        self._obey(wire.HALT)

    def _stop_overdue(self) -> float:
        """Return the seconds until the next batch is due."""
        now, wait = time.monotonic(), LONGEST_WAIT
        for run in list(self._running.values()):
            if run.deadline <= now:
                run.stop[0] = True
            else:
                wait = min(wait, run.deadline - now)
        return wait

    def _obey(self, kind: int, *parts: Any) -> None:
        if kind == wire.PROBLEM:
            self._problem = functools.cache(functools.partial(_unpickle, *parts))
        elif kind == wire.POSITION:
            self._position = wire.unpack(*parts)
        elif kind == wire.RUN:
            self._start(*parts)
        elif kind == wire.FILES:
            places.update({digest: Path(os.fsdecode(path)) for digest, path in parts[0].items()})
        else:
            halted, self._running = self._running, {}
            for run in list(halted.values()):
                run.stop[0] = True

    def _start(self, number: int, seconds: float, job_class: bytes, packed: bytes) -> None:
        deadline = time.monotonic() + seconds
        try:
            problem, jobs = self._problem(), wire.unpack_jobs(job_class, packed)
        except Exception as error:
            self._send(_failure(number, error))
            return
        parts = divide(jobs, self._threads) if self._threads > 1 else [jobs]
        self._running[number] = run = _Run(number, problem, self._position, jobs, parts, deadline)
        for part in range(len(parts)):
            self._parts.put((run, part))

    def _work(self) -> None:
        worker = Worker()
        while True:
            run, part = self._parts.get()
            try:
                with exits_as_errors():
                    done = worker.run(run.problem, run.position, run.parts[part], run.stop)
                run.done[part] = done
                whole = len(run.done) == len(run.parts)
                if whole and self._running.pop(run.number, None) is not None:
                    self._send(run.reply())
            except Exception as error:
                self._send(_failure(run.number, error))

    def _send(self, message: bytes) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._channel.socket.sendall(message)


def _failure(number: int, error: Exception) -> bytes:
    """A pickle leaves out an error's traceback and causes, so those travel as a note."""
    account = "".join(traceback.format_exception(error))
    try:
        if not isinstance(error, WorkerError):
            error.add_note(f"On the worker: {account}")
        cloudpickle.loads(packed := cloudpickle.dumps(error))
    except Exception:
        text = f"a worker raised an exception that cannot be unpickled. {account}"
        packed = cloudpickle.dumps(WorkerError(text))
    return wire.message(wire.ERROR, number, packed)


def _unpickle(problem: bytes) -> Problem:
    try:
        with exits_as_errors():
            return cloudpickle.loads(problem)  # type: ignore[no-any-return]
    except ModuleNotFoundError as error:
        raise WorkerError(
            f"a worker cannot import {error.name}. Install it on every node, or send it along: "
            f"call cloudpickle.register_pickle_by_value({error.name}) before searching"
        ) from error
