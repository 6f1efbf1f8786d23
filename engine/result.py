"""What `search` and `plan` return. Values are in the user's own units."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Candidate:
    """One first action. What an algorithm does not know is None."""

    action: Any
    visits: int  # the rollouts, episodes or expansions spent on it
    value: float | None
    lower: float | None = None
    upper: float | None = None

    @property
    def proven(self) -> bool:
        return self.lower is not None and self.lower == self.upper


@dataclass(frozen=True)
class Result:
    candidates: list[Candidate]  # best first
    line: list[Any]  # the actions that the search expects, from the best one on
    spent: int  # playouts for `search`, model calls for `plan`
    seconds: float

    @property
    def action(self) -> Any:
        return self.candidates[0].action

    @property
    def value(self) -> float | None:
        return self.candidates[0].value

    def __str__(self) -> str:
        def number(value: float | None) -> str:
            return f"{'-' if value is None else format(value, '.4g'):>11}"

        lines = [f"{'action':<16}{'visits':>11}{'value':>11}{'lower':>11}{'upper':>11}"]
        for each in self.candidates[:10]:
            figures = "".join(map(number, (each.value, each.lower, each.upper)))
            lines.append(f"{each.action!s:<16}{each.visits:>11,}{figures}")
        return "\n".join([*lines, f"best line: {' '.join(map(str, self.line[:12]))}"])
