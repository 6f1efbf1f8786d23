"""When a Go search sets its extra komi. `values.py` says to what, and why."""

import dataclasses
import math

from optimistree.engine import UCT, Budget
from optimistree.games.go.player.values import extra_komi

# It is set after this many rollouts; again and again, for the first misjudge fights.
MARKS = (64, 320, 1344)


class DynamicKomi:
    """Cuts a search into stages, through each of which `extra` stays the same.

    Alone, a search stops exactly at each mark, so that it repeats. Workers drop their batches at a
    stop, so they go on past a mark that changes nothing.
    """

    def __init__(self, tree: UCT, size: int) -> None:
        self.extra = 0.0
        self._tree, self._size = tree, size
        self._marks: list[int] = []  # as values of `tree.finished`
        self._marked = tree.sums.copy()  # at the last mark
        self._komi, self._staged = 0.0, 0.0  # the game's, and `extra` when this stage began

    def begin(self, komi: float, start: int, rollouts: int | None) -> None:
        """For a search of so many rollouts, which began when `start` were finished."""
        self._marks = [start + mark for mark in MARKS if mark < (rollouts or math.inf)]
        self._komi, self._marked = komi, self._tree.sums.copy()

    def switch_off(self) -> None:
        self.extra, self._marks = 0.0, []

    def stage(self, budget: Budget, alone: bool) -> Budget:
        """The part of the budget that the next stage may spend."""
        self._staged = self.extra
        if not self._marks:
            return budget
        if alone:
            return dataclasses.replace(budget, rollouts=self._marks[0] - self._tree.finished)
        watch = budget.watch or (lambda: False)
        return dataclasses.replace(
            budget, watch=lambda: watch() or (self._pass_mark() and self.extra != self._staged)
        )

    def ended_the_stage(self, alone: bool) -> bool:
        """If not, the search's own budget did."""
        return self._pass_mark() if alone else self.extra != self._staged

    def _pass_mark(self) -> bool:
        """If one has been reached, set the extra komi by the rollouts since the last."""
        tree = self._tree
        if not self._marks or tree.finished < self._marks[0]:
            return False
        self._marks = [mark for mark in self._marks if mark > tree.finished]
        self.extra = extra_komi(tree.sums - self._marked, self._komi, self._size)
        self._marked = tree.sums.copy()
        return True
