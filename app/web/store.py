"""Keeping the table on disk, so that a restart goes on where the last run stopped."""

import base64
import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import filelock

from optimistree.app.errors import UserError
from optimistree.app.files import data_folder, write_whole
from optimistree.app.records import record_of
from optimistree.app.review.mistakes import Evaluation
from optimistree.app.saves import Sitting, new_path
from optimistree.app.sgf_files import parse_sgf
from optimistree.app.web.table import Table
from optimistree.games.go.notation import parse_side
from optimistree.games.go.rules import RULES, rules_named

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
    }
    write_whole(path, json.dumps(state).encode())
    if table.source is None and table.game.moves:
        sitting.save()


def load(path: Path) -> Table:
    try:
        state = json.loads(path.read_bytes())
        if state["format"] != FORMAT:
            raise UserError(f"{path} has format {state['format']}; upgrade optimistree")
        content, level = base64.b64decode(state["sgf"]), int(state["level"])
        if state["opened"]:
            rules = rules_named(state["rules"]) or RULES["chinese"]
            table = Table.opened(content, "the game", level, rules)
        else:
            record = record_of(parse_sgf(content, str(path)), str(path))
            file = data_folder("games") / Path(state["file"]).name
            if file.exists() and file.read_bytes() != content:
                file = new_path()  # it has been played on elsewhere
            table = Table(Sitting(record, parse_side(state["human"]), level, file))
        table.evaluations = {int(n): Evaluation(**each) for n, each in state["evaluations"].items()}
        table.toggled = {(row, column) for row, column in state["toggled"]}
        table.reviewed = state["reviewed"]
        table.go_to(state["cursor"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged ({error}); move it away to start afresh") from None
    return table
