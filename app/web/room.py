"""What requests and the engine's thread share: the table, and a count of its changes."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optimistree.app.common.errors import UserError
from optimistree.app.web import store
from optimistree.app.web.table import Table
from optimistree.app.web.view import describe_table


class StaleError(Exception):
    """A request that was made of an earlier game, as from a tab that had fallen behind."""


class Room:
    def __init__(self, table: Table, path: Path) -> None:
        self.table, self._path = table, path
        self._folder = path.with_suffix("")  # for the tables that others have replaced
        self._titles = store.titles(self._folder)
        self.changed = threading.Condition()
        self.closed = False
        self.search: dict[str, Any] | None = None  # the latest view of one
        self._run, self._serial, self._edition, self._game = secrets.token_hex(4), 0, 0, object()
        self._publish()

    @contextlib.contextmanager
    def changing(self, edition: str | None = None) -> Iterator[Table]:
        """Hold the lock, and afterwards save the table and tell everyone."""
        with self.changed:
            if edition not in (None, self.view["edition"]):
                raise StaleError
            yield self.table
            try:
                store.save(self.table, self._path)
            except OSError as error:
                self.table.notice = f"The game could not be saved: {error}"
                logging.getLogger("optimistree").warning(self.table.notice)
            self._publish()
            self.changed.notify_all()

    def replace(self, table: Table) -> None:
        """Show another table, and keep this one to go back to. Call it while `changing`."""
        old, key = self.table, self.table.sitting.path.stem
        if old.game.moves or old.source is not None:
            try:
                self._folder.mkdir(exist_ok=True)
                store.write(old, self._folder / f"{key}.json")
            except OSError as error:
                raise UserError(f"this game would be lost, as it cannot be kept: {error}") from None
            self._titles[key] = old.title
        self.table = table

    def go_back(self, key: str) -> None:
        if key not in self._earlier():
            raise UserError("there is no such earlier game")
        self.replace(store.load(self._folder / f"{key}.json"))

    def close(self) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()

    def _earlier(self) -> dict[str, str]:
        """Titles, the latest first."""
        keys = sorted(self._titles.keys() - {self.table.sitting.path.stem}, reverse=True)
        return {key: self._titles[key] for key in keys}

    def _publish(self) -> None:
        """The edition changes with the game, and the serial number with anything at all."""
        table = self.table
        game = table.sitting.path, table.game.moves.copy(), table.phase, table.toggled.copy()
        self._edition += game != self._game
        self._serial, self._game = self._serial + 1, game
        marks = {
            "run": self._run,
            "serial": self._serial,
            "edition": f"{self._run}-{self._edition}",
        }
        self.view = describe_table(table) | marks | {"earlier": self._earlier()}
