"""Prepared networks on disk. They are mapped into memory, so that processes share one copy."""

import contextlib
import functools
import hashlib
import itertools
import mmap
import os
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import filelock

from optimistree.engine.kernels.cache import cache_root

T = TypeVar("T")

MOST_BYTES = 4 << 30  # b28c512nbt takes 2.5 GB for 9x9 and 19x19 together
FEWEST_BYTES = 1 << 20  # less is as quick to make again
_PATIENCE = 60  # seconds to wait for another process that is making the same
_ALIGNMENT = 64  # a cache line
_DAMAGE = (OSError, ValueError, EOFError, pickle.PickleError, AttributeError, ImportError)


def stored(key: tuple[Any, ...], make: Callable[[], T]) -> T:
    """What `make` gave for this key, to be read only. Without a disk, it is made anew."""
    name = hashlib.sha256(repr((key, code_in(Path(__file__).parent))).encode()).hexdigest()
    path = cache_root() / "prepared-networks" / name[:32]
    with contextlib.suppress(*_DAMAGE):
        return _read(path)  # type: ignore[no-any-return]
    with contextlib.ExitStack() as held:
        with contextlib.suppress(*_DAMAGE):
            # Workers that start together would each need gigabytes. Keys share 16 lock files.
            held.enter_context(filelock.FileLock(path.parent / "locks" / name[0], _PATIENCE))
            return _read(path)  # type: ignore[no-any-return]
        made = make()
        with contextlib.suppress(*_DAMAGE):
            _write(path, made)
            return _read(path)  # type: ignore[no-any-return]
        return made


@functools.cache
def code_in(folder: Path) -> str:
    """A digest for keys, so that nothing outlives the code that made it."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        content, sizes = pickle.load(file)
        *starts, end = _starts(file.tell(), sizes)
        memory = memoryview(mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ))
    with contextlib.suppress(OSError):
        path.touch()  # the files that were used longest ago are the first to go
    buffers = [memory[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    return pickle.loads(content, buffers=buffers)


def _write(path: Path, value: Any) -> None:
    """Other processes see the whole file or none of it."""
    buffers: list[pickle.PickleBuffer] = []
    content = pickle.dumps(value, 5, buffer_callback=buffers.append)
    sizes = [buffer.raw().nbytes for buffer in buffers]
    if not FEWEST_BYTES <= sum(sizes) <= MOST_BYTES:
        return
    _make_room(path.parent, sum(sizes))
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            pickle.dump((content, sizes), file)
            *starts, end = _starts(file.tell(), sizes)
            for start, buffer in zip(starts, buffers, strict=True):
                file.seek(start)
                file.write(buffer.raw())
            file.truncate(end)
            os.fsync(file)  # or a power cut could leave zeros for weights
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _starts(first: int, sizes: list[int]) -> list[int]:
    """Where each array starts in a file, and then where the file ends."""
    return list(itertools.accumulate(size + -size % _ALIGNMENT for size in (first, *sizes)))


def _make_room(folder: Path, needed: int) -> None:
    for path in sorted(
        filter(Path.is_file, folder.iterdir()), key=lambda path: -path.stat().st_mtime
    ):
        needed += path.stat().st_size
        if needed > MOST_BYTES:
            path.unlink(missing_ok=True)
