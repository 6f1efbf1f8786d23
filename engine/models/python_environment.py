"""An environment in plain Python, behind the methods that planners' jobs call.

`compiled_environment.Model` has the same methods, so each job is written once for both.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from optimistree.engine.models.contract import (
    SAMPLED,
    ProblemError,
    Scale,
    blaming,
    count_actions,
    require,
    shares,
)
from optimistree.engine.models.copies import Copier, Kit, State, take_apart


@dataclass(frozen=True)
class PythonRecipe:
    """What a worker needs to run an environment from any of its states."""

    kit: Kit
    action_count: int
    outcomes: int  # of each action, if the environment lists them; else 0
    scale: Scale
    horizon: int | None
    has_priors: bool

    def runner(self) -> "Model":
        return Model(self)


def examine(environment: Any) -> tuple[PythonRecipe, State, list[Any]]:
    """The recipe, the present state and the actions."""
    kit, state = take_apart(environment)
    copy = Copier(kit).load(state)
    require(copy, "an environment", "actions", "step")
    with blaming(list):
        if callable(copy.actions):
            raise ProblemError("`actions` must be a list, the same in every state, not a method")
        actions = list(copy.actions)
        count, outcomes = count_actions(actions), 0
        if hasattr(copy, "probabilities"):
            outcomes = max(len(copy.probabilities(action)) for action in actions)
    scale = Scale.of("reward_range", getattr(copy, "reward_range", (0, 1)), with_zero=True)
    extras = getattr(copy, "horizon", None), hasattr(copy, "priors")
    return PythonRecipe(kit, count, outcomes, scale, *extras), state, actions


class Model:
    def __init__(self, recipe: PythonRecipe) -> None:
        self.action_count, self.outcomes = recipe.action_count, recipe.outcomes
        self.zero, self._scale = recipe.scale.zero, recipe.scale
        self.weights = np.zeros(max(self.action_count, self.outcomes))
        self.saved: State = np.zeros(256)
        self._copier = Copier(recipe.kit)
        self._root: State | None = None
        self._path: list[Any] = []
        self._guesses: list[tuple[int, float, Any]] = []

    def run(self, loop: Callable[..., Any], root: State, _saves: int, *arguments: Any) -> Any:
        """Call `loop(model, *arguments)`, a kernel, as plain Python."""
        self.root = root
        with blaming(lambda: self._path):
            return loop.py_func(self, *arguments)  # type: ignore[attr-defined]

    def begin_batch(self, seed: int) -> None:
        self._copier.seed(int(seed))

    def begin_job(self, seed: int) -> None:
        """Seeding is slow in Python, so one stream serves all the jobs from one root."""
        if self._root is not self.root:
            self._root = self.root
            self.begin_batch(seed)

    def restart(self) -> None:
        self._environment, self._path = self._copier.copy(self.root), []

    def load(self, states: State, start: int, end: int) -> None:
        self._environment, self._path = self._copier.load(states[start:end]), []

    def save(self, start: int) -> int:
        """Write the state to `saved`, and return where it ends."""
        state = self._copier.dump(self._environment)
        end = start + len(state)
        if end > len(self.saved):
            self.saved = np.resize(self.saved, 2 * end)
        self.saved[start:end] = state
        return end

    def step(self, action: int, outcome: int) -> tuple[float, bool]:
        """The reward, scaled to [0, 1], and whether the episode is over."""
        environment = self._environment
        self._path.append(int(action))
        chosen = environment.actions[action]
        if not self.outcomes:
            answer = environment.step(chosen)
        else:
            if outcome == SAMPLED:
                weights = self.weights[: self.list_outcomes(action)].tolist()
                [outcome] = self._copier.dice.choices(range(len(weights)), weights)
            answer = environment.step(chosen, int(outcome))
        try:
            reward, done = answer
        except (TypeError, ValueError):
            raise ProblemError(f"step must return (reward, done), not {answer!r}") from None
        return self._scale.inward(reward), bool(done)

    def list_outcomes(self, action: int) -> int:
        """Write their probabilities to `weights`, and return how many there are."""
        weights = self._environment.probabilities(self._environment.actions[action])
        if len(weights) > self.outcomes:
            raise ProblemError("there are more outcomes than at the start; pad those with zeros")
        self.weights[: len(weights)] = shares(weights, len(weights), "probabilities")
        return len(weights)

    def list_priors(self) -> None:
        count, priors = self.action_count, getattr(self._environment, "priors", None)
        self.weights[:count] = shares(priors(), count, "priors") if priors else 1 / count

    def rollout_action(self) -> int:
        environment, dice = self._environment, self._copier.dice
        if hasattr(environment, "rollout_action"):
            return list(environment.actions).index(environment.rollout_action(dice))
        return int(dice.random() * self.action_count)

    def guess_later(self, job: int, weight: float) -> None:
        """Note a state at the horizon, whose value `add_guesses` will add to a job's total."""
        if hasattr(self._environment, "leaf_values"):
            self._guesses.append((job, weight, self._copier.keep(self._environment)))

    def add_guesses(self, totals: State, gamma: float) -> None:
        guesses, self._guesses = self._guesses, []
        values = self._environment.leaf_values([state for *_, state in guesses]) if guesses else []
        for (job, weight, _), value in zip(guesses, values, strict=True):
            mean_reward = self._scale.widened.inward(value * (1 - gamma))
            totals[job] += weight * (mean_reward - self.zero) / (1 - gamma)
