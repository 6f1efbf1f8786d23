"""Every use of Ray's private parts, each for something that its public interface lacks.

Any release of Ray may change them, so `pyproject.toml` allows only the tested ones.
`tests/workers/ray/test_private.py` says which of these an upgrade has broken.
"""

import contextlib
import functools
import itertools
import logging
from collections.abc import Callable
from typing import Any
from unittest import mock

import psutil


def current_node() -> Any:
    """An object that stands for the Ray that this process is connected to, or None."""
    from ray._private import worker

    return worker._global_node


def free(resource: str) -> dict[str, float]:
    """How much of "CPU" or "GPU", by the id of each node. Ray's public call gives only the sum."""
    from ray._private.state import available_resources_per_node

    return {node: left.get(resource, 0) for node, left in available_resources_per_node().items()}


def actor_nodes() -> list[str]:
    """The node of each live actor of ours. Ray's public call needs its dashboard."""
    from ray._private.state import actors

    alive = actors(actor_state_name="ALIVE").values()
    return [each["Address"]["NodeID"] for each in alive if each["ActorClassName"] == "Actor"]


def deaths_since(when: float) -> dict[str, str]:
    """The cause, by address, for nodes that nobody stopped. `ray.nodes` gives no times."""
    from ray._private.worker import global_worker

    return {
        node.node_manager_address: node.death_info.reason_message
        for node in global_worker.gcs_client.get_all_node_info().values()
        if node.death_info.reason == node.death_info.UNEXPECTED_TERMINATION
        and node.end_time_ms > 1000 * when
    }


def autoscaler_error() -> str:
    from ray._private.ray_constants import DEBUG_AUTOSCALING_ERROR
    from ray.experimental.internal_kv import _internal_kv_get

    return bytes(_internal_kv_get(DEBUG_AUTOSCALING_ERROR) or b"").decode()


def uses_token() -> bool:
    """Whether this process does. It can only join a cluster that does the same."""
    from ray._raylet import AuthenticationMode, get_authentication_mode

    return bool(get_authentication_mode() == AuthenticationMode.TOKEN)


def notices_logged() -> contextlib.AbstractContextManager[Any]:
    """Ray prints a paragraph for each dead node or actor, whatever `log_to_driver` says."""

    def log(notice: dict[str, Any], **_: Any) -> None:
        logging.getLogger("optimistree").debug("Ray says: %s", " ".join(notice["lines"]))

    return mock.patch("ray._private.worker.print_to_stdstream", log)


def temporary_root() -> str:
    """Where Ray makes its folder. On macOS the system's has too long a name for sockets."""
    from ray._common.utils import get_default_system_temp_dir

    return str(get_default_system_temp_dir())


def local_provider() -> Any:
    """The class behind `type: local` in a cluster's YAML."""
    from ray.autoscaler._private.local.node_provider import LocalNodeProvider

    return LocalNodeProvider


def record_head(provider: Any) -> None:
    """Have a local provider list its head as ready, even if the last `ray up` failed."""
    from ray.autoscaler import tags
    from ray.autoscaler._private.local.node_provider import record_local_head_state_if_needed

    record_local_head_state_if_needed(provider)
    ready = {tags.TAG_RAY_NODE_STATUS: tags.STATUS_UP_TO_DATE}
    provider.set_node_tags(provider.provider_config["head_ip"], ready)


def with_defaults(config: dict[str, Any]) -> dict[str, Any]:
    """A cluster's YAML, with all that Ray assumes for its type of provider."""
    from ray.autoscaler._private.util import prepare_config

    return dict(prepare_config(config))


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
