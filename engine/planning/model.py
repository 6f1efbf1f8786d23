"""What a planner's job may ask of an environment. `problems` has a compiled and a Python one."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SAMPLED = -1  # in place of an outcome: let the model draw one


class Model(Protocol):
    """One thread's copy of an environment. Actions are numbers, and rewards lie in [0, 1]."""

    action_count: int
    outcomes: int  # of each action, if the environment lists them; else 0
    zero: float  # the scaled reward of each step after an episode's end
    weights: Floats  # what `list_outcomes` or `list_priors` last wrote
    saved: Floats  # the states that `save` wrote, end to end

    def begin_batch(self, seed: Any) -> None: ...

    def begin_job(self, seed: Any) -> None: ...

    def end_job(self, seed: Any) -> None: ...

    def restart(self) -> None:
        """Go back to the root's state."""

    def load(self, states: Floats, start: int, end: int) -> None: ...

    def save(self, start: int) -> int:
        """Write the state to `saved`, and return where it ends."""

    def step(self, action: int, outcome: int) -> tuple[float, bool]:
        """The reward, and whether the episode is over."""

    def list_outcomes(self, action: int) -> int:
        """Write their probabilities to `weights`, and return how many there are."""

    def list_priors(self) -> None: ...

    def rollout_action(self) -> int: ...

    def guess_later(self, job: int, weight: float) -> None:
        """Note a state at the horizon, whose value `add_guesses` will add to a job's total."""

    def add_guesses(self, totals: Floats, lasts: Floats, gamma: float) -> None: ...


class Runner(Protocol):
    """Runs a job's kernel on its model: compiled for a compiled model, or else as plain Python."""

    saved: Floats

    def run(self, loop: Callable[..., Any], root: Floats, saves: int, /, *arguments: Any) -> Any:
        """Call `loop(model, *arguments)`, with room for it to save this many states."""

    def watch_for_draws(self, closely: bool) -> None:
        """`closely` is at any cost in speed."""

    def has_drawn(self) -> bool:
        """Whether the environment may have drawn a random number since `watch_for_draws`."""


class Recipe(Protocol):
    """An environment as it travels to workers."""

    @property
    def action_count(self) -> int: ...

    def runner(self) -> Runner: ...
