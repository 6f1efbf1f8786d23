"""A game written as Numba functions over an array of integers."""

import copy
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from optimistree.engine.models.compiled_game_jobs import SIGNATURES, CompiledProblem, Integers
from optimistree.engine.models.contract import Scale
from optimistree.engine.models.pointers import Function, address
from optimistree.engine.protocol import Arrays
from optimistree.engine.uct.jobs import Shape
from optimistree.engine.uct.settings import Settings, for_games


class CompiledGame:
    """A position, as an array of integers and the Numba functions that work on it.

    actions(state, out)   writes the legal actions, each below `action_count`; returns how many
    play(state, action)   changes the state
    player(state)         0, 1 or CHANCE
    outcome(state)        player 0's payoff, or NaN while the game goes on
    weight(state, action) optional: a prior, or how likely CHANCE is to pick the action
    rollout(state, dice, played)  optional: plays to the end, and returns the outcome
    """

    def __init__(
        self,
        state: ArrayLike,
        *,
        action_count: int,
        actions: Callable[..., Any],
        play: Callable[..., Any],
        player: Callable[..., Any],
        outcome: Callable[..., Any],
        weight: Callable[..., Any] | None = None,
        rollout: Callable[..., Any] | None = None,
        outcome_range: tuple[float, float] = (-1, 1),
        settings: Settings | None = None,
    ) -> None:
        self.state: Integers = np.ravel(state).astype(np.int64, casting="safe")
        self.settings = settings or for_games(priors=weight is not None, exact=True)
        self.outcome_range, self.action_count = outcome_range, action_count
        given = (actions, play, player, outcome, weight, rollout)
        self.functions = dict(zip(SIGNATURES, map(Function.of, given), strict=True))

    def actions(self) -> list[int]:
        out = np.zeros(self.action_count, np.int64)
        return [] if self.outcome() is not None else out[: self._call("actions", out)].tolist()

    def play(self, action: int) -> None:
        if action not in self.actions():
            raise ValueError(f"{action!r} is not a legal action here")
        self._call("play", int(action))

    def player(self) -> int:
        return int(self._call("player"))

    def outcome(self) -> float | None:
        return None if math.isnan(outcome := self._call("outcome")) else float(outcome)

    def clone(self) -> Self:
        twin = copy.copy(self)
        twin.state = self.state.copy()
        return twin

    def _call(self, name: str, *arguments: Any) -> Any:
        function = self.functions[name]
        assert function is not None
        address(function, SIGNATURES[name])  # for a clear error, if it does not compile
        return function.dispatcher(self.state, *arguments)


class CompiledRoot:
    """The root's own copy of a game, which names actions and follows the moves made."""

    lucky = False

    def __init__(self, game: CompiledGame, settings: Settings | None) -> None:
        self._game, self.settings = game.clone(), settings or game.settings
        self.scale = Scale.of("outcome_range", game.outcome_range)
        self.shape = Shape(game.action_count, rave=bool(self.settings.rave), searches=True)
        self.problem = CompiledProblem(tuple(game.functions.values()), self.shape, self.scale)

    @property
    def position(self) -> Arrays:
        return (self._game.state,)

    def game(self) -> CompiledGame:
        return self._game.clone()

    def listed(self, game: CompiledGame) -> dict[int, Any]:
        return {action: action for action in game.actions()}

    def move_to(self, game: CompiledGame) -> None:
        self._game = game
