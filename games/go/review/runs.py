"""A review's unit of work: whole searches of some positions in a row, by one worker.

Neighbouring positions share much of their trees, and a run starts from nothing. So its figures do
not depend on which worker made them, or on how many there are.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Budget
from optimistree.engine.loop.protocol import Arrays, Costly, Flag
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.player import Player, Watch
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.rules.game import Game


@dataclass(frozen=True, eq=False)
class Run:
    game: Game
    numbers: list[int]  # of the moves played, in rising order
    visits: int | None  # or rollouts, for each position
    seconds: float | None
    rough: bool

    def search(self, player: Player, watch: Watch | None) -> Iterator[tuple[int, Evaluation]]:
        """Backwards, so that each search knows what came of the move that was played."""
        game, budget = self.game, Budget(rollouts=self.visits, seconds=self.seconds, watch=watch)
        player.forget()
        for number in reversed(self.numbers):
            player.game = game.at(number)
            side = game.moves[number][0] if number < len(game.moves) else game.to_move
            player.study(side, budget, ends=game.over and number >= len(game.moves) - 2)
            if watch and watch():
                return
            yield number, replace(Evaluation.of(player.full_analysis(1)), rough=self.rough)


@dataclass(frozen=True)
class Runs(Costly):
    """The problem whose jobs are runs. A job, and its result, is one row of `packed`."""

    options: PlayerOptions
    network: SharedFile | None

    @property
    def files(self) -> tuple[SharedFile, ...]:
        return (self.network,) if self.network else ()

    def player(self) -> Player:
        """One that searches in the thread that calls it."""
        return Player(Game(), replace(self.options, network=self.network and self.network.local()))

    def evaluator(self) -> "RunEvaluator":
        return RunEvaluator(self.player())


@dataclass(frozen=True)
class RunEvaluator:
    player: Player

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        runs: list[Run] = list(map(pickle.loads, jobs[0]))
        return (packed([dict(run.search(self.player, stop.any)) for run in runs]),)


def packed(things: list[Run] | list[dict[int, Evaluation]]) -> NDArray[np.bytes_]:
    """An array of pickles, which pools can divide and join."""
    return np.array(list(map(pickle.dumps, things)))
