"""`optimistree play`, from a sitting to the last move."""

import dataclasses
import io
import sys

from rich.console import Console

from optimistree.app.options import TOP_LEVEL, GoOptions
from optimistree.app.player import open_player
from optimistree.app.terminal.dialogue import Dialogue
from optimistree.app.terminal.saves import Sitting


def run_game(options: GoOptions, sitting: Sitting) -> None:
    sitting.seat(options.level or sitting.level or TOP_LEVEL)
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    options = dataclasses.replace(options, level=sitting.level)
    with open_player(options, sitting.record.game) as player:
        Dialogue(sitting, player, Console()).run()
