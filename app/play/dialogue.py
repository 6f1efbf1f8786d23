"""Reading a person's moves and commands, in any game."""

import abc
import difflib
import inspect
import io
import re
import sys
from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.text import Text

from optimistree.app.common.errors import printable


class Dialogue(abc.ABC):
    """A move or a command that cannot be obeyed raises a ValueError, which the person is shown."""

    def __init__(self, name: str, example: str) -> None:
        self._console, self._name, self._example = Console(), name, example
        self._done = False
        self._commands: dict[str, tuple[Callable[..., None], str]] = {
            "undo": (self._undo, "take back your last move"),
            "hint": (self._hint, "ask what the engine would play"),
            "resign": (self._resign, "give up"),
            "help": (self._help, "show this list"),
            "quit": (self._quit, "leave"),
        }

    def run(self) -> None:
        if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
        try:
            self._reply()
            self._say(
                f"Type a move such as {self._example}, or {', '.join(sorted(self._commands))}."
            )
            while not self._done:
                line = input(f"{self._name}> ")
                if not sys.stdin.isatty():
                    self._say(line)
                self._obey(line.strip())
        except EOFError:
            self._say("")
        except KeyboardInterrupt:
            self._say("")
            raise

    @abc.abstractmethod
    def _move(self, text: str) -> bool:
        """Make the move and answer it, or return False if the text does not look like one."""

    @abc.abstractmethod
    def _reply(self) -> None:
        """Let the engine move if it is its turn, and show where that leaves the game."""

    @abc.abstractmethod
    def _over(self) -> bool: ...

    @abc.abstractmethod
    def _undo(self) -> None: ...

    @abc.abstractmethod
    def _hint(self) -> None: ...

    @abc.abstractmethod
    def _resign(self) -> None: ...

    def _obey(self, line: str) -> None:
        word, *rest = line.split(maxsplit=1) or [""]
        command, _ = self._commands.get(word.lower().replace("exit", "quit"), (None, ""))
        try:
            if command and len(rest) <= len(inspect.signature(command).parameters):
                command(*rest)
            elif not line:
                self._done = self._over()
            elif not self._move(squeezed := "".join(line.split())):
                self._say(self._suggest(squeezed[:40]), "yellow")
        except ValueError as error:
            self._say(f"{error}.", "yellow")

    def _suggest(self, typo: str) -> str:
        guesses = difflib.get_close_matches(typo.lower(), self._commands, n=1)
        if swapped := re.fullmatch(r"([0-9]{1,2})([A-Za-z])", typo):
            guesses = [swapped[2].upper() + swapped[1]]
        advice = f"Did you mean {guesses[0]}?" if guesses else f"Try {self._example}, or help."
        return f"{typo!r} is not a move or a command. {advice}"

    def _help(self) -> None:
        self._say(f"  {self._example:<8}play there")
        for name, (_, purpose) in sorted(self._commands.items()):
            self._say(f"  {name:<8}{purpose}")

    def _quit(self) -> None:
        self._done = True

    def _say(self, message: str, style: str = "") -> None:
        self._console.print(Text(printable(message), style), soft_wrap=True)

    def _draw(self, picture: RenderableType) -> None:
        if self._console.is_terminal:
            self._console.clear()
        self._console.print()
        self._console.print(picture)
