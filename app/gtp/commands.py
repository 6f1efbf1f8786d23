"""The commands that need no board. They answer at once, before the engine is even imported."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from importlib import metadata
from typing import TYPE_CHECKING

from optimistree.app.options import GoOptions

if TYPE_CHECKING:
    from optimistree.app.gtp.go_commands import GoCommands

INSTANT = ("protocol_version", "name", "version", "known_command", "list_commands", "quit")
GO = (
    *("boardsize", "clear_board", "komi", "play", "genmove", "reg_genmove", "undo", "showboard"),
    *("final_score", "final_status_list"),
    *("fixed_handicap", "place_free_handicap", "set_free_handicap"),
)


class GtpError(Exception):
    """A `?` reply."""


class Commands:
    """Each command is the method of that name, here or in `GoCommands`."""

    def __init__(self, options: GoOptions) -> None:
        self.quitting = False
        self._options = options
        self._resources = contextlib.ExitStack()

    def run(self, words: list[str]) -> str:
        name, *arguments = words or [""]
        if name not in INSTANT + GO:
            raise GtpError("unknown command")
        command: Callable[..., str | None] = getattr(self if name in INSTANT else self._go, name)
        signature = inspect.signature(command)
        try:
            signature.bind(*arguments)
        except TypeError:
            usage = " ".join([name, *map(str.upper, signature.parameters)])
            raise GtpError(f"syntax error: expected {usage}") from None
        return command(*arguments) or ""

    def close(self) -> None:
        self._resources.close()

    @functools.cached_property
    def _go(self) -> "GoCommands":
        from optimistree.app.gtp.go_commands import GoCommands
        from optimistree.app.player import open_player

        return GoCommands(self._resources.enter_context(open_player(self._options)))

    def protocol_version(self) -> str:
        return "2"

    def name(self) -> str:
        return "optimistree"

    def version(self) -> str:
        return metadata.version("optimistree")

    def known_command(self, command: str) -> str:
        return "true" if command in INSTANT + GO else "false"

    def list_commands(self) -> str:
        return "\n".join(INSTANT + GO)

    def quit(self) -> None:
        self.quitting = True
