"""Games between two of our own players, cut short once both agree on the winner."""

from dataclasses import dataclass, field, replace
from typing import Self

from optimistree.app.bench.strength.options import SelfPlayOptions
from optimistree.app.common.options import MOVES_PER_POINT, GoOptions
from optimistree.engine import InlinePool
from optimistree.games.go import Decision, Game, Player, PlayerOptions, judge
from optimistree.games.go.player.search import Techniques
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, other

SETTLED = 0.85  # a game ends when three searches running give one side this win rate


@dataclass(frozen=True)
class Contestant:
    """A player on one core."""

    options: PlayerOptions
    techniques: Techniques = field(default_factory=Techniques)
    in_flight: int = 1

    @classmethod
    def of(cls, terms: SelfPlayOptions, techniques: Techniques, heavy: bool = True) -> Self:
        options = replace(
            GoOptions(seconds=terms.seconds, network="none").for_player(), heavy=heavy
        )
        return cls(options, techniques, terms.in_flight)

    def player(self, game: Game, seed: int) -> Player:
        options, pool = replace(self.options, seed=seed), InlinePool(self.in_flight)
        return Player(game, options, pool=pool, techniques=self.techniques)


def first_wins(first: Contestant, second: Contestant, size: int, number: int) -> bool:
    """The game's number gives the colours and the seeds."""
    game, side = Game(size), list(SIDE_NAMES)[number % 2]
    ours, theirs = first.player(game, 2 * number), second.player(game, 2 * number + 1)
    return play_out(game, {side: ours, other(side): theirs})[0] == side


def play_out(game: Game, players: dict[Side, Player]) -> tuple[Side, dict[Side, list[Decision]]]:
    """The winner, and each side's decisions."""
    decisions: dict[Side, list[Decision]] = {"b": [], "w": []}
    blacks = [0.5]
    while not game.over and len(game.moves) < MOVES_PER_POINT * game.size**2:
        side = game.to_move
        decisions[side].append(decision := players[side].move(side))
        chance = 0.5 if decision.win_rate is None else decision.win_rate
        blacks.append(chance if side == "b" else 1 - chance)
        if decision.resigns:
            return other(side), decisions
        if min(blacks[-3:]) > SETTLED or max(blacks[-3:]) < 1 - SETTLED:
            return "b" if blacks[-1] > 0.5 else "w", decisions
    return "b" if judge(game).lead > 0 else "w", decisions
