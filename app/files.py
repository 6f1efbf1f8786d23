"""Where users' files go, and how to write them so that no crash leaves half of one."""

import json
import os
import secrets
import time
from pathlib import Path
from typing import Any

import platformdirs

from optimistree.app.errors import UserError

# Found once, for a private Ray borrows the HOME variable while it starts.
_USUAL_FOLDER = platformdirs.user_data_path("optimistree", appauthor=False)


def data_folder(name: str) -> Path:
    return Path(os.environ.get("OPTIMISTREE_DATA", _USUAL_FOLDER)) / name


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    draft.write_bytes(content)
    draft.replace(path)


def read_stored(path: Path, version: int, terms: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """The results under `key` in a run's JSON file, if it was made on the same terms."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != version:
            raise UserError(f"{path} has format {stored['format']}; upgrade optimistree")
        results, theirs = list(map(dict, stored[key])), dict(stored["terms"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a record of {key}: {error}") from None
    for name, value in theirs.items():
        if value != terms.get(name):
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
