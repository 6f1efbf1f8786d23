"""The engine's side of the page. It works on copies of the game, so no click waits for it."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from optimistree.app.common.compiling import exercise_network
from optimistree.app.web.count import is_counted
from optimistree.app.web.match import Match, Phase
from optimistree.app.web.review import Attempt, Review
from optimistree.app.web.shared_state import SharedState
from optimistree.app.web.study import Region, Study
from optimistree.app.web.view import describe_search, level_of
from optimistree.engine import Budget
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go import Analysis, Game, Player, Request
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.review.reviewer import Reviewer, judge_retry
from optimistree.games.go.rules.notation import Side

REPORT_SECONDS, REVIEW_REPORT_SECONDS = 0.15, 0.5
ANALYSIS_SECONDS = 60.0  # for one position; a tab that was left open should not keep the cores busy
CANDIDATES = 8

_Task = tuple[Any, ...]  # a method and its arguments, which tell it from any other piece of work


class EngineThread:
    def __init__(self, shared: SharedState, pool: Pool | Future[Pool]) -> None:
        self._shared, self._pool = shared, pool
        self._player = Player(Game(9), shared.options, pool=pool)
        self._match = shared.study.match
        self._task: _Task = ()
        self._start: tuple[float, int] | None = None  # the time and visits of its first report
        self._due = 0.0  # the time for its next report

    def run(self) -> None:
        """Work until the shared state closes."""
        shared = self._shared
        try:
            while True:
                with shared.changed:
                    shared.changed.wait_for(self._is_obsolete)
                    if shared.closed:
                        return
                    self._task = self._next()
                self._start, self._due = None, 0.0
                self._player.stop_pondering()
                if self._task:
                    self._task[0](*self._task[1:])
        finally:
            self._player.stop_pondering()

    def _next(self) -> _Task:
        shared, study = self._shared, self._shared.study
        match, retry, level = study.match, study.retry, level_of(study, shared.options)
        if shared.compiling:
            return ()
        if shared.options.network != self._player.options.network:
            return (self._take_network,)
        if match is not None and match is not self._match:
            return self._take_match, match
        if match and match.engine_to_move:
            return self._move, study, match.node, match.game, level, study.region
        if study.cursor not in study.verdicts and is_counted(study):
            return self._count, study, study.cursor, study.shown
        if retry and retry.tried is study.cursor and retry.judgement is None:
            return self._judge, retry, study.review.line.game
        if study.review.running:
            return self._review, study.review
        if shared.analysing:
            return self._analyse, study, study.cursor, study.shown, study.side, study.region
        if match and match.phase == Phase.PLAYING and match.game.moves:
            return self._ponder, match.game, level
        return ()

    def _is_obsolete(self) -> bool:
        with self._shared.changed:
            return self._shared.closed or self._next() != self._task

    def _finish(self, change: Callable[[], object]) -> None:
        with self._shared.changed:
            if not self._is_obsolete():
                with self._shared.changing():
                    change()

    def _take_network(self) -> None:
        self._player = Player(Game(9), self._shared.options, pool=self._pool)
        self._shared.set(compiling=True)
        exercise_network(self._player.options, self._player.pool(wait=True))
        self._shared.set(compiling=False)

    def _take_match(self, match: Match) -> None:
        """A new player has a new seed. With the old one, a low level would repeat its game."""
        self._match, options = match, self._player.options
        seed = None if options.seed is None else options.seed + 1
        self._player = Player(Game(9), replace(options, seed=seed), pool=self._pool)

    def _use(self, game: Game, **changes: Any) -> Player:
        """The player, with this game and with these changes to the command's options."""
        player, given = self._player, self._shared.options
        usual = replace(player.options, level=None, seconds=given.seconds)
        player.game, player.options = game.copy(), replace(usual, **changes)
        return player

    def _move(self, study: Study, node: Node, game: Game, level: int, region: Region) -> None:
        request = Request(hurried=True, watch=lambda: self._watch(node), region=region)
        decision = self._use(game, level=level).think(game.to_move, request)
        self._conclude(study, node, region)
        self._finish(lambda: study.answer(decision.move, decision.resigns))

    def _ponder(self, game: Game, level: int) -> None:
        self._use(game, level=level).ponder()

    def _count(self, study: Study, node: Node, game: Game) -> None:
        verdict = self._use(game).count()
        self._finish(lambda: study.verdicts.update({node: verdict}))

    def _analyse(self, study: Study, node: Node, game: Game, side: Side, region: Region) -> None:
        budget = Budget(seconds=ANALYSIS_SECONDS, watch=lambda: self._watch(node))
        self._use(game).study(side, budget, region=region)
        self._conclude(study, node, region)
        self._finish(lambda: None)  # to save the figures

    def _judge(self, retry: Attempt, game: Game) -> None:
        player = self._use(game, seconds=None)
        judgement = judge_retry(player, game, retry.mistake.number, retry.move, self._is_obsolete)
        self._finish(lambda: setattr(retry, "judgement", judgement))

    def _review(self, review: Review) -> None:
        with self._shared.changed:
            game, known = review.line.game, review.evaluations
        # The time for a move in play is no guide to the time for each of a game's positions.
        reviewer = Reviewer(self._use(game, seconds=None), game, self._is_obsolete, known)
        for _ in reviewer.run():
            if self._is_obsolete():
                return
            if time.perf_counter() >= self._due:  # each change saves the whole file
                self._finish(lambda: review.add(reviewer.evaluations))
                self._due = time.perf_counter() + REVIEW_REPORT_SECONDS
        self._finish(lambda: review.add(reviewer.evaluations))
        self._finish(lambda: review.end(stopped=False))

    def _watch(self, node: Node) -> bool:
        """Show the search to the page from time to time, and stop it once it is obsolete."""
        if time.perf_counter() >= self._due and (analysis := self._player.analysis(CANDIDATES)):
            self._show(analysis, node)
        return self._is_obsolete()

    def _conclude(self, study: Study, node: Node, region: Region) -> None:
        """The figures of a region are not those of the game."""
        if self._is_obsolete():
            return
        self._show(analysis := self._player.full_analysis(CANDIDATES), node)
        evaluation = Evaluation.of(analysis)
        with self._shared.changed:
            if region is None and not self._is_obsolete():
                study.figures[node] = evaluation.win_rate, evaluation.lead

    def _show(self, analysis: Analysis, node: Node) -> None:
        shared, now = self._shared, time.perf_counter()
        self._due = now + REPORT_SECONDS
        then, before = self._start = self._start or (now, analysis.visits)
        rate = (analysis.visits - before) / (now - then) if analysis.visits > before else None
        found = describe_search(analysis, rate, self._player.pool().workers)
        with shared.changed:
            if shared.study.cursor is node and not self._is_obsolete():
                shared.search = found | {"position": shared.view["position"]}
