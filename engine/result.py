"""What `search` and `plan` return. Values are in the user's own units."""

from dataclasses import dataclass
from typing import Any, Self

from optimistree.engine.tree_view import Node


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
class Solution:
    """The best whole game that a search with one player has seen, in its tree or in a rollout."""

    actions: list[Any]
    value: float  # the payoff that they reach


@dataclass(frozen=True)
class Result:
    """What `search` and `plan` return. It prints as a table of the best candidates."""

    candidates: list[Candidate]  # best first
    line: list[Any]  # the actions that the search expects, from the best one on
    spent: int  # playouts for `search`, model calls for `plan`
    seconds: float  # the time that the search took
    policy: list[float] | None = None  # under PUCT, a target for training: one for each candidate
    solution: Solution | None = None  # if player 0 makes every move

    def __getstate__(self) -> dict[str, Any]:
        """The tree refers to the game, which need not be picklable."""
        return {name: part for name, part in vars(self).items() if name != "_tree"}

    @property
    def tree(self) -> Node | None:
        """The root of a finished `search`'s tree. A pickle or a copy of the result has none."""
        return vars(self).get("_tree")

    def _with_tree(self, root: Node) -> Self:
        vars(self)["_tree"] = root
        return self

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
        lines.append(f"best line: {' '.join(map(str, self.line[:12]))}")
        if best := self.solution:
            lines.append(f"best solution: {len(best.actions):,} actions, worth {best.value:.4g}")
        return "\n".join(lines)
