"""Where users' files go, and how to write them so that no crash leaves half of one."""

import os
import secrets
import time
from pathlib import Path

import platformdirs


def data_folder(name: str) -> Path:
    default = platformdirs.user_data_path("optimistree", appauthor=False)
    return Path(os.environ.get("OPTIMISTREE_DATA", default)) / name


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    draft.write_bytes(content)
    draft.replace(path)


def new_name(folder: str) -> Path:
    """A path in one of the user's data folders that sorts by time, and that no other run takes."""
    return data_folder(folder) / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}"
