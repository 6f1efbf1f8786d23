"""The list of a person's games: those of the page, and those that were played in a terminal."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optimistree.app.common.files import data_folder
from optimistree.app.web.game_file import LONGEST_TITLE, GameFile, players_of
from optimistree.games.go.records.sgf_files import text_of

SUFFIX = ".jsonl"
HEAD_BYTES = 2**16  # of a saved game, which is far shorter

_PROPERTY = re.compile(r"(?<![A-Z])(PB|PW|RE|SZ)\[([^\]]*)\]")

Entry = dict[str, Any]


def games_folder() -> Path:
    return data_folder("web") / "games"


def entry_of(file: GameFile) -> Entry:
    study = file.study
    game, review = study.tree.line_to(study.end).game, study.review
    return {
        "name": file.name,
        "players": players_of(study.tree.root)[:LONGEST_TITLE],
        "size": game.size,
        "moves": len(game.moves),
        "result": text_of(study.tree.root, "RE")[:LONGEST_TITLE],
        "games": len(file.titles),
        "playing": study.live_match is not None,
        "review": "complete" if review.complete else "partial" if review.evaluations else "",
        "saved_games": file.saved_games,
    }


def list_games() -> list[Entry]:
    """The latest first. Each has the `key` that opens it, and the `time` of its last change."""
    entries: list[Entry] = []
    for file, status in _files(games_folder(), SUFFIX):
        with contextlib.suppress(OSError), open(file, "rb") as lines:  # noqa: PTH123
            key = file.name.removesuffix(SUFFIX)
            entries.append(
                _parse(lines.readline(), file.name) | {"key": key, "time": status.st_mtime}
            )
    listed = {each for entry in entries for each in entry.pop("saved_games", {}).items()}
    for file, status in _files(data_folder("games"), ".sgf"):
        if (file.name, status.st_size) not in listed:
            with contextlib.suppress(OSError), open(file, "rb") as sgf:  # noqa: PTH123
                entry = _skim(sgf.read(HEAD_BYTES).decode(errors="replace"))
                entries.append(entry | {"key": file.name, "time": status.st_mtime})
    return sorted(entries, key=lambda entry: -entry["time"])


def _files(folder: Path, suffix: str) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    """Without pathlib, which would take longer than the reading."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
        yield from ((f, f.stat()) for f in files if f.name.endswith(suffix) and f.is_file())


def _parse(line: bytes, name: str) -> Entry:
    """A damaged file is listed too, and says what is wrong when it is opened."""
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {"name": name}


def _skim(text: str) -> Entry:
    """Of a saved game, which is one line with no comments. Parsing thousands would take seconds."""
    root = text[: text.find(";", len("(;"))]
    found = {name: value[:LONGEST_TITLE] for name, value in _PROPERTY.findall(root)}
    return {
        "players": f"{found.get('PB', 'Black')} vs {found.get('PW', 'White')}",
        "size": found.get("SZ", 19),
        "moves": text.count(";B[") + text.count(";W["),
        "result": found.get("RE", ""),
        "playing": "RE" not in found,
    }
