"""Where users' files go, and how to write them so that none is lost or left half written."""

import contextlib
import itertools
import json
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from optimistree.app.common.errors import UserError

# Found once, for a private Ray borrows the HOME variable while it starts.
_USUAL_FOLDER = platformdirs.user_data_path("optimistree", appauthor=False)


def data_folder(name: str) -> Path:
    return Path(os.environ.get("OPTIMISTREE_DATA", _USUAL_FOLDER)) / name


def write_whole(path: Path, content: bytes) -> None:
    """For a file that nobody else writes."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_own(path: Path, content: bytes, known: bytes | None = None) -> None:
    """Make a file, or replace one that still holds what is `known`. Else raise FileExistsError."""
    if known is not None and _holds(path, known):
        return write_whole(path, content)
    path.touch(exist_ok=False)
    try:
        write_whole(path, content)
    except OSError:
        path.unlink()
        raise


def write_new(path: Path, content: bytes) -> Path:
    """Write under the first of the `numbered` names that no other content has, and return it."""
    for name in numbered(path):
        with contextlib.suppress(FileExistsError):
            write_own(name, content, known=content)
            break
    return name


def numbered(path: Path) -> Iterator[Path]:
    """game.sgf, game-2.sgf, game-3.sgf and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def check_output(path: Path) -> None:
    """Find out now, and not after the work, whether a new file can go there."""
    if os.path.lexists(path):
        raise UserError(f"{path} exists already; choose another --output, or move it away")
    try:
        write_own(path, b"")
        path.unlink()
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}; choose an --output") from None


@contextlib.contextmanager
def own_folder(path: Path) -> Iterator[Path]:
    """Make a run's folder, and keep other runs out of it. A lock ends with its process."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise UserError(
            f"another run is writing to {path}; let it finish, or choose another --output"
        ) from None
    with held:
        yield path


def read_stored(
    path: Path,
    version: int,
    terms: dict[str, Any],
    key: str,
    unstated: dict[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """The results under `key` in a run's JSON file, if it was made on the same terms.

    A term that the file does not state has its value in `unstated`, or else any.
    """
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != version:
            raise UserError(f"{path} has format {stored['format']}; upgrade optimistree")
        results, theirs = list(map(dict, stored[key])), (unstated or {}) | dict(stored["terms"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a record of {key}: {error}") from None
    for name, value in theirs.items():
        if results and value != terms.get(name):
            raise UserError(
                f"{path.parent} holds other {key}, for which {name} is {value!r}; "
                "use the same terms, or another --output"
            )
    return results


def new_name(folder: str) -> Path:
    """A path in one of the user's data folders that sorts by time, and that no other run takes."""
    return data_folder(folder) / unique_name()


def unique_name() -> str:
    return f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(3)}"
