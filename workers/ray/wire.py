"""Messages between the root and Ray actors: msgpack, with each array as one buffer.

To an actor:    PROBLEM, pickled;  POSITION, arrays;  RUN, number, seconds, class, jobs;  HALT;
                FILES, their paths on its node by digest
To the root:    RESULTS, number, arrays, seconds;  ERROR, number, pickled
"""

import functools
import pickle
from typing import Any

import msgpack
import numpy as np

from optimistree.engine.loop.protocol import Arrays, WorkerError

PROBLEM, POSITION, RUN, HALT, RESULTS, ERROR, FILES = range(7)

# Each of these would cost the root some microseconds a batch.
_code_of = functools.cache(lambda dtype: dtype.str)
_dtype_of = functools.lru_cache(np.dtype)
_pickled, _unpickled = functools.cache(pickle.dumps), functools.cache(pickle.loads)


def message(kind: int, *parts: Any) -> bytes:
    return msgpack.packb((kind, *parts))  # type: ignore[no-any-return]


def pack(arrays: Arrays) -> bytes:
    return bytes(msgpack.packb([(_code_of(a.dtype), a.shape, a.tobytes()) for a in arrays]))


def unpack(packed: bytes) -> Arrays:
    try:
        return tuple([_array(*field) for field in msgpack.unpackb(packed)])
    except (ValueError, TypeError) as error:
        raise WorkerError(f"a message is damaged: {error}") from None


def pack_jobs(jobs: Arrays) -> tuple[bytes, bytes]:
    """Jobs travel with the name of their class, which tells the actor how to divide them."""
    return _pickled(type(jobs)), pack(jobs)


def unpack_jobs(job_class: bytes, packed: bytes) -> Arrays:
    jobs: Arrays = tuple.__new__(_unpickled(job_class), unpack(packed))
    return jobs


def _array(dtype: str, shape: list[int], buffer: bytes) -> Any:
    # A copy is aligned and writable. Numba would compile every kernel again for one that is not.
    return np.frombuffer(buffer, _dtype_of(dtype)).reshape(shape).copy()
