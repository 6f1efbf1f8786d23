"""A Ray of our own, which listens on loopback alone, demands a token and sends nothing out."""

import contextlib
import logging
import os
import secrets
import site
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from optimistree.engine.kernels.cache import CACHE_VARIABLE, cache_root
from optimistree.workers.ray import private
from optimistree.workers.ray.connection import Connection

OBJECT_STORE_BYTES = 80 * 2**20  # near Ray's minimum: our messages are too small to go through it
HOME_VARIABLES = ("HOME", "USERPROFILE")

_folders = weakref.WeakSet[tempfile.TemporaryDirectory[str]]()


@contextlib.contextmanager
def local_ray(cores: int, gpus: int | None = 0) -> Iterator[None]:
    """Start Ray on this machine, and on leaving stop it and remove its logs.

    With `gpus` None, Ray counts them by asking their driver.
    """
    with _temporary_folder("optimistree-") as home:
        # Unless it finds this file, Ray asks the cloud metadata addresses where it is running.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}\n")
        with contextlib.ExitStack() as running:
            with mock.patch.dict(os.environ, _private_environment(home)):
                private.forget_token()
                logs = running.enter_context(_temporary_folder("ray", private.temporary_root()))
                running.enter_context(private.notices_logged())
                try:
                    _start(cores, gpus, logs)
                finally:
                    running.callback(_stop, Connection())
            yield


def remove_homes() -> None:
    """For a process that is about to end while another of its threads still starts Ray."""
    for folder in _folders:
        folder.cleanup()


def _temporary_folder(prefix: str, parent: str | None = None) -> tempfile.TemporaryDirectory[str]:
    # A process that is being killed may still write there.
    folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    _folders.add(folder)
    return folder


def _start(cores: int, gpus: int | None, logs: str) -> None:
    import ray

    with private.loopback_only():
        ray.init(
            address="local",
            num_cpus=cores,
            num_gpus=gpus,
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _temp_dir=logs,
        )


def _stop(connection: Connection) -> None:
    import ray

    if ray.is_initialized() and not connection.alive:
        return  # the user has stopped ours, and started this one
    private.shut_down_at_once()
    private.forget_token()


def _private_environment(home: str) -> dict[str, str]:
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this binds to loopback
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # other users of this machine can reach loopback
        "RAY_worker_niceness": "0",  # by default, any busy process starves the actors
        **dict.fromkeys(HOME_VARIABLES, home),
        # What workers would otherwise look for under the real home:
        CACHE_VARIABLE: str(cache_root()),
        "PYTHONUSERBASE": site.getuserbase(),
    }
