"""UCT's jobs, for a game in plain Python."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.problems import contract
from optimistree.engine.problems.actions import are_plain
from optimistree.engine.problems.contract import Scale, normalised
from optimistree.engine.problems.copies import Copier, Sharing
from optimistree.engine.problems.replay import Replayer
from optimistree.engine.problems.rollouts import roll_out
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    NO_ROW,
    TERMINAL_NODE,
    UNKNOWN_NODE,
    Jobs,
    Results,
    Shape,
    blank_results,
    record_of,
)

# A look at the generators costs about a job, so past the first batches only some have one.
FIRST_BATCHES, BATCHES_A_LOOK = 64, 8


class _Leaf(NamedTuple):
    kind: int
    mover: int
    payoff: float
    priors: Sequence[float]


@dataclass(frozen=True)
class PythonProblem:
    sharing: Sharing
    scale: Scale
    lucky: bool  # whether the game has generators of its own
    keeps_records: bool = False  # whether results report each rollout that is the best so far

    def evaluator(self) -> "_Evaluator":
        return _Evaluator(self)


class _Evaluator:
    def __init__(self, problem: PythonProblem) -> None:
        self._copier, self._scale = Copier(problem.sharing), problem.scale
        self._replayer, self._batches = Replayer(self._copier, problem.lucky), 0
        self._keeps_records, self._best = problem.keeps_records, math.inf
        self._position: Arrays = ()
        self._record: Any = None

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked, replayer = Jobs(*jobs), self._replayer
        self._copier.seed(int(asked.seed[0]))
        if self._keeps_records and position is not self._position:
            self._position, self._best = position, -math.inf
        self._record = None
        path, start = asked.path.tolist(), asked.start.tolist()
        leaves: dict[int, _Leaf] = {}
        endings: dict[int, tuple[list[int], float]] = {}
        values: dict[int, float] = {}
        unfinished: dict[int, Any] = {}
        with blaming(lambda: replayer.path):
            replayer.start_from(position)
            for job, row in enumerate(asked.row.tolist()):
                if stop[0]:
                    break
                game, key = replayer.replay(slots := path[start[job] : start[job + 1]])
                if row != NO_ROW and (outcome := game.outcome()) is not None:
                    endings[row] = slots, outcome
                elif row != NO_ROW:
                    leaves[row] = self._describe(game, key)
                if (outcome := roll_out(game, self._copier.dice, replayer.path)) is not None:
                    values[job] = self._scale.checked(float(outcome))
                    if values[job] > self._best and not replayer.lucky:
                        self._note_record(game, values[job])
                elif hasattr(game, "leaf_values"):
                    unfinished[job] = self._copier.keep(game)
                else:
                    values[job] = self._scale.low / 2 + self._scale.high / 2
            if unfinished:
                guesses = game.leaf_values(list(unfinished.values()))
                values |= zip(unfinished, map(self._scale.checked, guesses), strict=True)
            if values:
                leaves |= self._describe_endings(endings, slots)
        results = _write_results(asked, leaves, values)
        return results if self._record is None else (*results, record_of(self._best, self._record))

    def _describe(self, game: Any, key: int) -> _Leaf:
        actions, player = list(game.actions()), game.player()
        count = contract.count_actions(actions)
        if player not in (0, 1, contract.CHANCE):
            raise ProblemError(f"player() must be 0, 1 or CHANCE, not {player!r}")
        order = self._replayer.list_actions(key, actions)
        kind, name = (
            (CHANCE_NODE, "probabilities")
            if player == contract.CHANCE
            else (DECISION_NODE, "priors")
        )
        if not hasattr(game, name):
            return _Leaf(kind, max(player, 0), 0.0, [1 / count] * count)
        weights = normalised(getattr(game, name)(), count, name)
        return _Leaf(kind, max(player, 0), 0.0, [weights[i] for i in order])

    def _describe_endings(
        self, endings: dict[int, tuple[list[int], float]], last_path: list[int]
    ) -> dict[int, _Leaf]:
        """The root takes an ending's payoff as exact, so it hears of none in a game with luck."""
        replayer, self._batches = self._replayer, self._batches + 1
        due = endings or self._batches < FIRST_BATCHES or not self._batches % BATCHES_A_LOOK
        if due and not replayer.lucky:
            replayer.look_for_luck([*endings.values()] or [(last_path, None)])
        kind = UNKNOWN_NODE if replayer.lucky else TERMINAL_NODE
        return {row: _Leaf(kind, 0, self._scale.checked(endings[row][1]), ()) for row in endings}

    def _note_record(self, game: Any, payoff: float) -> None:
        path = self._replayer.path
        self._best, self._record = (
            payoff,
            path if are_plain(path) else self._copier.pack(game, path),
        )


def _write_results(jobs: Jobs, leaves: dict[int, _Leaf], values: dict[int, float]) -> Results:
    widest = max((len(leaf.priors) for leaf in leaves.values()), default=0)
    results, done = blank_results(Shape(widest), jobs), np.fromiter(values, np.intp, len(values))
    results.values[done] = [(value, value, 1) for value in values.values()]
    weights = np.zeros(results.options.shape, np.float32)
    for row, (kind, mover, payoff, priors) in leaves.items():
        results.leaves[row], weights[row, : len(priors)] = (
            (payoff, len(priors), kind, mover),
            priors,
        )
    results.options["action"] = (-weights).argsort(axis=1, kind="stable")
    weights.sort(axis=1)
    results.options["prior"] = weights[:, ::-1]
    return results
