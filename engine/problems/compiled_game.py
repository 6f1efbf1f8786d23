"""A game written as Numba functions over an array of integers."""

import copy
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.checks import whole
from optimistree.engine.errors import ProblemError
from optimistree.engine.kernels.pointers import Function, address
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.problems.buffers import with_room_after
from optimistree.engine.problems.compiled_game_jobs import (
    OBSERVE,
    SIGNATURES,
    CompiledProblem,
    Integers,
)
from optimistree.engine.problems.contract import Scale
from optimistree.engine.problems.luck import calls_global_generator
from optimistree.engine.uct.jobs import MAX_ACTIONS, Shape
from optimistree.engine.uct.settings import Settings, for_games


class CompiledGame:
    """A position, as an array of integers and the Numba functions that work on it.

    actions(state, out)   writes the legal actions, each below `action_count`; returns how many
    play(state, action)   changes the state
    player(state)         0, 1 or CHANCE
    outcome(state)        player 0's payoff, or NaN while the game goes on
    weight(state, action) optional: a prior, or how likely CHANCE is to pick the action
    rollout(state, dice, played)  optional: plays to the end, and returns the outcome
    observe(state, out)   optional: writes a network's input into flat zeros of float32

    `evaluate(observations)` takes an array [batch, *observation_shape] of up to `batch_size` of
    those. It returns priors [batch, action_count], and player 0's payoffs [batch].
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
        outcome_range: tuple[float, float] | None = (-1, 1),
        settings: Settings | None = None,
        observe: Callable[..., Any] | None = None,
        observation_shape: int | tuple[int, ...] = (),
        evaluate: Callable[[Any], Any] | None = None,
        batch_size: int | None = None,
    ) -> None:
        self.state: Integers = np.ravel(state).astype(np.int64, casting="safe")
        self.settings = (settings or Settings()).over(for_games(priors=weight is not None))
        self.outcome_range, self.action_count = outcome_range, whole("action_count", action_count)
        if action_count > MAX_ACTIONS:
            raise ValueError(f"action_count must be at most {MAX_ACTIONS}, not {action_count}")
        given = (actions, play, player, outcome, weight, rollout)
        self.functions = dict(zip(SIGNATURES, map(Function.of, given), strict=True))
        self.observe, self.evaluate, self.batch_size = Function.of(observe), evaluate, batch_size
        sizes = np.ravel(observation_shape).tolist()
        self.observation_shape = tuple(whole("observation_shape", size) for size in sizes)
        if (observe is None) != (not sizes):
            raise ValueError("give both `observe` and `observation_shape`, or neither")
        for rule in (play, player, outcome):
            if calls_global_generator(rule):
                raise ProblemError(f"{rule.__name__} draws random numbers; let CHANCE move instead")

    def actions(self) -> list[int]:
        """The legal actions."""
        if self.outcome() is not None:
            return []
        out = with_room_after(self.action_count, np.int64)
        count = self._call("actions", out)
        listed: list[int] = out[:count].tolist()
        if count > len(out) or not all(0 <= action < len(out) for action in listed):
            raise ProblemError(
                f"each action must be at least 0 and below action_count, which is {len(out)}; "
                f"here there are {count}, starting with {listed[:10]}"
            )
        return listed

    def play(self, action: int) -> None:
        """Make a move."""
        if action not in self.actions():
            raise ValueError(f"{action!r} is not a legal action here")
        self._call("play", int(action))

    def player(self) -> int:
        """0, 1 or CHANCE."""
        return int(self._call("player"))

    def outcome(self) -> float | None:
        """Player 0's payoff; None until the end."""
        return None if math.isnan(outcome := self._call("outcome")) else float(outcome)

    def observation(self) -> NDArray[np.float32]:
        """What `evaluate` is given for this position."""
        if self.observe is None:
            raise ValueError("this game has no `observe`")
        address(self.observe, OBSERVE)  # for a clear error, if it does not compile
        out = with_room_after(math.prod(self.observation_shape), np.float32)
        self.observe.dispatcher(self.state, out)
        return out.reshape(self.observation_shape).copy()

    def clone(self) -> Self:
        """A copy with its own state."""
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

    def __init__(self, game: CompiledGame, settings: Settings | None) -> None:
        self._game, self.settings = game.clone(), (settings or Settings()).over(game.settings)
        self.scale = Scale.of("outcome_range", game.outcome_range)
        bounds, rave = (self.scale.low, self.scale.high), bool(self.settings.rave)
        self.shape = Shape(game.action_count, rave=rave, searches=True, bounds=bounds)
        self.problem = CompiledProblem(tuple(game.functions.values()), self.shape, self.scale)

    @property
    def position(self) -> Arrays:
        return (self._game.state,)

    @property
    def actions(self) -> dict[int, Any]:
        return self.listed(self._game)

    def game(self) -> CompiledGame:
        return self._game.clone()

    def listed(self, game: CompiledGame) -> dict[int, Any]:
        return {action: action for action in game.actions()}

    def replay_alone(self, payoff: float, actions: list[int]) -> list[int] | None:
        """A rollout's actions, if player 0 takes them all and gets this payoff."""
        game = self.game()
        for action in actions:
            if game.player() != 0:
                return None
            game._call("play", action)
        return actions if game.outcome() == payoff else None

    def for_user(self, action: int) -> int:
        return action

    def advance(self, action: int) -> int:
        """Play the action, and return its number."""
        game = self.game()
        game.play(action)
        self._game = game
        return int(action)
