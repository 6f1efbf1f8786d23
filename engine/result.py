"""What `search` and `plan` return. Values are in the user's own units."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Candidate:
    """One action that could be taken now. A figure that the algorithm does not know is None."""

    action: Any
    visits: int  # the rollouts, episodes or expansions spent on it
    value: float | None  # a payoff for the player to move, or a discounted return
    lower: float | None = None  # a lower bound on the true value
    upper: float | None = None  # an upper bound on it

    @property
    def proven(self) -> bool:
        """Whether the bounds meet, so that the value is exact."""
        return self.lower is not None and self.lower == self.upper


@dataclass(frozen=True)
class Result:
    """What `search` and `plan` return. It prints as a table of the best candidates."""

    candidates: list[Candidate]  # best first
    line: list[Any]  # the actions that the search expects, from the best one on
    spent: int  # playouts for `search`, model calls for `plan`
    seconds: float  # the time that the search took

    @property
    def action(self) -> Any:
        """The best candidate's action."""
        return self.candidates[0].action

    @property
    def value(self) -> float | None:
        """The best candidate's value."""
        return self.candidates[0].value

    def __str__(self) -> str:
        def number(value: float | None) -> str:
            return f"{'-' if value is None else format(value, '.4g'):>11}"

        lines = [f"{'action':<16}{'visits':>11}{'value':>11}{'lower':>11}{'upper':>11}"]
        for each in self.candidates[:10]:
            figures = "".join(map(number, (each.value, each.lower, each.upper)))
            lines.append(f"{each.action!s:<16}{each.visits:>11,}{figures}")
        return "\n".join([*lines, f"best line: {' '.join(map(str, self.line[:12]))}"])
