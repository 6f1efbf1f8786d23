"""A node's copies of the root's files. They are named by digest, and kept between runs."""

import contextlib
import errno
import os
import re
import secrets
import shutil
import time
from pathlib import Path

from optimistree.engine.kernels.cache import cache_root
from optimistree.engine.loop.shared_files import SharedFile

CACHE_BYTES = 2 * 2**30
DRAFT_SECONDS = 600  # a draft that has not grown for so long was left by an actor that died


def find(file: SharedFile) -> Path | None:
    """Where this node has the file: at the root's own path, or else in the cache."""
    copy = _copy_of(file)
    for path in file.path, copy:
        with contextlib.suppress(OSError):
            if path.is_file() and SharedFile.of(path) == file:
                with contextlib.suppress(OSError):
                    os.utime(copy)  # the least recently used is the first to go
                return path
    return None


class Draft:
    """A file that is arriving. It gets its name only once it is whole, and has the right digest."""

    def __init__(self, file: SharedFile, size: int, keep: tuple[SharedFile, ...]) -> None:
        self._file, self._copy = file, _copy_of(file)
        folder = self._copy.parent
        folder.mkdir(0o700, parents=True, exist_ok=True)
        _trim(folder, CACHE_BYTES - size, {_copy_of(each) for each in keep})
        if shutil.disk_usage(folder).free < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        self._path = folder / f"draft-{secrets.token_hex(8)}"
        self._path.touch()

    def add(self, chunk: bytes) -> None:
        try:
            with self._path.open("ab") as draft:
                draft.write(chunk)
        except OSError as error:
            self._path.unlink(missing_ok=True)
            raise OSError(error.errno, error.strerror, str(self._path.parent)) from None

    def finish(self) -> Path:
        try:
            if SharedFile.of(self._path) != self._file:
                raise ValueError("the file has changed since the root read it")
            return self._path.replace(self._copy)
        finally:
            self._path.unlink(missing_ok=True)


def _copy_of(file: SharedFile) -> Path:
    """It keeps an ending such as .bin.gz, by which a reader may tell the format."""
    if not re.fullmatch("[0-9a-f]{64}", file.digest):
        raise ValueError(f"{file.digest!r} is not a SHA-256 digest")
    ending = re.search(r"(\.[A-Za-z0-9]{1,16}){1,2}\Z", file.path.name)
    return cache_root() / "files" / (file.digest + (ending[0] if ending else ""))


def _trim(folder: Path, room: int, keep: set[Path]) -> None:
    """Remove abandoned drafts, and the least recently used files until the rest fit in `room`."""
    found = {}
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # another pool may be trimming too
            found[path] = path.stat()
    for path in sorted(found, key=lambda path: (path not in keep, -found[path].st_mtime)):
        old = found[path].st_mtime < time.time() - DRAFT_SECONDS
        abandoned = old and path.name.startswith("draft-")
        room -= 0 if abandoned else found[path].st_size
        if abandoned or (room < 0 and path not in keep):
            path.unlink(missing_ok=True)
