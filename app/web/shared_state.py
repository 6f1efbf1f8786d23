"""What requests and the engine's thread share: the state, and a count of its changes."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from optimistree.app.common.errors import UserError
from optimistree.app.web import store
from optimistree.app.web.state import PageState
from optimistree.app.web.view import describe_state


class StaleError(Exception):
    """A request that was made of an earlier game, as from a tab that had fallen behind."""


class SharedState:
    def __init__(self, state: PageState, path: Path, top_level: int) -> None:
        self.state, self._path, self.top_level = state, path, top_level
        self._folder = path.with_suffix("")  # for the states that others have replaced
        self._titles = store.titles(self._folder)
        self.changed = threading.Condition()
        self.closed, self.compiling = False, False
        self.search: dict[str, Any] | None = None  # the latest view of one
        self._run, self._serial, self._edition, self._game = secrets.token_hex(4), 0, 0, object()
        with self.changed:
            self._publish()

    @contextlib.contextmanager
    def changing(self, edition: str | None = None) -> Iterator[PageState]:
        """Hold the lock, and afterwards save the state and tell everyone."""
        with self.changed:
            if edition not in (None, self.view["edition"]):
                raise StaleError
            yield self.state
            try:
                store.save(self.state, self._path)
            except OSError as error:
                self.state.notice = f"The game could not be saved: {error}"
                logging.getLogger("optimistree").warning(self.state.notice)
            self._publish()

    def replace(self, state: PageState) -> None:
        """Show another state, and keep this one to go back to. Call it while `changing`."""
        old, key = self.state, self.state.saved.path.stem
        if old.game.moves or old.source is not None:
            try:
                self._folder.mkdir(exist_ok=True)
                store.write(old, self._folder / f"{key}.json")
            except OSError as error:
                raise UserError(f"this game would be lost, as it cannot be kept: {error}") from None
            self._titles[key] = old.title
        self.state = state

    def go_back(self, key: str) -> None:
        if key not in self._earlier():
            raise UserError("there is no such earlier game")
        self.replace(store.load(self._folder / f"{key}.json"))

    def wait_for(self, ready: Future[None]) -> None:
        """Keep the engine's thread idle until its kernels are ready, and tell the page so."""
        self._set_compiling(True)
        ready.add_done_callback(lambda _: self._set_compiling(False))

    def close(self) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()

    def _set_compiling(self, compiling: bool) -> None:
        with self.changed:
            self.compiling = compiling
            self._publish()

    def _earlier(self) -> dict[str, str]:
        """Titles, the latest first."""
        keys = sorted(self._titles.keys() - {self.state.saved.path.stem}, reverse=True)
        return {key: self._titles[key] for key in keys}

    def _publish(self) -> None:
        """The edition changes with the game, and the serial number with anything at all."""
        state = self.state
        game = state.saved.path, state.game.moves.copy(), state.phase, state.toggled.copy()
        self._edition += game != self._game
        self._serial, self._game = self._serial + 1, game
        marks = {
            "compiling": self.compiling,
            "run": self._run,
            "serial": self._serial,
            "edition": f"{self._run}-{self._edition}",
        }
        self.view = describe_state(state, self.top_level) | marks | {"earlier": self._earlier()}
        self.changed.notify_all()
