"""Joining a Ray cluster that is already running."""

import contextlib
import logging
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from urllib.parse import urlsplit

from optimistree.engine.protocol import WorkerError

REACH_SECONDS, JOIN_SECONDS = 3, 10  # Ray itself would keep trying for minutes
DEFAULT_PORT = 6379


@contextlib.contextmanager
def joined(address: str) -> Iterator[None]:
    """`address` is the head's HOST:PORT, or "auto" for the cluster of this machine."""
    if address != "auto":
        address = _reach(address)
    import ray

    outcome: Future[None] = Future()
    threading.Thread(target=_join, args=(address, outcome), daemon=True).start()
    try:
        outcome.result(JOIN_SECONDS)
    except ray.exceptions.AuthenticationError:
        raise WorkerError(
            f"the cluster at {address} refused this machine's token; "
            "copy the head's ~/.ray/auth_token here, or set RAY_AUTH_TOKEN"
        ) from None
    except Exception as error:
        why = str(error).strip().split("\n")[0] or f"no answer in {JOIN_SECONDS} s"
        raise WorkerError(
            f"cannot join a Ray cluster at {address}: {why.rstrip('.')}. "
            "Run this on one of the cluster's nodes"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def _reach(address: str) -> str:
    """The address with its port, once something is seen to listen there."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.path or not parts.hostname:
            raise ValueError("write it as HOST:PORT, or auto")
        port = parts.port or DEFAULT_PORT
        socket.create_connection((parts.hostname, port), REACH_SECONDS).close()
    except (OSError, ValueError) as error:
        raise WorkerError(f"cannot reach a Ray cluster at {address}: {error}") from None
    return address if parts.port else f"{address}:{port}"


def _join(address: str, outcome: Future[None]) -> None:
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        outcome.set_result(None)
    except Exception as error:
        outcome.set_exception(error)
