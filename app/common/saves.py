"""Starting a game, or finding a saved one to go on with."""

import datetime
import logging
import re
from dataclasses import dataclass
from pathlib import Path

import filelock

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.files import data_folder, new_name, write_own
from optimistree.games.go.records.record import Record, read_record, record_of, usual_komi
from optimistree.games.go.records.sgf_files import SgfError, parse_sgf, read_bytes
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.handicap import free_handicap
from optimistree.games.go.rules.notation import Side, other
from optimistree.games.go.rules.rule_sets import CHINESE, Rules

_ENGINE_NAME = re.compile(r"optimistree level ([1-9]|1[01])")


@dataclass
class SavedGame:
    """A person's game against the engine, and the file that follows it move by move."""

    record: Record
    human: Side
    level: int | None  # None where a file does not say
    path: Path
    on_disk: bytes | None = None  # what the file held when it was last read or written here

    def set_level(self, level: int) -> None:
        self.level = level
        self.record.names = {self.human: "Human", other(self.human): f"optimistree level {level}"}

    def save(self) -> str:
        """If another program has changed the file, go on in a new one, and return a notice."""
        content, notice = self.record.to_sgf(), ""
        if content == self.on_disk and self.path.exists():
            return notice
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_name(".lock")):
            try:
                write_own(self.path, content, self.on_disk)
            except FileExistsError:
                theirs, self.path = self.path, new_path()
                write_own(self.path, content)
                notice = f"{theirs.name} was changed elsewhere, so this game is now {self.path}."
        self.on_disk = content
        return notice


def new_game(size: int, handicap: int, komi: float | None, human: Side, rules: Rules) -> SavedGame:
    """A handicap of 1 is the first move with no komi to speak of."""
    game = Game(size, komi if komi is not None else 0.5 if handicap else usual_komi(rules), rules)
    if handicap > 1:
        game.place_handicap(free_handicap(size, handicap))
    return SavedGame(Record(game, date=today()), human, None, new_path())


def resume_game(path: Path | None, human: Side | None) -> SavedGame:
    """Go on with a file, or with the latest unfinished game.

    Only a file among our saved games, which nobody has added to since, is written to again.
    """
    path, record, content = _read(path) if path else _latest_unfinished()
    saved = saved_game(record, path, content, human)
    record.result = ""
    return saved


def saved_game(
    record: Record, path: Path | None, content: bytes, human: Side | None = None
) -> SavedGame:
    """A file's game, with the sides and the level that its names tell of, if it is one of ours."""
    saved = SavedGame(record, human or record.game.to_move, None, new_path())
    for side, name in record.names.items():
        if engine := _ENGINE_NAME.fullmatch(name):
            saved.human, saved.level = human or other(side), int(engine[1])
            among_ours = path and path.resolve().parent == data_folder("games").resolve()
            if path and among_ours and not record.result and record.to_sgf() == content:
                saved.path, saved.on_disk = path.resolve(), content
    return saved


def read_game(path: Path, until: int | None, rules: Rules = CHINESE) -> Game:
    """Any notice on how it was read goes to standard error."""
    record = read_record(path, until, rules)
    if record.notice:
        logging.getLogger("optimistree").warning(printable(f"{path}: {record.notice}"))
    return record.game


def today() -> str:
    return datetime.date.today().isoformat()


def new_path() -> Path:
    return new_name("games").with_suffix(".sgf")


def _read(path: Path) -> tuple[Path, Record, bytes]:
    content = read_bytes(path)
    try:
        return path, record_of(parse_sgf(content, str(path)), str(path)), content
    except SgfError as error:
        raise UserError(error) from None


def _latest_unfinished() -> tuple[Path, Record, bytes]:
    """A file that cannot be read is passed over, and the record's notice says so."""
    folder, skipped = data_folder("games"), []
    for path in sorted(folder.glob("*.sgf"), key=lambda path: path.lstat().st_mtime, reverse=True):
        try:
            _, record, content = _read(path)
        except (UserError, OSError) as error:
            skipped.append(f"Skipped: {error}.")
            continue
        if not record.result:
            record.notice = "\n".join([*skipped, record.notice]).strip()
            return path, record, content
    advice = f"there is no unfinished game in {folder}; start one without --resume"
    raise UserError("\n".join([advice, *skipped]))
