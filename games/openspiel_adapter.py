"""Searching an OpenSpiel game."""

import random
from typing import Any

from optimistree.engine import CHANCE, ProblemError


def from_openspiel(game: Any) -> "OpenSpielGame":
    """A game for `search`, from an OpenSpiel game, its name, or a state, which is copied."""
    import pyspiel

    if isinstance(game, str):
        game = pyspiel.load_game(game)
    state = game.clone() if isinstance(game, pyspiel.State) else game.new_initial_state()
    game, kinds = state.get_game(), pyspiel.GameType
    kind, players = game.get_type(), game.num_players()
    opposed = kind.utility in (kinds.Utility.ZERO_SUM, kinds.Utility.CONSTANT_SUM)
    needs = {
        "turns": kind.dynamics == kinds.Dynamics.SEQUENTIAL,
        "perfect information": kind.information == kinds.Information.PERFECT_INFORMATION,
        "listed chance outcomes": kind.chance_mode != kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "its two players to be opponents": players != 2 or opposed,
    }
    if missing := [need for need, met in needs.items() if not met]:
        raise ProblemError(f"{kind.short_name} cannot be searched: that needs {missing[0]}")
    has_chance = kind.chance_mode != kinds.ChanceMode.DETERMINISTIC
    adapter = ManyPlayerGame if players > 2 else OpenSpielGame
    return adapter(state, (game.min_utility(), game.max_utility()), has_chance)


class OpenSpielGame:
    state_key = None  # a state pickles as its history, so no two paths would give the same

    def __init__(self, state: Any, outcome_range: tuple[float, float], has_chance: bool) -> None:
        self.state, self.outcome_range, self._has_chance = state, outcome_range, has_chance
        # Every replayed move calls these two, so they go straight to C++.
        self.actions, self.play = state.legal_actions, state.apply_action

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.state, self.outcome_range, self._has_chance)

    def clone(self) -> "OpenSpielGame":
        return type(self)(self.state.clone(), self.outcome_range, self._has_chance)

    def player(self) -> int:
        return CHANCE if self.state.is_chance_node() else int(self.state.current_player())

    def outcome(self) -> Any:
        return self.state.player_return(0) if self.state.is_terminal() else None

    def probabilities(self) -> list[float]:
        chances = dict(self.state.chance_outcomes())
        return [chances[action] for action in self.actions()]

    def rollout(self, dice: random.Random) -> Any:
        """The general loop would cross into C++ twice as often."""
        state, draw, has_chance = self.state, dice.random, self._has_chance
        legal, apply = self.actions, self.play
        while actions := legal():
            if has_chance and state.is_chance_node():
                apply(*dice.choices(*zip(*state.chance_outcomes(), strict=True)))
            else:
                apply(actions[int(draw() * len(actions))])
        return self.outcome()


class ManyPlayerGame(OpenSpielGame):
    @property
    def players(self) -> int:
        return int(self.state.num_players())

    def outcome(self) -> Any:
        return self.state.returns() if self.state.is_terminal() else None
