"""Every use of Ray's private parts, each for something that its public interface lacks.

Any release of Ray may change them, so `pyproject.toml` allows only the tested ones.
`tests/workers/ray/test_private.py` says which of these an upgrade has broken.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable
from typing import Any
from unittest import mock

import psutil


def current_node() -> Any:
    """An object that stands for the Ray that this process is connected to, or None."""
    from ray._private import worker

    return worker._global_node


def free_cores() -> dict[str, int]:
    """By the id of each node. Ray's public call gives only their sum."""
    from ray._private.state import available_resources_per_node

    return {node: int(free.get("CPU", 0)) for node, free in available_resources_per_node().items()}


def allow_automatic_start(allowed: bool) -> None:
    """Whether a call that finds no Ray starts one. Ray reads its variable for this on import."""
    from ray._private import auto_init_hook

    auto_init_hook.enable_auto_connect = allowed


def loopback_only() -> contextlib.AbstractContextManager[Any]:
    """A Ray that starts inside this binds to loopback. Ray reads that variable on import too."""
    return mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


def forget_token() -> None:
    """A process remembers the first token that it reads, but each local Ray has its own."""
    from ray._raylet import AuthenticationTokenLoader

    AuthenticationTokenLoader.instance().reset_cache()


def shut_down_at_once() -> None:
    """`ray.shutdown`, without the second that it would give Ray's processes to end."""
    import ray

    if (node := current_node()) is not None:
        node.kill_all_processes = functools.partial(_kill_all, node, node.kill_all_processes)
    ray.shutdown()


def _kill_all(node: Any, kill_all_processes: Callable[..., None], **_: Any) -> None:
    """A process that is killed does not stop its children, so they are killed too."""
    children = []
    for info in itertools.chain(*node.all_processes.values()):
        with contextlib.suppress(psutil.Error):
            children += psutil.Process(info.process.pid).children(recursive=True)
    kill_all_processes(check_alive=False, allow_graceful=False, wait=True)
    for process in children:
        with contextlib.suppress(psutil.Error):
            process.kill()
