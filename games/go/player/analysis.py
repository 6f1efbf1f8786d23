"""What a search has found so far, in the terms of Go."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optimistree.app.common.intervals import wilson_interval
from optimistree.engine import Choice
from optimistree.games.go.player.search import GoSearch
from optimistree.games.go.player.sums import Averages, averages
from optimistree.games.go.rules.board import PASS
from optimistree.games.go.rules.notation import Move, Side

LONGEST_LINE = 15
FEWEST_IN_ALL = 200  # rollouts, for any figure at all
FEWEST_FOR_A_MOVE = 20  # and for a move to have figures of its own
REFUTED = 0.75  # a search whose win rate is this far from the count's has found something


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


def has_figures(search: GoSearch) -> bool:
    """The rollouts of a kept subtree do not count, for they left no record of their points."""
    return bool(averages(search.tree.sums).rollouts.sum() >= FEWEST_IN_ALL)


def analyse(search: GoSearch, most: int, least: int = 1) -> Analysis:
    """Of a search that `has_figures`.

    Moves with too few rollouts are listed only to make `least`, with the figures of all rollouts.
    """
    tree, root = search.tree, search.root
    found, options = averages(tree.sums, FEWEST_FOR_A_MOVE), list[Option]()
    for choice in tree.choices(max(most, least)):
        if len(options) < least or found.rollouts[choice.action] >= FEWEST_FOR_A_MOVE:
            options.append(_option(search, choice, found))
    if (passing := _final_pass(search, found, options[0])) is not None:
        options = [passing, *(option for option in options if option.move)][: len(options)]
    return Analysis(root.side, options, found.ownership[root.game.points], tree.finished)


def _option(search: GoSearch, choice: Choice, found: Averages) -> Option:
    game, action, black = search.root.game, choice.action, search.root.side == "b"
    if found.rollouts[action] >= FEWEST_FOR_A_MOVE:
        [rate] = search.win_rates([choice])
    else:
        rate = float(found.wins[action] if black else 1 - found.wins[action])
    return Option(
        move=game.move_at(action),
        visits=choice.visits,
        win_rate=rate,
        least_win_rate=wilson_interval(rate * choice.visits, choice.visits or 1)[0],
        prior=choice.prior,
        lead=float(found.lead[action]) * (1 if black else -1),
        spread=float(found.spread[action]),
        line=list(map(game.move_at, [action, *search.tree.line_after(action, LONGEST_LINE - 1)])),
    )


def _final_pass(search: GoSearch, found: Averages, best: Option) -> Option | None:
    """A pass that ends the game, with the count's figures, which rollouts could only blur."""
    if search.root.ending is None or (lead := search.root.ending.result) is None:
        return None
    rate = float(1 + np.sign(lead)) / 2
    passing = next((choice for choice in search.tree.choices() if choice.action == PASS), None)
    if passing is None or (abs(best.win_rate - rate) > REFUTED and not search.root.game.over):
        return None
    option = _option(search, passing, found)
    return replace(option, win_rate=rate, least_win_rate=rate, lead=lead, spread=0.0, line=[None])
