"""What a search has found so far, in the terms of Go."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Choice
from optimistree.games.go.player.search import GoSearch
from optimistree.games.go.player.sums import Averages, averages
from optimistree.games.go.player.values import wilson_interval
from optimistree.games.go.rules.board import PASS
from optimistree.games.go.rules.notation import Move, Side

LONGEST_LINE = 15
FEWEST_IN_ALL = 200  # rollouts, for any figure at all
FEWEST_FOR_A_MOVE = 20  # and for a move to have figures of its own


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
    """What a search of `visits` rollouts found, with `side` to move.

    `candidates` has at least one move, and the best comes first. `ownership[row, column]` runs from
    1, if Black will own that point, to -1 for White.
    """

    side: Side
    candidates: list[CandidateMove]
    ownership: NDArray[np.float64]
    visits: int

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


def has_figures(search: GoSearch) -> bool:
    """The rollouts of a kept subtree do not count, for they left no record of their points."""
    return bool(averages(search.tree.sums).rollouts.sum() >= FEWEST_IN_ALL)


def analyse(search: GoSearch, most: int, least: int = 1) -> Analysis:
    """Of a search that `has_figures`.

    Moves with too few rollouts are listed only to make `least`, with the figures of all rollouts.
    """
    tree, root = search.tree, search.root
    found, candidates = averages(tree.sums, FEWEST_FOR_A_MOVE), list[CandidateMove]()
    for choice in tree.choices(max(most, least)):
        if len(candidates) < least or found.rollouts[choice.action] >= FEWEST_FOR_A_MOVE:
            candidates.append(_candidate(search, choice, found))
    if (passing := _final_pass(search, found)) is not None:
        candidates = [passing, *(each for each in candidates if each.move)][: len(candidates)]
    return Analysis(root.side, candidates, found.ownership[root.game.points], tree.finished)


def _candidate(search: GoSearch, choice: Choice, found: Averages) -> CandidateMove:
    game, action, black = search.root.game, choice.action, search.root.side == "b"
    if found.rollouts[action] >= FEWEST_FOR_A_MOVE:
        [rate] = search.win_rates([choice])
    else:
        rate = float(found.wins[action] if black else 1 - found.wins[action])
    return CandidateMove(
        move=game.move_at(action),
        visits=choice.visits,
        win_rate=rate,
        least_win_rate=wilson_interval(rate * choice.visits, choice.visits or 1)[0],
        prior=choice.prior,
        lead=float(found.lead[action]) * (1 if black else -1),
        spread=float(found.spread[action]),
        line=list(map(game.move_at, [action, *search.tree.line_after(action, LONGEST_LINE - 1)])),
    )


def _final_pass(search: GoSearch, found: Averages) -> CandidateMove | None:
    """A pass in a game that is over, with the count's figures, which rollouts could only blur."""
    if search.root.ending is None or (lead := search.root.ending.result) is None:
        return None
    rate = float(1 + np.sign(lead)) / 2
    passing = next((choice for choice in search.tree.choices() if choice.action == PASS), None)
    if passing is None:
        return None
    candidate = _candidate(search, passing, found)
    return replace(
        candidate, win_rate=rate, least_win_rate=rate, lead=lead, spread=0.0, line=[None]
    )
