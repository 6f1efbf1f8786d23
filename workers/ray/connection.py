"""This process's connection to one Ray, which the user's program can end at any time.

After `ray.shutdown()`, many of Ray's calls would start a new Ray with its defaults: on every
interface, and with none of the guards in `local.py`.
"""

import contextlib
import os
from collections.abc import Iterator

from optimistree.workers.ray import private


class Connection:
    """To the Ray that is running now. Starting another Ray does not bring it back to life."""

    def __init__(self) -> None:
        self._node, self._process = private.current_node(), os.getpid()

    @property
    def alive(self) -> bool:
        import ray

        same = private.current_node() is self._node and os.getpid() == self._process
        return same and ray.is_initialized()


_guards: set[object] = set()


@contextlib.contextmanager
def no_automatic_start() -> Iterator[None]:
    """Checking `alive` is not enough, since one thread may shut Ray down as another calls it."""
    _guards.add(guard := object())
    private.allow_automatic_start(False)
    try:
        yield
    finally:
        _guards.remove(guard)
        by_default = os.environ.get("RAY_ENABLE_AUTO_CONNECT") != "0"
        private.allow_automatic_start(by_default and not _guards)
