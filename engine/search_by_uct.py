"""A user's game under UCT, from the root's side: the tree, and results in the user's terms."""

import copy
import dataclasses
import functools
import math
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from optimistree.engine.errors import blaming
from optimistree.engine.kernels.children import compile_ahead
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.protocol import Arrays, Batch, Evaluator, Pool
from optimistree.engine.problems.compiled_game import CompiledGame, CompiledRoot
from optimistree.engine.problems.contract import Game, require_a_choice
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.outline import outline_of
from optimistree.engine.problems.python_game import PythonRoot
from optimistree.engine.result import Candidate, Result, Solution
from optimistree.engine.tree_view import Node, Rows
from optimistree.engine.uct.backup import tell
from optimistree.engine.uct.jobs import Results, Shape, blank_jobs, blank_results
from optimistree.engine.uct.search import UCT, Choice
from optimistree.engine.uct.settings import Settings
from optimistree.engine.uct.tree import ROOT, STEP


def root_of(game: Game | Simulator, settings: Settings | None = None) -> CompiledRoot | PythonRoot:
    if isinstance(game, CompiledGame):
        return CompiledRoot(game, settings)
    return PythonRoot(game, settings)


class _Tree(UCT):
    """It also keeps the best whole rollout that the workers have reported."""

    record: tuple[float, Any] | None = None

    def tell(self, batch: Batch, results: Arrays) -> int:
        if self._ledger.awaits(batch):
            self._note(results[len(Results._fields) :])
        return super().tell(batch, results)

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        if (made := super().simulate(evaluator, position, rollouts)) is not None:
            self._note(evaluator.new_record())  # type: ignore[attr-defined]
        return made

    def _note(self, records: Arrays) -> None:
        for array in records:
            if (record := pickle.loads(array.tobytes()))[0] > (self.record or [-math.inf])[0]:
                self.record = record


class SearchByUCT:
    def __init__(
        self, game: Game | Simulator, settings: Settings | None, memory: int, seed: int | None
    ) -> None:
        _share_the_compiling()
        self._root: Any = root_of(game, settings)
        self._problem = dataclasses.replace(self._root.problem, keeps_records=True)
        self._tree = _Tree(self._root.shape, settings=self._root.settings, memory=memory, seed=seed)
        self._seed, self._moves, self._before, self._player = seed, 0, 0, 0
        self._solution: tuple[float, list[int]] | None = None

    @property
    def spent(self) -> int:
        return self._tree.finished - self._before

    def begin(self, pool: Pool, budget: Budget) -> None:
        """One playout, which lists the moves."""
        self._before = self._tree.finished
        with blaming(list):
            game = self._root.game()
            over, self._player = game.outcome() is not None, game.player()
        require_a_choice(over, self._player)
        self.run(pool, Budget(rollouts=1))

    def run(self, pool: Pool, budget: Budget) -> None:
        drive(self._tree, self._problem, self._root.position, pool, budget)

    def advance(self, action: Any) -> None:
        solution = self._best_solution()
        self._tree.advance(number := self._root.advance(action))
        self._moves += 1
        self._tree.reseed(self._seed, self._moves)
        follows = solution is not None and solution[1][:1] == [number]
        self._solution = (solution[0], solution[1][1:]) if solution and follows else None

    def actions_of(self, jobs: Arrays) -> list[Any]:
        return _line(self._root, jobs[0].tolist())

    def result(self, seconds: float) -> Result | None:
        if not (choices := self._tree.choices()):
            return None
        root, actions, best = self._root, self._root.actions, self._best_solution()
        candidates = [self._candidate(each, actions) for each in choices]
        line = _line(root, self._tree.best_line())
        solution = best and Solution(_line(root, best[1]), best[0])
        return Result(candidates, line, self.spent, seconds, solution=solution)

    def view(self) -> Node:
        tree, root = self._tree.tree, copy.copy(self._root)
        used, top = int(tree.used[0]["edges"]), int(tree.child[ROOT])
        nodes = tree.nodes[: tree.used[0]["nodes"]]
        edge, parent, children = outline_of(
            nodes, tree.child[:used], tree.visits[:used], top, self._tree.finished
        )
        visits, prior, numbers = tree.visits[edge], tree.prior[edge], tree.action[edge]
        value = np.divide(
            tree.total[edge], visits, out=np.full(len(edge), np.nan), where=visits > 0
        )
        second = nodes["mover"][parent] == 1
        if len(tree.exact):
            exact = tree.exact[edge]
            value = np.where(np.isnan(exact), value, np.where(second, -exact, exact))
        value += second * (root.scale.low + root.scale.high)
        value[0], prior[0] = self._candidate(self._tree.choices(1)[0], root.actions).value, 1
        return Node(Rows(visits, value, prior, children, functools.partial(_last, root, numbers)))

    def _candidate(self, choice: Choice, actions: dict[int, Any]) -> Candidate:
        """Player 1's payoff mirrors player 0's within the range."""
        mirror = self._root.scale.low + self._root.scale.high if self._player else 0.0
        value = None if math.isnan(choice.value) else mirror + choice.value
        bound = value if choice.proven else None
        return Candidate(actions[choice.action], choice.visits, value, bound, bound)

    def _best_solution(self) -> tuple[float, list[int]] | None:
        """A record counts only if it replays to its payoff, with player 0 making every move."""
        record, self._tree.record = self._tree.record, None
        if record and record[0] > (self._solution or [-math.inf])[0]:
            with blaming(list):
                numbers = self._root.replay_alone(*record)
            self._solution = self._solution if numbers is None else (record[0], numbers)
        return self._solution


def _last(root: Any, numbers: Any, rows: Sequence[int]) -> Any:
    line = _line(root, numbers[list(rows)].tolist())
    return line[-1] if len(line) == len(rows) else None


def _line(root: Any, numbers: list[int]) -> list[Any]:
    """The last action is not played, for it may be the one that killed a worker."""
    game, line = root.game(), list[Any]()
    with blaming(lambda: line):
        for number in numbers:
            if number not in (legal := root.listed(game)):
                break  # the game has luck of its own
            action = legal[number]
            line.append(root.for_user(action) if line else root.actions[number])
            if len(line) < len(numbers):
                game.play(action)
    return line


@functools.cache
def _share_the_compiling() -> None:
    """A first search compiles `tell` last, and spends a third of its time there."""
    small = UCT(Shape(1), memory=2**16)
    jobs, steps = blank_jobs(1, small.settings), np.empty(0, STEP)
    compile_ahead(tell, small.tree, small.settings, jobs, steps, blank_results(small.shape, jobs))
