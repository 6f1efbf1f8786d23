"""The list of commands, and those that need no board: they answer before the engine is imported."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from importlib import metadata
from typing import Any

import psutil

from optimistree.app.common.processes import cpu_seconds
from optimistree.app.gtp.arguments import GtpError
from optimistree.app.gtp.channel import Channel
from optimistree.app.gtp.options import GtpOptions

# Each command is the method of its name, with `_` for `-`, in one of these groups.
GROUPS = {
    "instant": """protocol_version name version known_command list_commands quit cputime
        gogui-interrupt gogui-analyze_commands kata-list_time_settings""",
    "board": """boardsize clear_board komi play undo showboard final_score final_status_list
        fixed_handicap place_free_handicap set_free_handicap loadsgf printsgf kgs-rules
        kgs-game_over kata-set-rules kata-set-rule kata-get-rules""",
    "clock": "time_settings time_left kgs-time_settings kata-time_settings",
    "search": """genmove reg_genmove kgs-genmove_cleanup kata-analyze lz-analyze
        kata-genmove_analyze lz-genmove_analyze optimistree-ownership optimistree-moves
        optimistree-line optimistree-score""",
    "network": "kata-raw-nn",
}
GROUP_OF = {name: group for group, names in GROUPS.items() for name in names.split()}
GOGUI_MENU = """gfx/Best moves/optimistree-moves %m
var/Best line/optimistree-line %m
dboard/Ownership/optimistree-ownership %m
string/Win rate and score/optimistree-score %m
plist/Dead stones/final_status_list dead
string/Final score/final_score"""


class Commands:
    def __init__(self, options: GtpOptions, channel: Channel, stack: contextlib.ExitStack) -> None:
        self.quitting = False
        self._options, self._channel, self._stack = options, channel, stack

    def run(self, words: list[str]) -> str:
        name, *arguments = words or [""]
        if name not in GROUP_OF:
            raise GtpError("unknown command")
        if GROUP_OF[name] in ("search", "network") or name.startswith("final_"):
            self._engine["session"].wait_for_engine()
        group = self if GROUP_OF[name] == "instant" else self._engine[GROUP_OF[name]]
        command: Callable[..., str | None] = getattr(group, name.replace("-", "_"))
        signature = inspect.signature(command)
        try:
            signature.bind(*arguments)
        except TypeError:
            usage = " ".join([name, *map(str.upper, signature.parameters)])
            raise GtpError(f"syntax error: expected {usage}") from None
        return command(*arguments) or ""

    def between_commands(self) -> None:
        """Do what no reply should wait for."""
        if "_engine" in vars(self):
            self._engine["session"].between_commands()

    @functools.cached_property
    def _engine(self) -> dict[str, Any]:
        from optimistree.app.common.go_startup import start_player
        from optimistree.app.gtp.board_commands import BoardCommands
        from optimistree.app.gtp.clock_commands import ClockCommands
        from optimistree.app.gtp.network_commands import NetworkCommands
        from optimistree.app.gtp.search_commands import SearchCommands
        from optimistree.app.gtp.session import Session

        startup = self._stack.enter_context(start_player(self._options, failed=self._channel.end))
        if startup.wait_briefly():  # or a referee would charge the loading to the first move
            startup.ready.result()
        session = Session(startup, self._options, self._channel)
        # After Ctrl-C, the game is saved without waiting for the compiler.
        self._stack.push(lambda error, *_: session.save(count=not error or startup.ready.done()))
        groups = {
            "board": BoardCommands,
            "clock": ClockCommands,
            "search": SearchCommands,
            "network": NetworkCommands,
        }
        return {"session": session} | {name: group(session) for name, group in groups.items()}

    def protocol_version(self) -> str:
        return "2"

    def name(self) -> str:
        return self._options.name

    def version(self) -> str:
        return self._options.version or metadata.version("optimistree")

    def known_command(self, command: str) -> str:
        return "true" if command in GROUP_OF else "false"

    def list_commands(self) -> str:
        return "\n".join(GROUP_OF)

    def quit(self) -> None:
        self.quitting = True

    def cputime(self) -> str:
        return f"{cpu_seconds(psutil.Process()):.3f}"

    def gogui_interrupt(self) -> None:
        """Listing it is what tells GoGui that `# interrupt` works."""

    def gogui_analyze_commands(self) -> str:
        return GOGUI_MENU

    def kata_list_time_settings(self) -> str:
        return "none absolute byoyomi canadian fischer fischer-capped"
