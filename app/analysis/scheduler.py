"""Which search runs when.

A few run side by side, by taking turns on all the workers. So a lone query gets a whole cluster,
and an endless one holds up no other. Those of the highest priority have the longest turns.
"""

import heapq
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from optimistree.app.analysis.tasks import Task
from optimistree.games.go import Player

LONG_TURN, SHORT_TURN = 0.5, 0.1  # seconds
TURN_EVALUATIONS = 10  # the fewest in a row, since a pause drops those in flight


class Scheduler:
    def __init__(self, player: Player, side_by_side: int) -> None:
        self._pool, self._places, self._game = player.pool(), side_by_side, player.game
        memory = max(player.options.memory // side_by_side, 1)
        self._options = replace(player.options, memory=memory)
        self._waiting: list[Task] = []  # a heap
        self._running = deque[Task]()  # the first has the turn
        self._idle: list[Player] = []  # whose trees may serve the next task

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, task: Task) -> None:
        heapq.heappush(self._waiting, task)

    def terminate(self, chosen: Callable[[Task], bool]) -> None:
        for task in filter(chosen, [*self._running, *self._waiting]):
            task.terminated = True
        for task in sorted(task for task in self._waiting if task.terminated):
            task.conclude()
        self._waiting = sorted(task for task in self._waiting if not task.terminated)

    def clear_cache(self) -> None:
        self._idle.clear()

    def take_turn(self, listen: Callable[[], None]) -> None:
        """Run one search for a while. `listen` is called often, and may add and terminate tasks."""
        for task in [task for task in self._running if task.terminated]:
            self._conclude(task)
        while self._can_admit():
            urgent, task = self._is_outranked(), heapq.heappop(self._waiting)
            (self._running.appendleft if urgent else self._running.append)(task)
        if not self._running:
            return
        if (task := self._running[0]).player is None:
            task.begin(self._idle.pop() if self._idle else self._new_player())
        end = time.perf_counter() + self._turn_seconds(task)

        def must_pause() -> bool:
            listen()
            if self._can_admit() and self._is_outranked():
                return True
            return (len(self._running) > 1 or self._can_admit()) and time.perf_counter() > end

        if task.search(must_pause):
            self._conclude(task)
        else:
            self._running.rotate(-1)

    def _can_admit(self) -> bool:
        """There are as many places again for tasks that outrank all that run."""
        places = self._places * (2 if self._is_outranked() else 1)
        return bool(self._waiting) and len(self._running) < places

    def _is_outranked(self) -> bool:
        """Whether a waiting task has a higher priority than any that runs."""
        return any(
            all(first.priority > task.priority for task in self._running)
            for first in self._waiting[:1]
        )

    def _turn_seconds(self, task: Task) -> float:
        highest = task.priority == max(each.priority for each in self._running)
        evaluation = self._options.network and self._pool.pacer.evaluation_seconds
        least = max(SHORT_TURN, TURN_EVALUATIONS * (evaluation or 0))
        return least * LONG_TURN / SHORT_TURN if highest else least

    def _new_player(self) -> Player:
        return Player(self._game, self._options, pool=self._pool)

    def _conclude(self, task: Task) -> None:
        task.conclude()
        self._running.remove(task)
        self._idle += filter(None, [task.player])
