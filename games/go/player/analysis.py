"""What a search has found so far, in the terms of Go."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.games.go.rules.notation import Move, Side

LONGEST_LINE = 15


@dataclass(frozen=True)
class CandidateMove:
    """One move, as the side that would make it sees it.

    It has its `visits`, its `prior`, its `win_rate` and the lower end of that rate's 95% interval,
    `least_win_rate`. Its `lead` is in points after komi, with a standard deviation of `spread`.
    `line` is the best play from this move on.
    """

    move: Move
    visits: int
    win_rate: float
    least_win_rate: float
    prior: float
    lead: float
    spread: float
    line: list[Move]


@dataclass(frozen=True)
class Analysis:
    """What a search of so many `visits` found, with `side` to move.

    `candidates` has at least one move, and the best comes first. `ownership[row, column]` runs from
    1, if Black will own that point, to -1 for White. A network's win rates have a
    `standard_error` that more visits do not remove; that of rollouts is None.
    """

    side: Side
    candidates: list[CandidateMove]
    ownership: NDArray[np.float64]
    visits: int
    standard_error: float | None = None

    @property
    def best(self) -> CandidateMove:
        """The first candidate."""
        return self.candidates[0]

    @property
    def black_win_rate(self) -> float:
        """Black's chance of winning, after the best move."""
        return self.best.win_rate if self.side == "b" else 1 - self.best.win_rate

    @property
    def black_lead(self) -> float:
        """Black's lead in points, after komi and the best move."""
        return self.best.lead if self.side == "b" else -self.best.lead
