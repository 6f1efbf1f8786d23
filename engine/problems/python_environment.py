"""An environment in plain Python, behind the methods that planners' jobs call.

`compiled_environment.Model` has the same methods, so each job is written once for both.
"""

import contextlib
import operator
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.planning.model import SAMPLED
from optimistree.engine.problems.actions import Names, are_plain, names_of, place_of, same_lists
from optimistree.engine.problems.contract import Scale, count_actions, normalised, require
from optimistree.engine.problems.copies import Copier, Sharing, Simulator, State, take_snapshot
from optimistree.engine.problems.loops import as_python
from optimistree.engine.problems.luck import DrawWatch

# Steps run under watch, which is slow, if their code names a source of luck. Else only those of a
# worker's first jobs do, up to this many calls, and then those of one job in this many.
FIRST_WATCHED, JOBS_A_WATCH = 32, 128


@dataclass(frozen=True)
class PythonRecipe:
    """What a worker needs to run an environment from any of its states."""

    sharing: Sharing
    action_count: int
    outcomes: int  # of each action, if the environment lists them; else 0
    scale: Scale
    horizon: int | None
    has_priors: bool
    names: Names | None  # of the actions, in the root's order; None if every copy keeps that order

    def runner(self) -> "Model":
        return Model(self)


def examine(environment: Any) -> tuple[PythonRecipe, State, list[Any]]:
    """The recipe, the present state and the actions."""
    plain = not isinstance(environment, Simulator) and are_plain(_actions_of(environment))
    sharing, state, originals = take_snapshot(environment, _actions_of, numbered=not plain)
    copier = Copier(sharing := replace(sharing, clones=not sharing.numbered))
    copy = copier.load(state)
    with blaming(list):
        actions = _actions_of(copy)
        count, outcomes = count_actions(actions), 0
        if hasattr(copy, "probabilities"):
            outcomes = max(len(copy.probabilities(action)) for action in actions)
        held = getattr(copy, "__dict__", {}).get("actions")
        ordered = isinstance(held, Sequence | np.ndarray) and not are_plain(actions)
        names = None if ordered else names_of(actions, copier.numbers)
    scale = Scale.of("reward_range", getattr(copy, "reward_range", (0, 1)), with_zero=True)
    extras = getattr(copy, "horizon", None), hasattr(copy, "priors"), names
    actions = copier.restore(actions, originals)
    return PythonRecipe(sharing, count, outcomes, scale, *extras), state, actions


def _actions_of(environment: Any) -> list[Any]:
    require(environment, "an environment", "actions", "step")
    if callable(environment.actions):
        raise ProblemError("`actions` must be a list, the same in every state, not a method")
    return list(environment.actions)


class _Actions:
    """Finds the root's actions among those of each copy, which may list them in another order."""

    def __init__(self, names: Names | None, count: int, copier: Copier) -> None:
        self._names, self._count, self._copier = names, count, copier
        self._listed: list[Any] | None = None
        self.places: Sequence[int] = range(count)  # in the copy's order, of each of the root's

    def arrange(self, given: Any) -> Sequence[Any]:
        """A copy's actions, in the root's order."""
        if self._names is None and len(given) == self._count:
            return given  # type: ignore[no-any-return]
        if not same_lists(listed := list(given), self._listed):
            self.places, self._listed = self._match(listed), listed
        return listed if isinstance(self.places, range) else [listed[i] for i in self.places]

    def _match(self, listed: list[Any]) -> Sequence[int]:
        names = names_of(listed, self._copier.numbers)
        if names == self._names:
            return range(self._count)
        places = {name: place for place, name in enumerate(names)}
        if not len(names) == len(places) == self._count or places.keys() != set(self._names or ()):
            raise ProblemError(
                f"`actions` must be the same in every state, and became {reprlib.repr(listed)}; "
                "if the legal actions vary, write a game with one player"
            )
        return [places[name] for name in self._names or ()]


