"""The page's files: one for each game, and one for each server that says which game it shows.

A game's file has two lines of JSON. The first is its entry in the list, which reads no further.
"""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import filelock

from optimistree.app.common.errors import UserError
from optimistree.app.common.files import data_folder, unique_name, write_own, write_whole
from optimistree.app.web import stored
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.listing import SUFFIX, entry_of, games_folder
from optimistree.games.go import Rules
from optimistree.games.go.records.sgf_files import read_bytes

FORMAT = 2


@contextlib.contextmanager
def own_file() -> Iterator[Path]:
    """The first server's file that no other running server has."""
    folder = data_folder("web")
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(filelock.Timeout):
            held = filelock.FileLock(folder / f"{number}.lock").acquire(blocking=False)
            break
    with held:
        yield folder / f"{number}.json"


def save(file: GameFile) -> str:
    """Return any notice. A match also goes among the saved games, as one in the terminal does."""
    try:
        notice = file.study.match.save() if file.study.match else ""
    finally:
        moved = _write(file)
    return moved or notice


def load(key: str, rules: Rules) -> GameFile:
    """A game of the list. One that only the terminal has kept is known by its file's name."""
    if key != Path(key).name:
        raise UserError("there is no such game")
    if key.endswith(".sgf"):
        path = data_folder("games") / key
        return GameFile.opened(read_bytes(path), key, rules, path)
    content = (path := _path_of(key)).read_bytes()
    with _reading(path):
        entry, data = map(json.loads, content.splitlines())
        _check_format(entry, path)
        file = stored.load_file(data, key)
        file.saved_games, file.on_disk = entry["saved_games"], content
    return file


def remove(file: GameFile) -> None:
    """Unless another server has written to it."""
    with contextlib.suppress(OSError):
        if (path := _path_of(file.key)).read_bytes() == file.on_disk:
            path.unlink()


def save_shown(file: GameFile, path: Path) -> None:
    shown = {"format": FORMAT, "game": file.key, "index": file.index}
    write_whole(path, json.dumps(shown | {"place": stored.dump_place(file.study)}).encode())


def load_shown(path: Path, rules: Rules) -> GameFile | None:
    """None if there was none, or if it has been deleted."""
    if not path.exists():
        return None
    with _reading(path):
        shown = json.loads(path.read_bytes())
        if shown["format"] == 1:
            return _upgrade(path)
        _check_format(shown, path)
        if not _path_of(shown["game"]).exists():
            return None
        file = load(shown["game"], rules)
        if file.index == shown["index"]:
            stored.load_place(file.study, shown["place"])
    return file


def _upgrade(path: Path) -> GameFile:
    """Format 1 had the game in the server's file, and earlier ones in a folder beside it."""
    for each in (*path.with_suffix("").glob("*.json"), path):
        with _reading(each):
            file = stored.load_first_format(json.loads(each.read_bytes()))
        _write(file)
        save_shown(file, path) if each == path else each.unlink()
    return file


def _write(file: GameFile) -> str:
    """If another server has changed the game, go on in a copy, and return a notice."""
    if (match := file.study.match) and match.saved.on_disk:
        file.saved_games[match.saved.path.name] = len(match.saved.on_disk)
    lines = {"format": FORMAT} | entry_of(file), stored.dump_file(file)
    content, notice = "".join(f"{json.dumps(line)}\n" for line in lines).encode(), ""
    games_folder().mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(games_folder() / ".lock"):
        try:
            write_own(_path_of(file.key), content, file.on_disk)
        except FileExistsError:
            file.key = unique_name()
            write_own(_path_of(file.key), content)
            notice = "This game was changed elsewhere, so My games now has both versions."
    file.on_disk = content
    return notice


def _path_of(key: str) -> Path:
    return games_folder() / f"{key}{SUFFIX}"


def _check_format(data: stored.Data, path: Path) -> None:
    if data["format"] != FORMAT:
        raise UserError(f"{path} has format {data['format']}; upgrade optimistree")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}); move it away to start afresh") from None
