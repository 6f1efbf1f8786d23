"""Joining a Ray cluster that is already running."""

import contextlib
import importlib.util
import logging
import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from urllib.parse import urlsplit

from optimistree.engine.loop.protocol import WorkerError
from optimistree.workers.ray import private
from optimistree.workers.ray.connection import Connection

REACH_SECONDS, JOIN_SECONDS = 3, 10  # Ray itself would keep trying for minutes
DEFAULT_PORT = 6379
ADDRESS_VARIABLE = "RAY_ADDRESS"  # Ray sets it for a job


def cluster_address(given: str | None) -> str | None:
    """The cluster to join, if any. As in Ray, RAY_ADDRESS overrides auto and no address."""
    if given in (None, "auto"):
        given = os.environ.get(ADDRESS_VARIABLE) or given
    return None if given == "local" else given


def require_ray() -> None:
    if importlib.util.find_spec("ray") is None:
        raise WorkerError("Ray is not installed on this system; use threads instead")


@contextlib.contextmanager
def joined(address: str) -> Iterator[None]:
    """`address` is the head's HOST:PORT, or "auto" for the cluster of this machine."""
    name = address + f" (from {ADDRESS_VARIABLE})" * (address == os.environ.get(ADDRESS_VARIABLE))
    if address != "auto":
        address = _reach(address, name)
    import ray

    outcome: Future[None] = Future()
    threading.Thread(target=_join, args=(address, outcome), daemon=True).start()
    try:
        outcome.result(JOIN_SECONDS)
    except ray.exceptions.AuthenticationError as error:
        raise WorkerError(
            f"the cluster at {name} refused this machine's token or authentication mode. "
            f"Ray says: {_reasons(error)}"
        ) from None
    except Exception as error:
        why = _reasons(error) or f"no answer in {JOIN_SECONDS} s"
        if "Could not find any running Ray" in why:
            raise WorkerError(
                "no Ray cluster is running on this machine. Start one with `ray up cluster.yaml` "
                "or `ray start`, and run this on one of its nodes"
            ) from None
        mismatch = "Version mismatch" in why
        advice = "Install the same here" if mismatch else "Run this on one of the cluster's nodes"
        raise WorkerError(f"cannot join a Ray cluster at {name}: {why}. {advice}") from None
    connection = Connection()
    try:
        with private.notices_logged():
            yield
    finally:
        if connection.alive:
            ray.shutdown()


def _reasons(error: BaseException) -> str:
    """Ray's message and those of its causes, on one line."""
    said = " ".join(str(error).split()).rstrip(".")
    return f"{said}: {_reasons(error.__cause__)}" if error.__cause__ else said


def _reach(address: str, name: str) -> str:
    """The address with its port, once something is seen to listen there."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.path or not parts.hostname:
            raise ValueError("write it as HOST:PORT, or auto")
        port = parts.port or DEFAULT_PORT
        socket.create_connection((parts.hostname, port), REACH_SECONDS).close()
    except (OSError, ValueError) as error:
        raise WorkerError(f"cannot reach a Ray cluster at {name}: {error}") from None
    return address if parts.port else f"{address}:{port}"


def _join(address: str, outcome: Future[None]) -> None:
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        outcome.set_result(None)
    except Exception as error:
        outcome.set_exception(error)
