"""What each move of a game lost, by the evaluations before and after it."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side, format_move

POINT_VALUE = 0.005  # in win rate, for ranking: in a decided game only points tell moves apart
SLIGHT = 0.03  # a smaller loss is within the noise of any search,
STANDARD_ERRORS = 2  # and one of fewer than these, within that of a short one


@dataclass(frozen=True)
class Evaluation:
    win_rate: float  # Black's
    lead: float  # Black's, in points
    line: list[str]  # best play from here
    standard_error: float = 0.0  # of the win rate with the lead at POINT_VALUE

    @classmethod
    def of(cls, analysis: Analysis) -> "Evaluation":
        best = analysis.best
        deviation = math.sqrt(best.win_rate * (1 - best.win_rate)) + POINT_VALUE * best.spread
        error = analysis.standard_error or deviation / math.sqrt(max(best.visits, 1))
        return cls(
            round(analysis.black_win_rate, 4),
            round(analysis.black_lead, 2),
            list(map(format_move, best.line)),
            round(error, 4),
        )


Evaluations: TypeAlias = dict[int, Evaluation]  # by the number of moves played


@dataclass(frozen=True)
class Mistake:
    number: int  # from 1
    side: Side
    move: str
    win_rate_lost: float
    points_lost: float
    better: list[str]

    @property
    def size(self) -> float:
        return self.win_rate_lost + POINT_VALUE * self.points_lost


def worst_mistakes(
    game: Game, evaluations: Evaluations, colour: Side | None, most: int
) -> list[Mistake]:
    """Worst first. A move that the search itself would play is none, whatever follows."""
    found = []
    for number, (side, move) in enumerate(game.moves, 1):
        before, after = evaluations.get(number - 1), evaluations.get(number)
        if not before or not after or colour not in (None, side) or number in game.edits:
            continue
        sign, played = 1 if side == "b" else -1, format_move(move)
        losses = sign * (before.win_rate - after.win_rate), sign * (before.lead - after.lead)
        mistake = Mistake(
            number, side, played, round(losses[0], 4), round(losses[1], 2), before.line
        )
        noise = max(
            SLIGHT, STANDARD_ERRORS * math.hypot(before.standard_error, after.standard_error)
        )
        if played != before.line[0] and mistake.size >= noise and mistake.win_rate_lost >= 0:
            found.append(mistake)
    return sorted(found, key=lambda mistake: -mistake.size)[:most]
