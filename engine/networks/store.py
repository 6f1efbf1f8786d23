"""Prepared networks on disk. They are mapped into memory, so that processes share one copy."""

import contextlib
import functools
import hashlib
import itertools
import mmap
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from optimistree.engine.kernels.cache import cache_root

T = TypeVar("T")

MOST_BYTES = 4 << 30  # the largest network takes 3 GB on 9x9 and 19x19 together
_ALIGNMENT = 64  # a cache line
_DAMAGE = (OSError, ValueError, EOFError, pickle.PickleError, AttributeError, ImportError)


def stored(key: tuple[Any, ...], make: Callable[[], T]) -> T:
    """What `make` gave for this key, with read-only arrays. Without a disk, it is made each time."""
    name = hashlib.sha256(repr((key, code_in(Path(__file__).parent))).encode()).hexdigest()
    path = cache_root() / "prepared-networks" / name[:32]
    with contextlib.suppress(*_DAMAGE):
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
    if sum(sizes) > MOST_BYTES:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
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
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _starts(first: int, sizes: list[int]) -> list[int]:
    """Where each array starts in a file, and then where the file ends."""
    return list(itertools.accumulate(size + -size % _ALIGNMENT for size in (first, *sizes)))


def _make_room(folder: Path, needed: int) -> None:
    for path in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime):
        needed += path.stat().st_size
        if needed > MOST_BYTES:
            path.unlink(missing_ok=True)
