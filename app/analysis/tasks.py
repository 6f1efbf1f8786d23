"""The search of one turn of a query, which may pause for others and go on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from optimistree.app.analysis.fields import Json
from optimistree.app.analysis.policy import policy_of
from optimistree.app.analysis.queries import Query
from optimistree.app.analysis.replies import ROLLOUTS_A_VISIT, Reporter
from optimistree.engine import Budget
from optimistree.games.go import Analysis, Player
from optimistree.games.go.player.rollout_analysis import FEWEST_IN_ALL

MOST_MOVES = 362  # to list: all that were tried
REPORT_SHARE = 0.1  # of the time; reports come less often than asked before they take more


@dataclass(eq=False)
class Task:
    query: Query
    turn: int
    order: int  # of arrival
    send: Callable[[Json], None]
    player: Player | None = None  # once it has begun
    terminated: bool = False
    _seconds: float = 0.0  # of its own search, so far
    _rollouts: int = 0
    _extras: Json = field(default_factory=dict)

    @property
    def priority(self) -> int:
        return self.query.priorities[self.turn]

    def __lt__(self, other: "Task") -> bool:
        return (-self.priority, self.order) < (-other.priority, other.order)

    def begin(self, player: Player) -> None:
        query, self.player = self.query, player
        player.game = game = query.game.at(self.turn)
        if not player.options.network:
            player.forget()  # kept rollouts have left no figures
        if query.policy:
            self._extras["policy"] = policy_of(player)
        self._reporter = Reporter(query, game, player)
        self._due = time.perf_counter() + query.first_report
        player.study(game.to_move, Budget(rollouts=1), query.restrictions)

    def search(self, must_pause: Callable[[], bool]) -> bool:
        """Return whether it has reached its limit."""
        player, settings, paused = self._reporter.player, self.query.settings, False

        def watch() -> bool:
            nonlocal paused
            self._report_if_due()
            paused = paused or must_pause() or self.terminated
            return paused

        visits, began = settings.visits, time.perf_counter()
        if not player.options.network:  # a network's budget counts the earlier visits itself
            visits = max(ROLLOUTS_A_VISIT * visits, FEWEST_IN_ALL) - self._rollouts - 1
        seconds = max(settings.seconds - self._seconds, 0)
        self._rollouts += player.study_on(Budget(rollouts=visits, seconds=seconds, watch=watch))
        self._seconds += time.perf_counter() - began
        return not paused

    def conclude(self) -> None:
        """Send the one final reply."""
        if self.player is None:
            self._reply({"isDuringSearch": False, "noResults": True})
        else:
            self._report(self.player.full_analysis(MOST_MOVES), during=False)

    def _report_if_due(self) -> None:
        player, began = self._reporter.player, time.thread_time()
        if time.perf_counter() >= self._due and (analysis := player.analysis(MOST_MOVES)):
            self._report(analysis, during=True)
            wait = max(self.query.report_every, (time.thread_time() - began) / REPORT_SHARE)
            self._due = time.perf_counter() + wait

    def _report(self, analysis: Analysis, during: bool) -> None:
        self._reply({"isDuringSearch": during} | self._reporter.report(analysis) | self._extras)

    def _reply(self, fields: Json) -> None:
        self.send({"id": self.query.id, "turnNumber": self.turn} | fields)
