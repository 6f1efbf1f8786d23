"""`optimistree play`, from the options to the last move."""

import dataclasses

from rich.console import Console

from optimistree.app.common.options import GoOptions
from optimistree.app.common.saves import Sitting
from optimistree.app.common.startup import open_pool
from optimistree.app.play.go import GoDialogue
from optimistree.app.play.others import OtherDialogue, Table
from optimistree.games.go.player.levels import TOP_LEVEL
from optimistree.games.go.player.player import open_player


def run_go(options: GoOptions, sitting: Sitting) -> None:
    sitting.seat(options.level or sitting.level or TOP_LEVEL)
    if options.rules:
        sitting.record.game.rules = options.rule_set
    options = dataclasses.replace(options, level=sitting.level)
    with open_player(options, sitting.record.game) as player:
        GoDialogue(sitting, player, Console()).run()


def run_other(options: GoOptions, table: Table, human: int) -> None:
    with open_pool(options) as pool:
        OtherDialogue(table, human, options, pool, Console()).run()
