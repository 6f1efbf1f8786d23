"""What a search has found so far, in the terms of Go."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.app.go_search import GoSearch
from optimistree.app.intervals import wilson_interval
from optimistree.games.go.notation import Move, Side
from optimistree.games.go.tally import averages

LONGEST_LINE = 15


@dataclass(frozen=True)
class Option:
    """One move, as the side that would make it sees it."""

    move: Move
    visits: int
    win_rate: float
    least_win_rate: float  # the lower end of its 95% interval
    prior: float
    lead: float  # in points, after komi, over its rollouts
    spread: float  # their standard deviation
    line: list[Move]  # from this move on


@dataclass(frozen=True)
class Analysis:
    side: Side
    options: list[Option]  # best first, and at least one
    ownership: NDArray[np.float64]  # [row, column] from 1 for Black to -1 for White
    visits: int

    @property
    def best(self) -> Option:
        return self.options[0]

    @property
    def black_win_rate(self) -> float:
        return self.best.win_rate if self.side == "b" else 1 - self.best.win_rate

    @property
    def black_lead(self) -> float:
        return self.best.lead if self.side == "b" else -self.best.lead


def analyse(search: GoSearch, most: int, least: int = 1) -> Analysis:
    """Of the moves that have no visits, only enough are listed to make `least`."""
    tree, game, side = search.tree, search.root.game, search.root.side
    found, options = averages(tree.tally), list[Option]()
    choices = tree.choices(max(most, least))
    for choice, rate in zip(choices, search.win_rates(choices), strict=True):
        if not choice.visits and len(options) >= least:
            break
        line = [choice.action, *tree.line_after(choice.action, LONGEST_LINE - 1)]
        option = Option(
            move=game.move_at(choice.action),
            visits=choice.visits,
            win_rate=rate,
            least_win_rate=wilson_interval(rate * choice.visits, choice.visits or 1)[0],
            prior=choice.prior,
            lead=float(found.lead[choice.action]) * (1 if side == "b" else -1),
            spread=float(found.spread[choice.action]),
            line=list(map(game.move_at, line)),
        )
        options.append(option)
    return Analysis(side, options, found.ownership[game.points], tree.finished)
