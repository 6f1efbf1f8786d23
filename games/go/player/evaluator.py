"""Go as a worker sees it: replay a path, list the leaf's moves, and roll out."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, new_dice
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.loop.protocol import Arrays, Flag, Trusted
from optimistree.engine.uct.jobs import (
    DECISION_NODE,
    MAX_DEPTH,
    NO_ROW,
    TERMINAL_NODE,
    Jobs,
    Results,
    Shape,
    add_action,
    add_rollout,
    blank_results,
    path_of,
    rank_actions,
)
from optimistree.engine.uct.serial import CompiledEvaluator, Serial, run_serial
from optimistree.engine.uct.settings import Settings
from optimistree.engine.uct.sub_search import SubSearch, run_jobs
from optimistree.games.go.player.position import Position
from optimistree.games.go.player.sums import NO_MOVE, ROWS, add_count
from optimistree.games.go.player.values import value_of
from optimistree.games.go.priors.features import look_at
from optimistree.games.go.priors.model import SCORER, Model, score_move
from optimistree.games.go.priors.weights import SHIPPED, load_weights
from optimistree.games.go.rollouts.rollout import count_area, roll_out
from optimistree.games.go.rollouts.tactics import is_own_eye
from optimistree.games.go.rules.board import (
    BOARD,
    PASS,
    Board,
    Point,
    copy_board,
    count_points,
    is_legal,
    play,
)
from optimistree.games.go.rules.superko import History, key_of, repeats

# Rounded from 1,100 games of `bench tune` on 9x9, and checked in 950 on 13x13 in which each side
# drew its constants at random. There, a prior weight of 0.7 and any exploration cost over 100 Elo.
SETTINGS = Settings(
    exploration=0.0,
    rave=500.0,
    prior_weight=0.37,
    puct=0.15,
    expand_after=3,
    first_width=10,
    widening=0.2,
    virtual_loss=0.65,
)
FLOOR, PASSING = 0.02, 0.1  # added to each move's prior, and the pass's, in even shares


class Context(NamedTuple):
    root: NDArray[Any]  # one record of BOARD
    scratch: NDArray[Any]  # one more, for the leaf and its rollout
    history: History  # with room for a job's path, and for one below it
    known: int  # the positions in it before the path's
    komi: float
    extra_komi: float
    focus: NDArray[np.float32]
    barred: NDArray[np.int32]
    heavy: bool
    priors: bool
    model: Model
    scorer: NDArray[Any]  # one record of SCORER
    chances: NDArray[np.float64]  # [point] scratch
    dice: Dice


@dataclass(frozen=True)
class Go(Trusted):
    """The problem of playing Go. Black is player 0, and an action is a point of `board.py`."""

    size: int
    heavy: bool = True
    weights: Path | None = None  # in place of the shipped ones; each worker reads it
    priors: bool = True  # if not, all moves are equally likely

    @property
    def shape(self) -> Shape:
        points = count_points(self.size)
        return Shape(
            actions=points, sums=len(ROWS) * points, rave=True, searches=True, chance=False
        )

    def evaluator(self) -> "GoEvaluator":
        return GoEvaluator(self)


class GoEvaluator(CompiledEvaluator):
    def __init__(self, problem: Go) -> None:
        self._model, self._problem = load_weights(problem.weights or SHIPPED), problem
        self._shape, self._scorer = problem.shape, np.zeros(1, SCORER)
        self._position: Arrays | None = None
        self._sub_search = SubSearch(problem.shape)

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked = Jobs(*jobs)
        results = blank_results(self._shape, asked)
        _evaluate(
            self._context_of(position),
            asked,
            results,
            self._sub_search.prepare(asked, results),
            stop,
        )
        return results

    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        return _simulate(self._context_of(position), serial, rollouts)

    def _context_of(self, position: Arrays) -> Context:
        if position is not self._position:
            board, keys, turn, komi, extra_komi, focus, barred = Position(*position)
            self._context = Context(
                root=board.view(BOARD),
                scratch=np.zeros(1, BOARD),
                history=History(np.pad(keys, (0, 2 * MAX_DEPTH)), turn),
                known=len(keys),
                komi=float(komi[0]),
                extra_komi=float(extra_komi[0]),
                focus=focus,
                barred=barred,
                heavy=self._problem.heavy,
                priors=self._problem.priors,
                model=self._model,
                scorer=self._scorer,
                chances=np.zeros(self._shape.actions),
                dice=new_dice(),
            )
            self._position = position
        return self._context


@kernel
def is_candidate(context: Context, board: Board, point: Point, depth: int) -> bool:
    return (
        is_legal(board, point)
        and not is_own_eye(board, point)
        and not repeats(board, point, context.history, context.known + depth)
    )


@kernel
def weigh_moves(context: Context, board: Board, depth: int) -> float:
    """Put each candidate's odds in `context.chances`, and 0 for the rest. Return their sum."""
    barred, scorer, total = context.barred[board.turn - 1], context.scorer[0], 0.0
    if context.priors:
        look_at(scorer.seen, board)
    for i in range(board.empties):
        point, odds = board.empty[i], 0.0
        if depth >= barred[point] and is_candidate(context, board, point, depth):
            score = score_move(context.model, scorer, board, point) if context.priors else 0.0
            odds = math.exp(min(max(score, -200), 200))
        context.chances[point], total = odds, total + odds
    return total


@routine
def describe(context: Context, board: Board, depth: int, results: Results, row: int) -> None:
    """List the legal moves that fill no own eye, and a pass, with their priors."""
    over = board.passes >= 2
    results.leaves[row].kind, results.leaves[row].mover = (
        TERMINAL_NODE if over else DECISION_NODE,
        board.turn - 1,
    )
    results.leaves[row].width = 0
    if over:
        return
    total, even = weigh_moves(context, board, depth), 1 / (board.empties + 1)
    for i in range(board.empties):
        point = board.empty[i]
        if context.chances[point]:
            weight = (context.chances[point] / total + FLOOR * even) * context.focus[point]
            add_action(results, row, as_int(point), weight)
    if depth >= context.barred[board.turn - 1, PASS] or not total:
        add_action(results, row, as_int(PASS), PASSING * even * context.focus[PASS])
    rank_actions(results, row)


@routine
def run_job(context: Context, jobs: Jobs, results: Results, job: int) -> None:
    leaf, path = context.scratch[0], path_of(jobs, job)
    context.dice[0] = jobs.seed[job]
    copy_board(leaf, context.root[0])
    for step in range(len(path)):
        play(leaf, path[step])
        context.history.keys[context.known + step] = key_of(context.history, leaf.hash, leaf.turn)
    if jobs.row[job] != NO_ROW:
        describe(context, leaf, len(path), results, as_int(jobs.row[job]))
    # Even after two passes the game is played out, for that is what finds the dead stones.
    roll_out(leaf, context.dice, context.heavy, results.played[job])
    area = count_area(leaf, results.sums)
    add_count(results.sums, leaf, path[0] if len(path) else NO_MOVE, area, context.komi)
    add_rollout(results, job, value_of(area - context.komi, context.extra_komi, leaf.size))


@entry
def _evaluate(
    context: Context, jobs: Jobs, results: Results, sub_search: Serial, stop: Flag
) -> None:
    run_jobs(run_job, context, jobs, results, sub_search, stop)


@entry
def _simulate(context: Context, serial: Serial, rollouts: int) -> int:
    return run_serial(run_job, context, serial, rollouts)
