"""`optimistree play`, from the options to the last move."""

import dataclasses
import sys

from optimistree.app.common.go_startup import start_player
from optimistree.app.common.options import GoOptions
from optimistree.app.common.saves import SavedGame
from optimistree.app.common.startup import open_pool
from optimistree.app.play.go import GoDialogue
from optimistree.app.play.others import Layout, OtherDialogue


def run_go(options: GoOptions, saved: SavedGame) -> None:
    saved.set_level(options.level or min(saved.level or options.top_level, options.top_level))
    if options.rules:
        saved.record.game.rules = options.rule_set
    options = dataclasses.replace(options, level=saved.level)
    with start_player(options, saved.record.game, quiet=not options.on_ray) as startup:
        if options.on_ray:  # a private Ray borrows HOME while it starts, and `save ~/...` needs it
            startup.pool.result()
        GoDialogue(saved, startup).run()
        if not startup.wait_briefly():
            print("Finishing the compiling, for next time. Ctrl-C skips it.", file=sys.stderr)


def run_other(options: GoOptions, layout: Layout, human: int) -> None:
    with open_pool(options) as pool:
        OtherDialogue(layout, human, options, pool).run()
