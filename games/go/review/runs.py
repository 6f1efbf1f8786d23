"""A review's unit of work: whole searches of some positions in a row, by one worker.

Neighbouring positions share much of their trees, and a run starts from nothing. So its figures do
not depend on which worker made them, or on how many there are.
"""

import math
import pickle
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Budget
from optimistree.engine.loop.protocol import Arrays, Costly, Flag
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.player import Player, Watch
from optimistree.games.go.review.mistakes import POINT_VALUE, Evaluation
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side, other, parse_move

# A network's second look is the mean of so many searches, under different symmetries. Its error is
# half that of one search with all their visits.
OPINIONS = 4


@dataclass(frozen=True, eq=False)
class Run:
    game: Game
    numbers: list[int]  # of the moves played, in rising order
    visits: int | None  # or rollouts, for each position
    seconds: float | None
    rough: bool

    def search(self, player: Player, watch: Watch | None) -> Iterator[tuple[int, Evaluation]]:
        budget = Budget(rollouts=self.visits, seconds=self.seconds, watch=watch)
        if self.rough or not player.options.network:
            return self._search_once(player, budget)
        return self._search_and_average(player, budget)

    def _search_and_average(
        self, player: Player, whole: Budget
    ) -> Iterator[tuple[int, Evaluation]]:
        visits = whole.rollouts and math.ceil(whole.rollouts / OPINIONS)
        budget = replace(whole, rollouts=visits, seconds=whole.seconds and whole.seconds / OPINIONS)
        options = player.options
        found = []
        for place in range(OPINIONS):
            player.options = replace(options, seed=OPINIONS * (options.seed or 0) + place)
            found.append(dict(self._search_once(player, budget)))
        player.options = options
        for number in found[-1]:
            yield number, _mean([each[number] for each in found])

    def _search_once(self, player: Player, budget: Budget) -> Iterator[tuple[int, Evaluation]]:
        """Backwards, so that each search knows what came of the move that was played."""
        game, watch = self.game, budget.watch
        player.forget()
        for number in reversed(self.numbers):
            player.game = game.at(number)
            side = game.moves[number][0] if number < len(game.moves) else game.to_move
            player.study(side, budget, ends=game.over and number >= len(game.moves) - 2)
            found = Evaluation.of(player.full_analysis(1))
            if not self.rough and not player.options.network:
                found = _after_the_reply(found, player, side, budget)
            if watch and watch():
                return
            yield number, replace(found, rough=self.rough)


def _mean(opinions: list[Evaluation]) -> Evaluation:
    """With the line of one that has the commonest first move."""
    best = statistics.mode(each.line[0] for each in opinions)
    return replace(
        next(each for each in opinions if each.line[0] == best),
        win_rate=round(statistics.fmean(each.win_rate for each in opinions), 4),
        lead=round(statistics.fmean(each.lead for each in opinions), 2),
    )


def _after_the_reply(found: Evaluation, player: Player, side: Side, budget: Budget) -> Evaluation:
    """Rollouts flatter the side to move, so the other gets a search in which to refute the move."""
    if (best := parse_move(found.line[0], player.game.size)) is None:
        return found
    player.game.play(side, best, recorded=True)
    player.forget()
    player.study(other(side), budget)
    reply, sign = Evaluation.of(player.full_analysis(1)), 1 if side == "b" else -1
    if sign * (reply.win_rate - found.win_rate + POINT_VALUE * (reply.lead - found.lead)) >= 0:
        return found
    return replace(reply, line=[found.line[0], *reply.line])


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
        network = self.network.local() if self.network else None
        return Player(Game(), replace(self.options, network=network))

    def evaluator(self) -> "RunEvaluator":
        return RunEvaluator(self.player())


@dataclass(frozen=True)
class RunEvaluator:
    player: Player

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        runs: list[Run] = list(map(pickle.loads, jobs[0]))
        return (packed([dict(run.search(self.player, lambda: bool(stop[0]))) for run in runs]),)


def packed(things: list[Run] | list[dict[int, Evaluation]]) -> NDArray[np.bytes_]:
    """An array of pickles, which pools can divide and join."""
    return np.array(list(map(pickle.dumps, things)))
