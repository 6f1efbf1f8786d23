"""The engine's side of the page. It works on copies of the game, so no click waits for it."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

from optimistree.app.review.evaluation import Reviewer
from optimistree.app.review.mistakes import Evaluation
from optimistree.app.web.room import Room
from optimistree.app.web.table import Phase, Table
from optimistree.app.web.view import describe_search
from optimistree.engine import Budget
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.player import Player, Request
from optimistree.games.go.player.scoring import judge
from optimistree.games.go.rules.game import Game

REPORT_SECONDS, REVIEW_REPORT_SECONDS = 0.15, 0.5
ANALYSIS_SECONDS = 60.0  # for one position; a tab that was left open should not keep the cores busy
CANDIDATES = 8

_Task = tuple[Any, ...]  # a method, and whatever makes it the same piece of work


class Thinker:
    def __init__(self, room: Room, player: Player) -> None:
        self._room, self._player = room, player
        self._task: _Task | None = None

    def run(self) -> None:
        """Work until the room closes."""
        room = self._room
        while True:
            with room.changed:
                room.changed.wait_for(lambda: room.closed or self._next() != self._task)
                if room.closed:
                    return
                self._task, table = self._next(), room.table
                whole, shown = table.game.copy(), table.shown.copy()
                level = table.sitting.level
            self._player.stop_pondering()
            self._player.options = dataclasses.replace(self._player.options, level=level)
            if self._task:
                self._task[0](table, shown if self._task[0] == self._analyse else whole)
            elif table.phase == Phase.PLAYING and whole.moves:
                self._player.game = whole
                self._player.ponder()

    def _next(self) -> _Task | None:
        table, edition = self._room.table, self._room.view["edition"]
        if table.engine_to_move:
            return self._move, edition
        counted = table.source is None and not table.sitting.record.result.endswith("R")
        if table.game.over and counted and table.verdict is None:
            return self._count, edition
        if table.reviewing:
            return self._review, edition
        return (self._analyse, edition, table.cursor) if table.analysing else None

    def _is_obsolete(self) -> bool:
        with self._room.changed:
            return self._room.closed or self._next() != self._task

    def _finish(self, change: Callable[[], None]) -> None:
        with self._room.changed:
            if not self._is_obsolete():
                with self._room.changing():
                    change()

    def _move(self, table: Table, game: Game) -> None:
        self._player.game = game
        watch = _Broadcast(self._room, self._player, self._is_obsolete)
        decision = self._player.think(game.to_move, Request(hurried=True, watch=watch))
        evaluation = watch.conclude()

        def change() -> None:
            table.evaluations[len(game.moves)] = evaluation
            table.answer(decision.move, decision.resigns)

        self._finish(change)

    def _count(self, table: Table, game: Game) -> None:
        verdict = judge(game)
        self._finish(lambda: setattr(table, "verdict", verdict))

    def _analyse(self, table: Table, game: Game) -> None:
        self._player.game, side = game, table.side_shown
        watch = _Broadcast(self._room, self._player, self._is_obsolete)
        self._player.study(side, Budget(seconds=ANALYSIS_SECONDS, watch=watch))
        evaluation = watch.conclude()
        self._finish(lambda: table.evaluations.update({len(game.moves): evaluation}))

    def _review(self, table: Table, game: Game) -> None:
        # The time for a move in play is no guide to the time for each of a game's positions.
        options = self._player.options
        self._player.options = dataclasses.replace(options, seconds=None)
        reviewer = Reviewer(self._player, game, self._is_obsolete)
        self._player.options = options
        due = 0.0
        for _ in reviewer.run():
            if self._is_obsolete():
                return
            if time.perf_counter() >= due:  # each change saves the whole table
                self._finish(lambda: table.evaluations.update(reviewer.evaluations))
                due = time.perf_counter() + REVIEW_REPORT_SECONDS

        def conclude() -> None:
            table.evaluations.update(reviewer.evaluations)
            table.reviewing, table.reviewed = False, True

        self._finish(conclude)


class _Broadcast:
    """A search's watch, which shows it to the room from time to time."""

    def __init__(self, room: Room, player: Player, is_obsolete: Callable[[], bool]) -> None:
        self._room, self._player, self._is_obsolete = room, player, is_obsolete
        self._start: tuple[float, int] | None = None
        self._due = 0.0

    def __call__(self) -> bool:
        if time.perf_counter() >= self._due and (analysis := self._player.analysis(CANDIDATES)):
            self._show(analysis)
        return self._is_obsolete()

    def conclude(self) -> Evaluation:
        self._show(analysis := self._player.full_analysis(CANDIDATES))
        return Evaluation.of(analysis)

    def _show(self, analysis: Analysis) -> None:
        player, now = self._player, time.perf_counter()
        self._due = now + REPORT_SECONDS
        then, before = self._start = self._start or (now, analysis.visits)
        rate = (analysis.visits - before) / (now - then) if analysis.visits > before else None
        found = describe_search(analysis, len(player.game.moves), rate, player.pool().workers)
        with self._room.changed:
            if not self._is_obsolete():
                self._room.search = found | {"edition": self._room.view["edition"]}
