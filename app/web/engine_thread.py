"""The engine's side of the page. It works on copies of the game, so no click waits for it."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from optimistree.app.web.shared_state import SharedState
from optimistree.app.web.state import PageState, Phase
from optimistree.app.web.view import describe_search
from optimistree.engine import Budget
from optimistree.games.go import Analysis, Game, Player, Request
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.review.reviewer import Reviewer

REPORT_SECONDS, REVIEW_REPORT_SECONDS = 0.15, 0.5
ANALYSIS_SECONDS = 60.0  # for one position; a tab that was left open should not keep the cores busy
CANDIDATES = 8

_Task = tuple[Any, ...]  # a method, and whatever makes it the same piece of work


class EngineThread:
    def __init__(self, shared: SharedState, player: Player) -> None:
        self._shared, self._player = shared, player
        self._task: _Task | None = None
        self._start: tuple[float, int] | None = None  # the time and visits of its first report
        self._due = 0.0  # the time for its next report

    def run(self) -> None:
        """Work until the shared state closes."""
        shared = self._shared
        while True:
            with shared.changed:
                shared.changed.wait_for(lambda: shared.closed or self._next() != self._task)
                if shared.closed:
                    return
                self._task, state = self._next(), shared.state
                whole, shown = state.game.copy(), state.shown.copy()
                level = state.level(shared.top_level)
            self._start, self._due = None, 0.0
            self._player.stop_pondering()
            self._player.options = dataclasses.replace(self._player.options, level=level)
            if self._task:
                self._task[0](state, shown if self._task[0] == self._analyse else whole)
            elif state.phase == Phase.PLAYING and whole.moves:
                self._player.game = whole
                self._player.ponder()

    def _next(self) -> _Task | None:
        state, edition = self._shared.state, self._shared.view["edition"]
        if self._shared.compiling:
            return None
        if state.engine_to_move:
            return self._move, edition
        counted = state.source is None and not state.saved.record.result.endswith("R")
        if state.game.over and counted and state.verdict is None:
            return self._count, edition
        if state.reviewing:
            return self._review, edition
        return (self._analyse, edition, state.cursor) if state.analysing else None

    def _is_obsolete(self) -> bool:
        with self._shared.changed:
            return self._shared.closed or self._next() != self._task

    def _finish(self, change: Callable[[], None]) -> None:
        with self._shared.changed:
            if not self._is_obsolete():
                with self._shared.changing():
                    change()

    def _move(self, state: PageState, game: Game) -> None:
        self._player.game = game
        decision = self._player.think(game.to_move, Request(hurried=True, watch=self._watch))
        evaluation = self._conclude()

        def change() -> None:
            state.evaluations[len(game.moves)] = evaluation
            state.answer(decision.move, decision.resigns)

        self._finish(change)

    def _count(self, state: PageState, game: Game) -> None:
        self._player.game = game
        verdict = self._player.count()
        self._finish(lambda: setattr(state, "verdict", verdict))

    def _analyse(self, state: PageState, game: Game) -> None:
        self._player.game, side = game, state.side_shown
        self._player.study(side, Budget(seconds=ANALYSIS_SECONDS, watch=self._watch))
        evaluation = self._conclude()
        self._finish(lambda: state.evaluations.update({len(game.moves): evaluation}))

    def _review(self, state: PageState, game: Game) -> None:
        # The time for a move in play is no guide to the time for each of a game's positions.
        options = self._player.options
        self._player.options = dataclasses.replace(options, seconds=None)
        reviewer = Reviewer(self._player, game, self._is_obsolete)
        self._player.options = options
        for _ in reviewer.run():
            if self._is_obsolete():
                return
            if time.perf_counter() >= self._due:  # each change saves the whole state
                self._finish(lambda: state.evaluations.update(reviewer.evaluations))
                self._due = time.perf_counter() + REVIEW_REPORT_SECONDS

        def conclude() -> None:
            state.evaluations.update(reviewer.evaluations)
            state.reviewing, state.reviewed = False, True

        self._finish(conclude)

    def _watch(self) -> bool:
        """Show the search to the page from time to time, and stop it once it is obsolete."""
        if time.perf_counter() >= self._due and (analysis := self._player.analysis(CANDIDATES)):
            self._show(analysis)
        return self._is_obsolete()

    def _conclude(self) -> Evaluation:
        self._show(analysis := self._player.full_analysis(CANDIDATES))
        return Evaluation.of(analysis)

    def _show(self, analysis: Analysis) -> None:
        player, now = self._player, time.perf_counter()
        self._due = now + REPORT_SECONDS
        then, before = self._start = self._start or (now, analysis.visits)
        rate = (analysis.visits - before) / (now - then) if analysis.visits > before else None
        found = describe_search(analysis, len(player.game.moves), rate, player.pool().workers)
        with self._shared.changed:
            if not self._is_obsolete():
                self._shared.search = found | {"edition": self._shared.view["edition"]}
