"""Starting a game, or finding a saved one to go on with."""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

from optimistree.app.errors import UserError
from optimistree.app.files import data_folder, new_name, write_whole
from optimistree.app.records import Record, read_record
from optimistree.games.go.game import Game
from optimistree.games.go.handicap import free_handicap
from optimistree.games.go.notation import Side, other
from optimistree.games.go.rules import Rules

_ENGINE_NAME = re.compile(r"optimistree level ([1-9]|10)")


@dataclass
class Sitting:
    """A person's game against the engine, and the file that follows it move by move."""

    record: Record
    human: Side
    level: int | None  # None where a file does not say
    path: Path

    def seat(self, level: int) -> None:
        self.level = level
        self.record.names = {self.human: "Human", other(self.human): f"optimistree level {level}"}

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.path, self.record.to_sgf())


def new_sitting(size: int, handicap: int, komi: float | None, human: Side, rules: Rules) -> Sitting:
    """A handicap of 1 is the first move with no komi to speak of."""
    usual = 6.5 if rules.territory else 7.5
    game = Game(size, komi if komi is not None else 0.5 if handicap else usual, rules)
    if handicap > 1:
        game.place_handicap(free_handicap(size, handicap))
    return Sitting(Record(game, date=datetime.date.today().isoformat()), human, None, new_path())


def resume_sitting(path: Path | None, human: Side | None) -> Sitting:
    """Go on with a file, or with the latest unfinished game.

    Only a file among our saved games, which nobody has added to since, is written to again.
    """
    path = path or _latest_unfinished()
    record = read_record(path)
    sitting = Sitting(record, human or record.game.to_move, None, new_path())
    for side, name in record.names.items():
        if engine := _ENGINE_NAME.fullmatch(name):
            sitting.human, sitting.level = human or other(side), int(engine[1])
            among_ours = path.resolve().parent == data_folder("games").resolve()
            if among_ours and not record.result and record.to_sgf() == path.read_bytes():
                sitting.path = path
    record.result = ""
    return sitting


def new_path() -> Path:
    return new_name("games").with_suffix(".sgf")


def _latest_unfinished() -> Path:
    folder = data_folder("games")
    for path in sorted(folder.glob("*.sgf"), key=lambda path: path.stat().st_mtime, reverse=True):
        if not read_record(path).result:
            return path
    raise UserError(f"there is no unfinished game in {folder}; start one without --resume")
