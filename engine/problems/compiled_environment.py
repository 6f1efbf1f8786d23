"""An environment written as Numba functions over an array of floats."""

import copy
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.dice import Dice, new_dice, roll, weighted_roll
from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.kernels.jit import as_int, kernel_methods
from optimistree.engine.kernels.pointers import Function, address, caller
from optimistree.engine.planning.model import SAMPLED
from optimistree.engine.problems.contract import Scale, count_actions
from optimistree.engine.problems.luck import calls_global_generator

Floats = NDArray[np.float64]

_FLOATS = types.float64[::1]
_STEP = types.Tuple((types.float64, types.boolean))(
    _FLOATS, types.int64, types.int64, _FLOATS, types.uint64[::1]
)
_PROBABILITY = types.float64(_FLOATS, types.int64, types.int64, _FLOATS)
_step, _probability = caller(_STEP), caller(_PROBABILITY)
TRAIL = 1024  # the most actions that an error can name


class CompiledEnvironment:
    """A state, as an array of floats and the Numba functions that work on it.

    step(state, action, outcome, constants, dice)  changes the state; returns (reward, done)
    probability(state, action, outcome, constants) optional, for each of `outcomes` outcomes

    `action` is a place in `actions`. Without `probability`, `outcome` is 0, and a model that is
    not deterministic draws from `dice`. `seed` serves only the `step` method.
    """

    def __init__(
        self,
        state: ArrayLike,
        *,
        actions: Sequence[Any],
        step: Callable[..., Any],
        probability: Callable[..., Any] | None = None,
        outcomes: int = 0,
        constants: ArrayLike = (),
        reward_range: tuple[float, float] = (0, 1),
        seed: int | None = None,
    ) -> None:
        if (probability is None) != (outcomes < 1):
            raise ProblemError("give `probability` and the number of `outcomes` together")
        self.state: Floats = np.ravel(state).astype(np.float64)
        self.actions, self.reward_range = list(actions), reward_range
        self.recipe = CompiledRecipe(
            functions=(Function.of(step), Function.of(probability)),
            constants=np.require(np.ravel(constants), np.float64, ["C", "W"]),
            words=len(self.state),
            action_count=count_actions(self.actions),
            outcomes=outcomes,
            scale=Scale.of("reward_range", reward_range, with_zero=True),
        )
        self._dice = new_dice(random.Random(seed).getrandbits(64))

    def step(self, action: Any) -> tuple[float, bool]:
        """Really take an action."""
        recipe, number, outcome = self.recipe, self.actions.index(action), 0
        step, probability = (function and function.dispatcher for function in recipe.functions)
        if probability:
            choices = range(recipe.outcomes)
            weights = [probability(self.state, number, i, recipe.constants) for i in choices]
            luck = random.Random(int(self._dice[0]))
            [outcome], self._dice[0] = luck.choices(choices, weights), luck.getrandbits(64)
        assert step
        reward, done = step(self.state, number, outcome, recipe.constants, self._dice)
        return float(reward), bool(done)

    def clone(self) -> Self:
        """A copy with its own state."""
        twin = copy.copy(self)
        twin.state, twin._dice = self.state.copy(), self._dice.copy()
        return twin


@dataclass(frozen=True, eq=False)
class CompiledRecipe:
    """What a worker needs to run an environment from any of its states."""

    functions: tuple[Function | None, Function | None]
    constants: Floats = field(repr=False)
    words: int
    action_count: int
    outcomes: int
    scale: Scale
    horizon: None = None
    has_priors: bool = False

    def runner(self) -> "Runner":
        return Runner(self)


