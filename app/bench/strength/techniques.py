"""`bench techniques`: what each part of the Go player is worth, by games without it."""

import json
import secrets
from typing import Any

from optimistree.app.bench.strength.duels import Contestant, first_wins
from optimistree.app.bench.strength.options import SelfPlayOptions, Technique
from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.intervals import describe_elo
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.tables import print_table
from optimistree.engine.uct.jobs import MAX_ACTIONS
from optimistree.games.go.player.evaluator import SETTINGS
from optimistree.games.go.player.search import Techniques
from optimistree.games.go.player.values import wilson_interval

ALL_MOVES = SETTINGS._replace(first_width=MAX_ACTIONS)
WITHOUT = {
    Technique.HEAVY_ROLLOUTS: Techniques(),
    Technique.PRIORS: Techniques(priors=False, settings=ALL_MOVES),
    # RAVE is what explores, so UCB1 has to take its place.
    Technique.RAVE: Techniques(settings=SETTINGS._replace(rave=0.0, exploration=0.2)),
    Technique.WIDENING: Techniques(settings=ALL_MOVES),
    Technique.TREE_REUSE: Techniques(tree_reuse=False),
    Technique.DYNAMIC_KOMI: Techniques(dynamic_komi=False),
}


def run_techniques(options: SelfPlayOptions, chosen: list[Technique], as_json: bool) -> None:
    load_kernels()
    start = secrets.randbits(32) if options.seed is None else options.seed
    rows: dict[str, dict[str, Any]] = {}
    whole = Contestant.of(options, Techniques())
    try:
        with progress_bar() as bar:
            for name in chosen:
                without = Contestant.of(options, WITHOUT[name], name != Technique.HEAVY_ROLLOUTS)
                for number in bar.track(range(start, start + options.games), description=name):
                    won = first_wins(whole, without, options.size, number)
                    row = rows.setdefault(name, {"wins": 0, "games": 0})
                    row["wins"], row["games"] = row["wins"] + won, row["games"] + 1
    finally:
        if rows:
            print(json.dumps(rows, indent=2)) if as_json else _print_table(rows)


def _print_table(rows: dict[str, dict[str, Any]]) -> None:
    cells = []
    for name, row in rows.items():
        wins, games = row["wins"], row["games"]
        gain, low, high = map(describe_elo, (wins / games, *wilson_interval(wins, games)))
        cells.append((name, f"{wins} of {games}", f"{gain} ({low} to {high})"))
    print_table(("technique", "wins with it", "Elo (95%)"), cells, left=["technique"])
