"""What a game or an environment must offer, and the checks of what it returns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from optimistree.engine.errors import ProblemError
from optimistree.engine.uct.jobs import MAX_ACTIONS

CHANCE = -1  # what `Game.player` returns when nobody chooses
LONGEST_GAME = 100_000  # moves in one rollout


class Game(Protocol):
    """A position. The search plays on copies. docs/your-own-problem.md lists the optional parts."""

    def actions(self) -> Sequence[Any]: ...

    def play(self, action: Any, /) -> None: ...

    def player(self) -> int:
        """0, 1 or CHANCE."""

    def outcome(self) -> float | None:
        """Player 0's payoff, from -1 to 1 unless `outcome_range` says otherwise; None till then."""


class Environment(Protocol):
    """A state. The planner steps copies. docs/your-own-problem.md lists the optional parts."""

    @property
    def actions(self) -> Sequence[Any]: ...

    @property
    def step(self) -> Callable[..., tuple[float, bool]]:
        """`step(action)` returns the reward, and whether the episode is over.

        Rewards lie between 0 and 1, unless `reward_range` says otherwise.
        """


def require(model: object, kind: str, *names: str) -> None:
    if isinstance(model, type):
        raise ProblemError(f"pass an instance, {model.__name__}(), and not the class")
    if missing := [name for name in names if not hasattr(model, name)]:
        family = type(model).__module__.split(".")[0]
        adapter = {"gymnasium": "from_gymnasium", "pyspiel": "from_openspiel"}.get(family)
        advice = f"; wrap it in optimistree.games.{adapter}" if adapter else ""
        raise ProblemError(f"{type(model).__name__} is not {kind}: it lacks {missing}{advice}")


def require_a_choice(over: bool, player: int) -> None:
    if over or player == CHANCE:
        why = "the game is over" if over else "chance moves next"
        raise ValueError(f"there is no move to choose: {why}")


def count_actions(actions: Sequence[Any]) -> int:
    if not len(actions):
        raise ProblemError("there is no legal action, though the end has not come")
    if len(actions) > MAX_ACTIONS:
        raise ProblemError(f"there are {len(actions)} actions, and the limit is {MAX_ACTIONS}")
    return len(actions)


def normalised(weights: Sequence[float], count: int, name: str) -> list[float]:
    """Weights scaled to sum to 1."""
    total = math.fsum(weights)
    if len(weights) != count or not (min(weights) >= 0 and 0 < total < math.inf):
        raise ProblemError(f"{name} must be {count} numbers, not negative or all 0: {weights}")
    return [weight / total for weight in weights]


@dataclass(frozen=True)
class Scale:
    """Maps a user's range to [0, 1], and back."""

    name: str
    low: float
    high: float
    origin: float
    span: float

    @classmethod
    def of(cls, name: str, declared: Sequence[float] | None, *, with_zero: bool = False) -> "Scale":
        """`with_zero` makes room for a reward of 0, which each step is worth after the end."""
        if declared is None:
            raise ProblemError(f"{name} may be None only in a game with `evaluate`")
        low, high = map(float, declared)
        origin, top = (min(low, 0), max(high, 0)) if with_zero else (low, high)
        if not (-math.inf < low <= high < math.inf and origin < top):
            raise ProblemError(f"{name} must be two finite numbers, the lower first: {declared}")
        return cls(name, low, high, origin, top - origin)

    @property
    def zero(self) -> float:
        return -self.origin / self.span

    @property
    def widened(self) -> "Scale":
        """The same scale, accepting all that it can express."""
        return replace(self, low=self.origin, high=self.origin + self.span)

    @property
    def slack(self) -> float:
        """Rounding, in single precision too, may take a value this far out of its range."""
        return 1e-6 * self.span

    def checked(self, value: float) -> float:
        if not self.low <= value <= self.high:
            if not self.low - self.slack <= value <= self.high + self.slack:
                raise ProblemError(f"{value} is outside {self.name}, ({self.low}, {self.high})")
            value = min(max(value, self.low), self.high)
        return float(value)

    def inward(self, value: float) -> float:
        inside = value if self.low <= value <= self.high else self.checked(value)
        return (float(inside) - self.origin) / self.span

    def outward(self, value: float, steps: float = 1) -> float:
        """`steps` is how many rewards the value sums, each counted by its discount."""
        return value * self.span + steps * self.origin
