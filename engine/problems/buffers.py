"""Arrays for a user's compiled code to write in."""

import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ROOM_BYTES = 2**25


def with_room_after(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, followed by memory that nothing else uses, and that costs nothing until touched.

    Numba checks no index. Code that lists more actions than it declared then gets an error, where
    it would have overwritten other objects.
    """
    return np.frombuffer(mmap.mmap(-1, ROOM_BYTES), dtype)[:length]
