"""Getting a problem's files to each node that lacks them.

One actor receives them for its whole node. Each transfer has a thread of its own in the root,
whose loop only looks at which have ended.
"""

import logging
import threading
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optimistree.engine.loop.protocol import WorkerError
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.workers.ray.connection import Connection
from optimistree.workers.ray.handle import ActorHandle

CHUNK_BYTES = 4 * 2**20
AT_ONCE = 4  # transfers share the root's link, so a few at a time let the first nodes start sooner
POLL_SECONDS = 0.1  # between checks that the pool is still open
ANSWER_SECONDS = 60.0  # for a node to take a chunk, or to check a file
RETRY_SECONDS = 60.0  # before trying again on a node that failed
DEATHS = 3  # of the actors that were receiving, before their node counts as failed

Files = tuple[SharedFile, ...]

_log = logging.getLogger("optimistree")


@dataclass
class _Transfer:
    receiver: ActorHandle
    files: Files
    places: Future[dict[str, Path]] = field(default_factory=Future)  # on the node, by digest
    thread: threading.Thread = field(init=False)


class FileSender:
    def __init__(self) -> None:
        self._connection = Connection()
        self._transfers: dict[str, _Transfer] = {}  # by node
        self._failures: dict[tuple[str, Files], tuple[str, float]] = {}  # why, and when
        self._deaths = Counter[str]()
        self._turns, self._closed = threading.Semaphore(AT_ONCE), False

    @property
    def busy(self) -> bool:
        return bool(self._transfers)

    def finished(self, now: float) -> dict[str, dict[str, Path]]:
        """The nodes that have got their files since the last call, and where they keep them."""
        found = {}
        for node in [node for node, each in self._transfers.items() if each.places.done()]:
            transfer = self._transfers.pop(node)
            if error := transfer.places.exception():
                self._note_failure(transfer, error, now)
            else:
                found[node] = transfer.places.result()
                self._failures.pop((node, transfer.files), None)
                del self._deaths[node]
        return found

    def supply(self, files: Files, handles: list[ActorHandle], now: float) -> None:
        """Start a transfer wherever an actor lacks the files. If every node has failed, raise."""
        failures = []
        for handle in handles:
            node = handle.placed.node
            if handle.has(files) or node in self._transfers:
                continue
            why, when = self._failures.get((node, files), ("", 0.0))
            if why and now < when + RETRY_SECONDS:
                failures.append(why)
            elif handle.usable:
                self._transfers[node] = transfer = _Transfer(handle, files)
                transfer.thread = threading.Thread(target=self._run, args=(transfer,), daemon=True)
                transfer.thread.start()
        if handles and len(failures) == len(handles):
            self._failures.clear()  # so the next search tries again
            raise WorkerError(f"no node has the problem's files: {failures[0]}")

    def close(self) -> None:
        """Ray must not shut down under a thread that is calling it."""
        self._closed = True
        for transfer in self._transfers.values():
            transfer.thread.join(10 * POLL_SECONDS)

    def _note_failure(self, transfer: _Transfer, error: BaseException, now: float) -> None:
        import ray

        placed = transfer.receiver.placed
        if isinstance(error, TimeoutError | ray.exceptions.RayActorError):
            transfer.receiver.suspect(now)
        if isinstance(error, ray.exceptions.RayActorError):
            self._deaths[placed.node] += 1
            if self._deaths[placed.node] < DEATHS:
                return  # the pool reports a lost worker, and another one takes over
            error = WorkerError(f"{DEATHS} workers in a row died there")
        cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
        names = ", ".join(file.path.name for file in transfer.files)
        why = f"{placed.host} could not get {names}: {' '.join(str(cause).split())}"
        if (placed.node, transfer.files) not in self._failures:
            _log.warning("%s. Its workers stay idle.", why)
        self._failures[placed.node, transfer.files] = why, now

    def _run(self, transfer: _Transfer) -> None:
        try:
            places = {file.digest: self._provide(file, transfer) for file in transfer.files}
        except Exception as error:
            transfer.places.set_exception(error)
        else:
            transfer.places.set_result(places)

    def _provide(self, file: SharedFile, transfer: _Transfer) -> Path:
        placed = transfer.receiver.placed
        actor = placed.actor
        place: Path | None = self._call(actor.find_file, file)
        if place is None:
            with self._turns, file.path.open("rb") as source:
                self._call(actor.start_file, file, file.path.stat().st_size, transfer.files)
                _log.info("Sending %s to %s.", file.path.name, placed.host)
                while chunk := source.read(CHUNK_BYTES):
                    self._call(actor.add_to_file, chunk)
                place = self._call(actor.finish_file)
        return place

    def _call(self, method: Any, *arguments: Any) -> Any:
        import ray

        call, deadline = None, time.monotonic() + ANSWER_SECONDS
        while not self._closed and self._connection.alive and time.monotonic() < deadline:
            call = call or method.remote(*arguments)
            if ray.wait([call], timeout=POLL_SECONDS)[0]:
                return ray.get(call)
        raise TimeoutError(f"no answer in {ANSWER_SECONDS:.0f} s")
