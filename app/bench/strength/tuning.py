"""`bench tune`: the constants of Go's search, by self-play and SPSA (Spall 1992).

Each game is between two players that lie on opposite sides of the current constants, in a random
direction, and the constants take a small step towards the winner.
"""

import json

import numpy as np
from numpy.typing import NDArray

from optimistree.app.bench.strength.duels import Contestant, first_wins
from optimistree.app.bench.strength.options import SelfPlayOptions
from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.progress import progress_bar
from optimistree.engine import Settings
from optimistree.games.go.player.evaluator import SETTINGS
from optimistree.games.go.player.search import Techniques

# Each constant is tried at this many times its value, and at this many times less.
FACTORS = {
    "rave": 3.0,
    "prior_weight": 1.6,
    "puct": 2.5,
    "expand_after": 1.8,
    "first_width": 1.8,
    "widening": 2.5,
    "virtual_loss": 2.0,  # which matters only with --in-flight
}
STEP = 0.02  # as a share of the way to the winner


def run_tuning(options: SelfPlayOptions, as_json: bool) -> None:
    load_kernels()
    dice, path = np.random.default_rng(options.seed), [np.zeros(len(FACTORS))]
    start = int(dice.integers(2**32))
    try:
        with progress_bar() as bar:
            for number in bar.track(range(start, start + options.games), description="games"):
                way = dice.choice([-1, 1], len(FACTORS))
                up, down = (
                    Contestant.of(options, Techniques(settings=_settings_at(path[-1] + each)))
                    for each in (way, -way)
                )
                won = first_wins(up, down, options.size, number)
                path.append(path[-1] + STEP * (way if won else -way))
    finally:
        # The steps never settle, so the answer is the mean of the later half (Polyak 1990).
        tuned = _settings_at(np.mean(path[len(path) // 2 :], axis=0))
        found = {"games": len(path) - 1} | {name: getattr(tuned, name) for name in FACTORS}
        lines = (f"{name:<14}{value:.4g}" for name, value in found.items())
        print(json.dumps(found) if as_json else "\n".join(lines))


def _settings_at(place: NDArray[np.float64]) -> Settings:
    values = SETTINGS._asdict()
    for (name, factor), power in zip(FACTORS.items(), place, strict=True):
        value = values[name] * factor**power
        values[name] = round(value) if isinstance(values[name], int) else value
    return Settings(**values | {"virtual_loss": min(values["virtual_loss"], 1)})
