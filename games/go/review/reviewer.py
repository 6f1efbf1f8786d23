"""Searching every position of a game, and then again, for longer, where a move looks bad."""

import dataclasses
from collections.abc import Iterator

from optimistree.engine import Budget
from optimistree.games.go.player.player import Player, Watch
from optimistree.games.go.player.rollout_analysis import FEWEST_IN_ALL
from optimistree.games.go.review.last_moves import apply_count
from optimistree.games.go.review.mistakes import Evaluation, Evaluations, worst_mistakes
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side

FIRST_PASS_SECONDS, MOST_SECONDS = 36.0, 1.0  # by default, for a whole game and for a position
SECOND_LOOK = 4  # times the budget; the worst of many noisy figures are mostly the noise
SECOND_SHARE = 0.09  # of the positions, at most


class Reviewer:
    def __init__(self, player: Player, game: Game, watch: Watch | None = None) -> None:
        self._player, self._game = player, game
        options, positions = player.options, len(game.moves) + 1
        usual = None if options.playouts else min(MOST_SECONDS, FIRST_PASS_SECONDS / positions)
        rollouts = options.playouts and max(
            options.playouts, 1 if options.network else FEWEST_IN_ALL
        )
        self._budget = Budget(rollouts=rollouts, seconds=options.seconds or usual, watch=watch)
        self._second_looks = max(1, int(SECOND_SHARE * positions / 2))
        self.steps = positions + 2 * self._second_looks  # at most
        self.evaluations: Evaluations = {}

    def run(self, colour: Side | None = None) -> Iterator[int]:
        """Fill in `evaluations`, and yield each position's number as it is done."""
        game, budget = self._game, self._budget
        self._player.game = game.at(0)
        for number in range(len(game.moves) + 1):
            if number:
                self._player.game.follow(game)
            yield self._evaluate(budget)
        self._apply_count()
        longer = dataclasses.replace(
            budget,
            rollouts=budget.rollouts and SECOND_LOOK * budget.rollouts,
            seconds=budget.seconds and SECOND_LOOK * budget.seconds,
        )
        suspects = worst_mistakes(game, self.evaluations, colour, self._second_looks)
        for number in sorted({m.number - before for m in suspects for before in (0, 1)}):
            self._player.game = game.at(number)
            yield self._evaluate(longer)
        self._apply_count()

    def _apply_count(self) -> None:
        """A network reads the last moves itself."""
        if not self._player.options.network:
            apply_count(self._game, self.evaluations)

    def _evaluate(self, budget: Budget) -> int:
        player, moves = self._player, self._game.moves
        number = len(player.game.moves)
        side = moves[number][0] if number < len(moves) else player.game.to_move
        ends = self._game.over and number >= len(moves) - 2
        player.study(side, budget, ends=ends)
        if not (budget.watch and budget.watch()):
            self.evaluations[number] = Evaluation.of(player.full_analysis(1))
        return number
