"""A pool serves one search at a time, so threads that share one take turns."""

import contextlib
import threading
import weakref
from collections.abc import Iterator

from optimistree.engine.loop.protocol import POLL_SECONDS, Pool, WorkerError


class _Turn:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holder: int | None = None


_turns = weakref.WeakKeyDictionary[Pool, _Turn]()


@contextlib.contextmanager
def turn_on(pool: Pool, stop: threading.Event) -> Iterator[bool]:
    """Wait until the pool is free. Yield False, and leave it alone, if `stop` is set before."""
    pool.check()
    turn = _turns.setdefault(pool, _Turn())
    if turn.holder == threading.get_ident():
        raise WorkerError("a search cannot start inside another on the same pool; give it its own")
    while not turn.lock.acquire(timeout=POLL_SECONDS):
        if stop.is_set():
            yield False
            return
    try:
        turn.holder = threading.get_ident()
        pool.check()
        yield True
    finally:
        turn.holder = None
        turn.lock.release()