@kernel_methods
class Model(NamedTuple):
    """The methods of `python_environment.Model`, for kernels."""

    step_address: int
    probability_address: int
    action_count: int
    outcomes: int
    low: float  # the reward range, with some slack for rounding
    high: float
    span: float
    zero: float
    constants: Floats
    root: Floats
    state: Floats
    saved: Floats
    weights: Floats
    trail: NDArray[np.int64]  # the number of actions taken, and then the actions
    dice: Dice
    drawn: NDArray[np.bool_]  # one element: whether a job that has ended used the dice

    def begin_batch(self, seed: int) -> None:
        pass

    def begin_job(self, seed: int) -> None:
        self.dice[0] = seed

    def end_job(self, seed: int) -> None:
        self.drawn[0] |= self.dice[0] != seed

    def restart(self) -> None:
        self.load(self.root, as_int(0), len(self.root))

    def load(self, states: Floats, start: int, end: int) -> None:
        for i in range(end - start):
            self.state[i] = states[start + i]
        self.trail[0] = 0

    def save(self, start: int) -> int:
        for i in range(len(self.state)):
            self.saved[start + i] = self.state[i]
        return start + len(self.state)

    def step(self, action: int, outcome: int) -> tuple[float, bool]:
        self.trail[0] = min(self.trail[0] + 1, TRAIL)
        self.trail[self.trail[0]] = action
        if outcome == SAMPLED:
            count = self.list_outcomes(action) if self.outcomes > 1 else 0
            outcome = weighted_roll(self.dice, self.weights, count) if count else 0
        arguments = (self.state, as_int(action), as_int(outcome), self.constants, self.dice)
        reward, done = _step(self.step_address, arguments)
        if not self.low <= reward <= self.high:
            raise ProblemError("a reward is NaN or outside reward_range")
        return min(max(reward / self.span + self.zero, 0.0), 1.0), done

    def list_outcomes(self, action: int) -> int:
        total = 0.0
        for outcome in range(self.outcomes):
            arguments = (self.state, as_int(action), outcome, self.constants)
            self.weights[outcome] = weight = _probability(self.probability_address, arguments)
            total += weight if weight >= 0 else np.nan
        if not abs(total - 1) < 1e-6:
            raise ProblemError("the probabilities of an action's outcomes must sum to 1")
        return self.outcomes

    def list_priors(self) -> None:
        self.weights[: self.action_count] = 1 / self.action_count

    def rollout_action(self) -> int:
        return as_int(roll(self.dice, self.action_count))

    def guess_later(self, job: int, weight: float) -> None:
        pass

    def add_guesses(self, totals: Floats, lasts: Floats, gamma: float) -> None:
        pass


class Runner:
    """One thread's model."""

    def __init__(self, recipe: CompiledRecipe) -> None:
        scale, self.saved = recipe.scale, np.zeros(0)
        self._model = Model(
            step_address=address(recipe.functions[0], _STEP),
            probability_address=address(recipe.functions[1], _PROBABILITY),
            action_count=recipe.action_count,
            outcomes=recipe.outcomes,
            low=scale.low - scale.slack,
            high=scale.high + scale.slack,
            span=scale.span,
            zero=scale.zero,
            constants=recipe.constants,
            root=self.saved,
            state=np.zeros(recipe.words),
            saved=self.saved,
            weights=np.zeros(max(recipe.action_count, recipe.outcomes)),
            trail=np.zeros(1 + TRAIL, np.int64),
            dice=new_dice(),
            drawn=np.zeros(1, np.bool_),
        )
        self._step = recipe.functions[0]

    def watch_for_draws(self, closely: bool) -> None:
        self._model.drawn[0] = bool(self._step and calls_global_generator(self._step.dispatcher))

    def has_drawn(self) -> bool:
        """Whether the environment may have drawn a random number since `watch_for_draws`."""
        return bool(self._model.drawn[0])

    def run(self, loop: Callable[..., Any], root: Floats, saves: int, *arguments: Any) -> Any:
        """Call `loop(model, *arguments)`, a kernel, with room for it to save this many states."""
        self.saved, trail = np.zeros(saves * len(root)), self._model.trail
        with blaming(lambda: trail[1 : 1 + trail[0]].tolist()):
            return loop(self._model._replace(root=root, saved=self.saved), *arguments)
