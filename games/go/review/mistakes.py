"""What each move of a game lost, by the evaluations before and after it."""

import math
from dataclasses import asdict, dataclass
from typing import TypeAlias

from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side, format_move

POINT_VALUE = 0.005  # in win rate, for ranking: in a decided game only points tell moves apart
SLIGHT = 0.03  # a smaller loss is within the noise of any search,
STANDARD_ERRORS = 2  # and one of fewer than these, within that of a short one
# A network's standard error in points, for each line of the board. Of the losses that b10c128 found
# in professional games, b28c512nbt confirmed few that were within two such errors.
LEAD_ERROR = 0.075
DECISIVE = 0.4  # in win rate; so large a loss is a mistake, by however few points
DOUBT = 0.6  # of the noise in points, is what a move must lose to get a second look


@dataclass(frozen=True)
class Evaluation:
    win_rate: float  # Black's
    lead: float  # Black's, in points
    line: list[str]  # best play from here
    standard_error: float = 0.0  # of the win rate with the lead at POINT_VALUE
    rough: bool = False  # from a first, short search, which is not enough to name a mistake
    lead_error: float = 0.0  # the standard error of the lead, if it is known

    @classmethod
    def of(cls, analysis: Analysis) -> "Evaluation":
        best = analysis.best
        if error := analysis.standard_error:
            lead_error = LEAD_ERROR * len(analysis.ownership)
        else:
            visits = max(best.visits, 1)
            lead_error = best.spread / math.sqrt(visits)
            error = (
                math.sqrt(best.win_rate * (1 - best.win_rate) / visits) + POINT_VALUE * lead_error
            )
        return cls(
            round(analysis.black_win_rate, 4),
            round(analysis.black_lead, 2),
            list(map(format_move, best.line)),
            round(error, 4),
            lead_error=round(lead_error, 2),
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


@dataclass(frozen=True)
class Retry(Mistake):
    """Another move in place of a mistake, and whether a review would name it too."""

    is_mistake: bool


def worst_mistakes(
    game: Game, evaluations: Evaluations, colour: Side | None, most: int
) -> list[Mistake]:
    """Those that a second search has confirmed, worst first."""
    sure = {number: each for number, each in evaluations.items() if not each.rough}
    return suspects(game, sure, colour)[:most]


def suspects(game: Game, evaluations: Evaluations, colour: Side | None) -> list[Mistake]:
    """The moves that lose more than the noise of their figures, worst first."""
    found = []
    for number, (side, _) in enumerate(game.moves, 1):
        before, after = evaluations.get(number - 1), evaluations.get(number)
        if not before or not after or colour not in (None, side) or number in game.edits:
            continue
        if _exceeds_noise(loss := _loss(game, number, evaluations), before, after):
            found.append(loss)
    return sorted(found, key=lambda mistake: -mistake.size)


def retry_of(game: Game, evaluations: Evaluations) -> Retry:
    """The game's last move, by the evaluations of the last two positions."""
    loss = _loss(game, len(game.moves), evaluations)
    return Retry(**asdict(loss), is_mistake=loss in suspects(game, evaluations, None))


def _exceeds_noise(loss: Mistake, before: Evaluation, after: Evaluation) -> bool:
    noise = STANDARD_ERRORS * math.hypot(before.standard_error, after.standard_error)
    points = STANDARD_ERRORS * math.hypot(before.lead_error, after.lead_error)
    points *= DOUBT if before.rough or after.rough else 1
    is_large = not points or loss.points_lost >= points or loss.win_rate_lost >= DECISIVE
    return is_large and loss.size >= max(SLIGHT, noise) and loss.win_rate_lost >= 0


def _loss(game: Game, number: int, evaluations: Evaluations) -> Mistake:
    """A move that the search itself would play loses nothing, whatever follows."""
    (side, move), before = game.moves[number - 1], evaluations[number - 1]
    sign, played = 1 if side == "b" else -1, format_move(move)
    after = before if played == before.line[0] else evaluations[number]
    win_rate, points = sign * (before.win_rate - after.win_rate), sign * (before.lead - after.lead)
    return Mistake(number, side, played, round(win_rate, 4), round(points, 2), before.line)
