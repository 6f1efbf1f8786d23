"""Whether to pass, given a network's search.

Left to itself, a network would pass while borders are open, or play on until all is captured.
"""

from typing import NamedTuple

from optimistree.engine.puct.search import Choice
from optimistree.games.go.network.evaluator import LEAD, WIN
from optimistree.games.go.player.scoring import Verdict
from optimistree.games.go.rules.board import PASS
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side

HARMLESS_POINTS, HARMLESS_WIN = 0.7, 0.05  # what a move may lose, within the network's noise
SAME_POINTS, SAME_WIN = 0.3, 0.015  # and what is no loss at all


class Outlook(NamedTuple):
    """One of the root's choices, as the side to move sees it."""

    choice: Choice
    win_rate: float
    lead: float

    @property
    def passes(self) -> bool:
        return bool(self.choice.action == PASS)


def ranked(choices: list[Choice], side: Side) -> list[Outlook]:
    """A pass that ends the game has one value however often it is visited.

    That makes its lower bound the best, so it gives way to a move that does better on average.
    """
    sign, found = 1 if side == "b" else -1, []
    for choice in choices:
        win, lead = sign * float(choice.means[WIN]), sign * float(choice.means[LEAD])
        found.append(Outlook(choice, min(max((1 + win) / 2, 0.0), 1.0), lead))
    if found[1:] and found[0].passes and found[1].choice.visits > 1:
        passing, move = found[:2]
        safe = move.win_rate > passing.win_rate - SAME_WIN
        gains = safe and move.lead > passing.lead + HARMLESS_POINTS
        if gains or move.choice.value > passing.choice.value:
            found[:2] = move, passing
    return found


def pick(
    outlooks: list[Outlook], game: Game, side: Side, verdict: Verdict, finished: bool
) -> Outlook:
    """If passing is allowed. `finished` says that the verdict leaves nothing to play."""
    best, passing = outlooks[0], [each for each in outlooks if each.passes]
    if best.passes:
        open_points = set(game.points[verdict.unsettled].tolist())
        return _first_harmless([x for x in outlooks if x.choice.action in open_points], best)
    # Under territory rules a needless move costs a point, so one that costs nothing protects.
    theirs = verdict.owners[game.points == best.choice.action] == (-1 if side == "b" else 1)
    free = all(best.lead > each.lead - SAME_POINTS for each in passing)
    protects = game.rules.territory and free and not theirs
    return _first_harmless(passing, best) if finished and not protects else best


def _first_harmless(wanted: list[Outlook], best: Outlook) -> Outlook:
    for each in wanted:
        tried = each.choice.visits or not best.choice.visits
        near = each.lead > best.lead - HARMLESS_POINTS
        if tried and near and each.win_rate > best.win_rate - HARMLESS_WIN:
            return each
    return best
