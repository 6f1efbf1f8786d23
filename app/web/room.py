"""What requests and the engine's thread share: the table, and a count of its changes."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optimistree.app.web import store
from optimistree.app.web.table import Table
from optimistree.app.web.view import describe_table


class StaleError(Exception):
    """A request that was made of an earlier game, as from a tab that had fallen behind."""


class Room:
    def __init__(self, table: Table, path: Path) -> None:
        self.table, self._path = table, path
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

    def close(self) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()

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
        self.view = describe_table(table) | marks
