"""This process's connection to one Ray, which the user's program can end at any time.

After `ray.shutdown()`, many of Ray's calls would start a new Ray with its defaults: on every
interface, and with none of the guards in `local_ray.py`.
"""

import contextlib
import os
from collections.abc import Iterator


class Connection:
    """To the Ray of this moment. It stays ended if another is started."""

    def __init__(self) -> None:
        import ray

        self._node, self._process = ray._private.worker._global_node, os.getpid()

    @property
    def alive(self) -> bool:
        import ray

        same = ray._private.worker._global_node is self._node and os.getpid() == self._process
        return same and ray.is_initialized()


_guards: set[object] = set()


@contextlib.contextmanager
def no_automatic_start() -> Iterator[None]:
    """A look at `alive` is not enough, since one thread may shut Ray down as another calls it."""
    from ray._private import auto_init_hook

    _guards.add(guard := object())
    auto_init_hook.enable_auto_connect = False
    try:
        yield
    finally:
        _guards.remove(guard)
        by_default = os.environ.get("RAY_ENABLE_AUTO_CONNECT") != "0"
        auto_init_hook.enable_auto_connect = by_default and not _guards