class Model:
    def __init__(self, recipe: PythonRecipe) -> None:
        self.action_count, self.outcomes = recipe.action_count, recipe.outcomes
        self.zero, self._scale = recipe.scale.zero, recipe.scale
        self.weights = np.zeros(max(self.action_count, self.outcomes))
        self.saved: State = np.zeros(256)
        self.root: State = np.zeros(0)
        self._copier = Copier(recipe.sharing)
        self._actions = _Actions(recipe.names, recipe.action_count, self._copier)
        self._given: Any = None  # the `actions` of a copy, and the same in the root's order
        self._arranged: Sequence[Any] = ()
        self._watch: DrawWatch | None = None
        self._closely, self._jobs = False, 0
        self._call: Callable[..., Any] = operator.call  # or the watch's
        self._root: State | None = None
        self._path: list[Any] = []
        self._guesses: list[tuple[int, float, Any]] = []

    def run(self, loop: Callable[..., Any], root: State, _saves: int, *arguments: Any) -> Any:
        """Call `loop(model, *arguments)`, a kernel, as plain Python."""
        with blaming(lambda: self._path):
            if root is not self.root:
                self._copier.adopt(root, _actions_of)
            self.root = root
            return as_python(loop)(self, *arguments)

    def watch_for_draws(self, closely: bool) -> None:
        self._watch, self._closely = self._watch or self._copier.watch(), closely
        self._watch.moved()

    def has_drawn(self) -> bool:
        """Whether the environment may have drawn a random number since `watch_for_draws`."""
        watch = self._watch
        assert watch
        watch.drawn |= watch.moved() or watch.stamped or self._copier.has_unwatched_luck
        return watch.drawn

    def begin_batch(self, seed: int) -> None:
        self._copier.seed(int(seed))
        if self._watch:
            self._watch.moved()  # seeding is no draw

    def end_job(self, seed: int) -> None:
        pass

    def begin_job(self, seed: int) -> None:
        """Seeding is slow in Python, so one stream serves all the jobs from one root."""
        if self._root is not self.root:
            self._root = self.root
            self.begin_batch(seed)
        if watch := self._watch:
            due = self._jobs * self.action_count < FIRST_WATCHED or not self._jobs % JOBS_A_WATCH
            watched = (due or watch.suspect or self._closely) and not watch.drawn
            self._call, self._jobs = watch.call if watched else operator.call, self._jobs + 1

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
        environment, call = self._environment, self._call
        self._path.append(action := int(action))
        same = environment.actions is self._given
        chosen = (self._arranged if same else self._arrange())[action]
        if not self.outcomes:
            answer = call(environment.step, chosen)
        else:
            if outcome == SAMPLED:
                weights = self.weights[: self.list_outcomes(action)].tolist()
                [outcome] = self._copier.dice.choices(range(len(weights)), weights)
            answer = call(environment.step, chosen, int(outcome))
        try:
            reward, done = answer
        except (TypeError, ValueError):
            raise ProblemError(f"step must return (reward, done), not {answer!r}") from None
        return self._scale.inward(reward), bool(done)

    def list_outcomes(self, action: int) -> int:
        """Write their probabilities to `weights`, and return how many there are."""
        weights = self._call(self._environment.probabilities, self._arrange()[action])
        if len(weights) > self.outcomes:
            raise ProblemError("there are more outcomes than at the start; pad those with zeros")
        self.weights[: len(weights)] = normalised(weights, len(weights), "probabilities")
        return len(weights)

    def list_priors(self) -> None:
        count, priors = self.action_count, getattr(self._environment, "priors", None)
        self.weights[:count] = 1 / count
        if priors:
            self._arrange()
            self.weights[:count] = np.take(
                normalised(priors(), count, "priors"), self._actions.places
            )

    def rollout_action(self) -> int:
        environment, dice = self._environment, self._copier.dice
        if hasattr(environment, "rollout_action"):
            return self._number_of(environment.rollout_action(dice))
        return int(dice.random() * self.action_count)

    def guess_later(self, job: int, weight: float) -> None:
        """Note a state at the horizon, whose value `add_guesses` will add to a job's total."""
        if hasattr(self._environment, "leaf_values"):
            self._guesses.append((job, weight, self._copier.keep(self._environment)))

    def add_guesses(self, totals: State, lasts: State, gamma: float) -> None:
        guesses, self._guesses = self._guesses, []
        values = self._environment.leaf_values([state for *_, state in guesses]) if guesses else []
        for (job, weight, _), value in zip(guesses, values, strict=True):
            mean_reward = self._scale.widened.inward(value * (1 - gamma))
            totals[job] += weight * (mean_reward - self.zero) / (1 - gamma)
            lasts[job] = totals[job]

    def _arrange(self) -> Sequence[Any]:
        if (given := self._environment.actions) is not self._given:
            self._given, self._arranged = given, self._actions.arrange(given)
        return self._arranged

    def _number_of(self, action: Any) -> int:
        actions = list(self._arrange())
        with contextlib.suppress(ValueError):
            return actions.index(action)
        if (place := place_of(action, actions, self._copier.numbers())) is None:
            raise ProblemError(f"rollout_action returned {action!r}, which is not in `actions`")
        return place
