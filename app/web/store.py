"""Keeping the table on disk, so that a restart goes on where the last run stopped."""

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
from optimistree.app.common.saves import Sitting
from optimistree.app.review.mistakes import Evaluation
from optimistree.app.web.table import Table
from optimistree.games.go.records.record import record_of
from optimistree.games.go.records.sgf_files import parse_sgf
from optimistree.games.go.rules.notation import parse_side
from optimistree.games.go.rules.rule_sets import RULES, rules_named

FORMAT = 1


@contextlib.contextmanager
def own_file() -> Iterator[Path]:
    """The first state file that no other running server has."""
    folder = data_folder("web")
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        lock = filelock.FileLock(folder / f"{number}.lock")
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
            break
    try:
        yield folder / f"{number}.json"
    finally:
        lock.release()


def save(table: Table, path: Path) -> None:
    """A game that is played here also goes among the saved games, as one in the terminal does."""
    try:
        if table.source is None and table.game.moves:
            table.notice = table.sitting.save() or table.notice
    finally:
        write(table, path)


def write(table: Table, path: Path) -> None:
    sitting = table.sitting
    content = sitting.record.to_sgf() if table.source is None else table.source
    state = {
        "format": FORMAT,
        "sgf": base64.b64encode(content).decode(),
        "opened": table.source is not None,
        "rules": table.game.rules.name,
        "file": sitting.path.name,
        "human": sitting.human,
        "level": sitting.level,
        "cursor": table.cursor,
        "evaluations": {number: asdict(each) for number, each in table.evaluations.items()},
        "toggled": sorted(table.toggled),
        "reviewed": table.reviewed,
        "name": table.name,
        "title": table.title,
    }
    write_whole(path, json.dumps(state).encode())


def titles(folder: Path) -> dict[str, str]:
    """Of the tables in a folder that can be read, by their files' stems."""
    found = {}
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            found[path.stem] = str(json.loads(path.read_bytes())["title"])
    return found


def load(path: Path) -> Table:
    try:
        state = json.loads(path.read_bytes())
        if state["format"] != FORMAT:
            raise UserError(f"{path} has format {state['format']}; upgrade optimistree")
        content, level = base64.b64decode(state["sgf"]), int(state["level"])
        file = data_folder("games") / Path(state["file"]).name
        if state["opened"]:
            rules = rules_named(state["rules"]) or RULES["chinese"]
            table = Table.opened(content, state.get("name", "An opened file"), level, rules)
            table.sitting.path = file
        else:
            record = record_of(parse_sgf(content, str(path)), str(path))
            table = Table(Sitting(record, parse_side(state["human"]), level, file, content))
        table.evaluations = {int(n): Evaluation(**each) for n, each in state["evaluations"].items()}
        table.toggled = {(row, column) for row, column in state["toggled"]}
        table.reviewed = state["reviewed"]
        table.go_to(state["cursor"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}); move it away to start afresh") from None
    return table
