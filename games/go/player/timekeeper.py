"""When to stop thinking on a clock."""

from collections.abc import Callable

from optimistree.engine import UCT
from optimistree.engine.puct.search import PUCT
from optimistree.games.go.player.clock import Allowance

CLOSE_VISITS = 0.6  # a second move with this share of the first's visits is still a rival


class Timekeeper:
    """Stops early if the move cannot change and time can be kept; late if it is unsettled."""

    def __init__(
        self, search: UCT | PUCT, allowance: Allowance, began: float, now: Callable[[], float]
    ) -> None:
        self._now = now
        self._search, self._allowance, self._began = search, allowance, began
        self._searching_since, self._before = self._now(), search.finished

    def is_done(self) -> bool:
        now, choices = self._now(), self._search.choices(2)
        left = self._began + self._allowance.usual - now
        if len(choices) < 2:
            return bool(choices) and (self._allowance.saves or left <= 0)
        first, second = choices[0], choices[1]
        if left <= 0:
            return not (second.visits > CLOSE_VISITS * first.visits or second.value > first.value)
        made, spent = self._search.finished - self._before, now - self._searching_since
        # Until a fair part has passed, the rate is no guide, and a kept subtree is not yet checked.
        measured = spent > left / 3
        return (
            self._allowance.saves
            and measured
            and first.visits - second.visits > made / spent * left
        )
