"""The figures of a search by rollouts."""

from dataclasses import dataclass, replace

import numpy as np

from optimistree.engine import UCT, Choice
from optimistree.games.go.player.analysis import LONGEST_LINE, Analysis, CandidateMove
from optimistree.games.go.player.search import Root
from optimistree.games.go.player.sums import Averages, averages
from optimistree.games.go.player.values import wilson_interval, win_rate
from optimistree.games.go.rules.board import PASS

FEWEST_IN_ALL = 200  # rollouts, for any figure at all
FEWEST_FOR_A_MOVE = 20  # and for a move to have figures of its own


@dataclass(frozen=True)
class Figures:
    tree: UCT
    root: Root
    shifted: bool  # whether the tree's values are under dynamic komi
    result: float | None  # the lead, if the game is over

    def win_rate(self, choice: Choice) -> float:
        """For the side to move, under the game's own komi. A move with no visits has a half."""
        if not choice.visits:
            return 0.5
        if not self.shifted:
            return win_rate(choice.value)
        black = float(averages(self.tree.sums).wins[choice.action])
        return black if self.root.side == "b" else 1 - black

    def analysis(self, most: int, least: int) -> Analysis | None:
        """Moves with too few rollouts are listed only to make `least`, with the figures of all.

        The rollouts of a kept subtree do not count, for they left no record of their points.
        """
        tree, root = self.tree, self.root
        found, candidates = averages(tree.sums, FEWEST_FOR_A_MOVE), list[CandidateMove]()
        if found.rollouts.sum() < FEWEST_IN_ALL:
            return None
        for choice in tree.choices(max(most, least)):
            if len(candidates) < least or found.rollouts[choice.action] >= FEWEST_FOR_A_MOVE:
                candidates.append(self._candidate(choice, found))
        if (passing := self._final_pass(found)) is not None:
            candidates = [passing, *(each for each in candidates if each.move)][: len(candidates)]
        return Analysis(root.side, candidates, found.ownership[root.game.points], tree.finished)

    def _candidate(self, choice: Choice, found: Averages) -> CandidateMove:
        game, action, black = self.root.game, choice.action, self.root.side == "b"
        if found.rollouts[action] >= FEWEST_FOR_A_MOVE:
            rate = self.win_rate(choice)
        else:
            rate = float(found.wins[action] if black else 1 - found.wins[action])
        line = [action, *self.tree.line_after(action, LONGEST_LINE - 1)]
        return CandidateMove(
            move=game.move_at(action),
            visits=choice.visits,
            win_rate=rate,
            least_win_rate=wilson_interval(rate * choice.visits, choice.visits or 1)[0],
            prior=choice.prior,
            lead=float(found.lead[action]) * (1 if black else -1),
            spread=float(found.spread[action]),
            line=list(map(game.move_at, line)),
        )

    def _final_pass(self, found: Averages) -> CandidateMove | None:
        """A pass in a game that is over, with the count's figures, which rollouts only blur."""
        if (lead := self.result) is None:
            return None
        rate = float(1 + np.sign(lead)) / 2
        passing = next((choice for choice in self.tree.choices() if choice.action == PASS), None)
        if passing is None:
            return None
        candidate = self._candidate(passing, found)
        return replace(
            candidate, win_rate=rate, least_win_rate=rate, lead=lead, spread=0.0, line=[None]
        )
