"""Messages between the root and Ray actors: msgpack, with each array as one buffer."""

import pickle
from typing import Any

import msgpack
import numpy as np

from optimistree.engine.loop.protocol import Arrays, WorkerError


def pack(arrays: Arrays) -> bytes:
    fields = [(a.dtype.str, a.shape, a.reshape(-1).view(np.uint8).data) for a in arrays]
    return bytes(msgpack.packb(fields))


def unpack(message: bytes) -> Arrays:
    try:
        return tuple(_array(*field) for field in msgpack.unpackb(message))
    except (ValueError, TypeError) as error:
        raise WorkerError(f"a message is damaged: {error}") from None


def pack_jobs(jobs: Arrays) -> tuple[bytes, bytes]:
    """Jobs travel with the name of their class, which tells the actor how to divide them."""
    return pickle.dumps(type(jobs)), pack(jobs)


def unpack_jobs(job_class: bytes, message: bytes) -> Arrays:
    jobs: Arrays = tuple.__new__(pickle.loads(job_class), unpack(message))
    return jobs


def _array(dtype: str, shape: list[int], buffer: bytes) -> Any:
    # A copy is aligned and writable. Numba would compile every kernel again for one that is not.
    return np.frombuffer(buffer, dtype).reshape(shape).copy()
