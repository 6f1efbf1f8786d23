"""What requests and the engine's thread share: the open file, and a count of the changes."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optimistree.app.common.errors import UserError
from optimistree.app.common.networks import NETWORKS, RECOMMENDED
from optimistree.app.web import store
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.study import Study
from optimistree.app.web.view import describe_file
from optimistree.games.go import PlayerOptions


class SharedState:
    """Hold `changed` to read it, and be `changing` or `moving` to write to it."""

    def __init__(self, file: GameFile, path: Path, options: PlayerOptions) -> None:
        self.file, self._path, self.options = file, path, options
        self.changed = threading.Condition()
        self.closed = self.compiling = self.analysing = False
        self.downloaded: float | None = None  # the share of a network, while it comes
        self.notice = ""  # until the person next does something
        self.search: dict[str, Any] | None = None  # the latest view of one
        self._run, self._serial = secrets.token_hex(4), 0
        self._position: tuple[object, ...] = ()
        self._positions = 0
        with self.moving():
            pass

    @property
    def study(self) -> Study:
        return self.file.study

    @contextlib.contextmanager
    def changing(self) -> Iterator[Study]:
        """Hold the lock, and afterwards save the game and tell everyone."""
        with self.moving():
            yield self.study
            with self._saving():
                self.notice = store.save(self.file) or self.notice

    @contextlib.contextmanager
    def moving(self) -> Iterator[Study]:
        """The same for a change that leaves the game as it is, of which only the place is saved."""
        with self.changed:
            yield self.study
            with self._saving():
                store.save_shown(self.file, self._path)
            self._publish()

    def replace(self, file: GameFile) -> None:
        """Show another file, and keep this one in the list. Call it while `changing`."""
        if self.file.is_blank:
            store.remove(self.file)
        else:
            try:
                store.save(self.file)
            except OSError as error:
                raise UserError(f"this game would be lost, as it cannot be kept: {error}") from None
        self.file = file

    def set(self, **values: Any) -> None:
        """Change what is no part of the game."""
        with self.changed:
            vars(self).update(values)
            self._publish()

    @contextlib.contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.notice = f"The game could not be saved: {error}"
            logging.getLogger("optimistree").warning(self.notice)

    def _publish(self) -> None:
        """`game` tells whose the nodes' ids are, and `position` which search may be shown."""
        file, study, network = self.file, self.study, self.options.network
        position = study.shown, study.side, study.region
        self._positions += position != self._position
        self._serial, self._position = self._serial + 1, position
        self.view = describe_file(file, self.options) | {
            "run": self._run,
            "serial": self._serial,
            "game": f"{file.key}/{file.index}",
            "position": f"{self._run}-{self._positions}",
            "compiling": self.compiling,
            "analysing": self.analysing,
            "notice": self.notice,
            "network": network and Path(network).name,
            "download": {"bytes": NETWORKS[RECOMMENDED].size, "share": self.downloaded},
        }
        self.changed.notify_all()
