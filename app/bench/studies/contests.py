"""One run of `bench scaling`: a position whose values are known, or a game against one core."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from optimistree.app.bench.strength.duels import play_out
from optimistree.app.bench.studies.options import ScalingOptions, SweepOptions
from optimistree.app.bench.studies.subjects import (
    Trial,
    game_trial,
    olop_trial,
    pinned,
    users_game,
)
from optimistree.app.common.networks import resolve_network
from optimistree.app.common.openings import play_opening
from optimistree.engine import CHANCE, Budget, InlinePool
from optimistree.engine.loop.protocol import Pool, Search
from optimistree.engine.search_game import root_of
from optimistree.games import RandomTree
from optimistree.games.go import Game, Player, PlayerOptions
from optimistree.games.go.player.evaluator import SETTINGS
from optimistree.games.go.player.search import Techniques
from optimistree.games.go.rules.notation import SIDE_NAMES, other
from optimistree.games.random_game import RandomGame

OLOP_GAMMA, OLOP_HORIZON = 0.8, 10
NETWORK_OPENING = 2  # random moves, since a network has little luck of its own


@dataclass(frozen=True)
class Contestant:
    pool: Pool
    budget: Budget  # for a move
    sleep: float | None = None

    def search(self, trial: Trial[Search]) -> int:
        """The first rollout lists the moves, so that there is one to make however late it is."""
        made = trial.run(InlinePool(), Budget(rollouts=1))
        return made + trial.run(self.pool, self.budget.after(made), self.sleep)


class Puzzle(NamedTuple):
    trial: Trial[Search]
    solved: Callable[[], bool]  # whether the search now recommends a best move


class Outcome(NamedTuple):
    score: float  # ours, from 0 to 1
    moves: int  # that we made
    rollouts: int  # in all of them


def tree_puzzle(moves: int, number: int, options: SweepOptions, seed: int | None) -> Puzzle:
    game = RandomGame(moves, moves + 6, seed=number)
    trial = game_trial(root_of(game), options, seed)

    def solved() -> bool:
        after = game.clone()
        after.play(trial.search.choices()[0].action)
        return after.value() > 0

    return Puzzle(trial, solved)


def olop_puzzle(moves: int, number: int, options: SweepOptions, seed: int | None) -> Puzzle:
    tree = RandomTree(moves, gamma=OLOP_GAMMA, noisy=True, seed=number)
    trial = olop_trial(tree, options, seed, gamma=OLOP_GAMMA, horizon=OLOP_HORIZON)
    values = tree.action_values(OLOP_GAMMA)
    best = max(values.values())
    return Puzzle(trial, lambda: values[trial.search.candidates()[0].action] == best)


def play_go(
    ours: Contestant, theirs: Contestant, repeat: int, options: ScalingOptions, seed: int | None
) -> Outcome:
    game, side = Game(options.size), list(SIDE_NAMES)[repeat % 2]
    if network := resolve_network(options.network or "none"):
        play_opening(game, NETWORK_OPENING, (options.seed or 0) + repeat // 2)

    def player(who: Contestant, techniques: Techniques) -> Player:
        limits: Any = {"playouts": who.budget.rollouts, "seconds": who.budget.seconds}
        chosen = PlayerOptions(memory=options.memory, seed=seed, network=network, **limits)
        return Player(game, chosen, pool=who.pool, techniques=techniques)

    first = player(ours, Techniques(settings=pinned(SETTINGS, options)))
    winner, decisions = play_out(game, {side: first, other(side): player(theirs, Techniques())})
    rollouts = sum(decision.rollouts for decision in decisions[side])
    return Outcome(float(winner == side), len(decisions[side]), rollouts)


def play_own(
    name: str,
    ours: Contestant,
    theirs: Contestant,
    repeat: int,
    options: SweepOptions,
    seed: int | None,
) -> Outcome:
    """With one player, we and they take turns at a whole game, and the means tell the same."""
    game, dice, moves, rollouts = users_game(name), random.Random(seed), 0, 0
    turn = repeat % 2
    while (payoff := game.outcome()) is None:
        trial = game_trial(root := root_of(game), options, dice.getrandbits(63))
        if game.player() == CHANCE:
            trial.run(InlinePool(), Budget(rollouts=1))
            outcomes = trial.search.choices()
            [choice] = dice.choices(outcomes, [each.prior for each in outcomes])
        else:
            we_move = game.player() == turn
            made = (ours if we_move else theirs).search(trial)
            moves, rollouts = moves + we_move, rollouts + we_move * made
            choice = trial.search.choices()[0]
        game.play(root.actions[choice.action])
    share = root.scale.inward(payoff)
    return Outcome(1 - share if turn else share, moves, rollouts)
