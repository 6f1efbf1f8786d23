"""Keeping the state on disk, so that a restart goes on where the last run stopped."""

import base64
import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import filelock

from optimistree.app.common.errors import UserError
from optimistree.app.common.files import data_folder, write_whole
from optimistree.app.common.saves import SavedGame
from optimistree.app.web.state import PageState
from optimistree.games.go.records.record import record_of
from optimistree.games.go.records.sgf_files import parse_sgf
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.rules.notation import parse_side
from optimistree.games.go.rules.rule_sets import RULES, rules_named

FORMAT = 1


@contextlib.contextmanager
def own_file() -> Iterator[Path]:
    """The first state file that no other running server has."""
    folder = data_folder("web")
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(filelock.Timeout):
            held = filelock.FileLock(folder / f"{number}.lock").acquire(blocking=False)
            break
    with held:
        yield folder / f"{number}.json"


def save(state: PageState, path: Path) -> None:
    """A game that is played here also goes among the saved games, as one in the terminal does."""
    try:
        if state.source is None and state.game.moves:
            state.notice = state.saved.save() or state.notice
    finally:
        write(state, path)


def write(state: PageState, path: Path) -> None:
    saved = state.saved
    content = saved.record.to_sgf() if state.source is None else state.source
    stored = {
        "format": FORMAT,
        "sgf": base64.b64encode(content).decode(),
        "opened": state.source is not None,
        "rules": state.game.rules.name,
        "file": saved.path.name,
        "human": saved.human,
        "level": saved.level,
        "cursor": state.cursor,
        "evaluations": {number: asdict(each) for number, each in state.evaluations.items()},
        "toggled": sorted(state.toggled),
        "reviewed": state.reviewed,
        "name": state.name,
        "title": state.title,
    }
    write_whole(path, json.dumps(stored).encode())


def titles(folder: Path) -> dict[str, str]:
    """Of the states in a folder that can be read, by their files' stems."""
    found = {}
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            found[path.stem] = str(json.loads(path.read_bytes())["title"])
    return found


def load(path: Path) -> PageState:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise UserError(f"{path} has format {stored['format']}; upgrade optimistree")
        content, level = base64.b64decode(stored["sgf"]), int(stored["level"])
        file = data_folder("games") / Path(stored["file"]).name
        if stored["opened"]:
            rules = rules_named(stored["rules"]) or RULES["chinese"]
            state = PageState.opened(content, stored.get("name", "An opened file"), level, rules)
            state.saved.path = file
        else:
            record = record_of(parse_sgf(content, str(path)), str(path))
            state = PageState(SavedGame(record, parse_side(stored["human"]), level, file, content))
        state.evaluations = {
            int(n): Evaluation(**each) for n, each in stored["evaluations"].items()
        }
        state.toggled = {(row, column) for row, column in stored["toggled"]}
        state.reviewed = stored["reviewed"]
        state.go_to(stored["cursor"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}); move it away to start afresh") from None
    return state
