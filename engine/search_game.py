"""`search`: the best move in anyone's game."""

import functools
import math
import time
from typing import Any

import numpy as np

from optimistree.engine.errors import blaming, place_after
from optimistree.engine.kernels.children import compile_ahead
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.loop.protocol import CrashError, Pool, WorkerError
from optimistree.engine.problems.compiled_game import CompiledGame, CompiledRoot
from optimistree.engine.problems.contract import CHANCE, Game
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.python_game import PythonRoot
from optimistree.engine.result import Candidate, Result
from optimistree.engine.uct.backup import tell
from optimistree.engine.uct.jobs import Shape, blank_jobs, blank_results
from optimistree.engine.uct.search import UCT, Choice
from optimistree.engine.uct.settings import Settings
from optimistree.engine.uct.tree import STEP


def root_of(game: Game | Simulator, settings: Settings | None = None) -> CompiledRoot | PythonRoot:
    if isinstance(game, CompiledGame):
        return CompiledRoot(game, settings)
    return PythonRoot(game, settings)


class GameSearch:
    """A search that is kept from move to move. It works on its own copy of the game."""

    def __init__(
        self,
        game: Game | Simulator,
        *,
        pool: Pool | None = None,
        seed: int | None = None,
        memory: int = 2**30,
        settings: Settings | None = None,
    ) -> None:
        _share_the_compiling()
        self._root: Any = root_of(game, settings)
        self._pool, self._seed, self._moves = pool or InlinePool(), seed, 0
        self._tree = UCT(self._root.shape, settings=self._root.settings, memory=memory, seed=seed)

    def run(self, *, playouts: int | None = None, seconds: float | None = None) -> Result:
        """Add this many playouts, or search for this long. A proof ends the search early."""
        budget = Budget.checked("playouts", playouts, seconds)
        with blaming(list):
            game = self._root.game()
            over, player = game.outcome() is not None, game.player()
        if over or player == CHANCE:
            why = "the game is over" if over else "chance moves next"
            raise ValueError(f"there is no move to choose: {why}")
        task = self._tree, self._root.problem, self._root.position, self._pool
        before, start = self._tree.finished, time.perf_counter()
        try:
            # One playout comes before the clock: it lists the moves, and may wait for the compiler.
            spent = drive(*task, Budget(rollouts=1))
            start = time.perf_counter()
            drive(*task, budget.after(spent))
        except WorkerError as error:
            if isinstance(error, CrashError):
                error.args = (f"{place_after(self._line(error.jobs[0].tolist()))}, {error}",)
            error.result = self._result(player, before, start) if self._tree.finished else None
            raise
        return self._result(player, before, start)

    def advance(self, action: Any) -> None:
        """Make a move, by either player or by chance, and keep what is known below it."""
        self._tree.advance(self._root.advance(action))
        self._moves += 1
        self._tree.reseed(self._seed, self._moves)

    def _candidate(self, choice: Choice, actions: dict[int, Any], player: int) -> Candidate:
        """Player 1's payoff mirrors player 0's within the range."""
        mirror = self._root.scale.low + self._root.scale.high if player else 0.0
        value = None if math.isnan(choice.value) else mirror + choice.value
        bound = value if choice.proven else None
        return Candidate(actions[choice.action], choice.visits, value, bound, bound)

    def _result(self, player: int, before: int, start: float) -> Result:
        actions, line = self._root.actions, self._tree.best_line()
        candidates = [self._candidate(each, actions, player) for each in self._tree.choices()]
        spent, seconds = self._tree.finished - before, time.perf_counter() - start
        return Result(candidates, self._line(line), spent, seconds)

    def _line(self, numbers: list[int]) -> list[Any]:
        """The last action is not played, for it may be the one that killed a worker."""
        game, line = self._root.game(), list[Any]()
        with blaming(lambda: line):
            for number in numbers:
                if number not in (legal := self._root.listed(game)):
                    break  # the game has luck of its own
                action = legal[number]
                line.append(self._root.for_user(action) if line else self._root.actions[number])
                if len(line) < len(numbers):
                    game.play(action)
        return line


@functools.cache
def _share_the_compiling() -> None:
    """A first search compiles `tell` last, and spends a third of its time there."""
    small = UCT(Shape(1), memory=2**16)
    jobs, steps = blank_jobs(1, small.settings), np.empty(0, STEP)
    compile_ahead(tell, small.tree, small.settings, jobs, steps, blank_results(small.shape, jobs))


def search(
    game: Game | Simulator,
    *,
    playouts: int | None = None,
    seconds: float | None = None,
    pool: Pool | None = None,
    seed: int | None = None,
    memory: int = 2**30,
    settings: Settings | None = None,
) -> Result:
    """Choose a move by UCT. Values are payoffs for the player to move."""
    kept = GameSearch(game, pool=pool, seed=seed, memory=memory, settings=settings)
    return kept.run(playouts=playouts, seconds=seconds)
