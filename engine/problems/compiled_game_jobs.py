"""UCT's jobs, for a `CompiledGame`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, new_dice, roll, weighted_roll
from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.kernels.pointers import Function, address, caller
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.problems import contract
from optimistree.engine.problems.buffers import with_room_after
from optimistree.engine.problems.contract import LONGEST_GAME, Scale
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    FULL_CREDIT,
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
    record_of,
)
from optimistree.engine.uct.serial import CompiledEvaluator, Serial, run_serial
from optimistree.engine.uct.sub_search import SubSearch, run_jobs

Integers = NDArray[np.int64]

_INTEGERS = types.int64[::1]
SIGNATURES = {
    "actions": types.int64(_INTEGERS, _INTEGERS),
    "play": types.none(_INTEGERS, types.int64),
    "player": types.int64(_INTEGERS),
    "outcome": types.float64(_INTEGERS),
    "weight": types.float64(_INTEGERS, types.int64),
    "rollout": types.float64(_INTEGERS, types.uint64[::1], types.int8[::1]),
}
OBSERVE = types.none(_INTEGERS, types.float32[::1])
_actions, _play, _player, _outcome, _weight, _rollout = map(caller, SIGNATURES.values())


class Context(NamedTuple):
    actions: int  # this and the next five are addresses; 0 for a function that is not given
    play: int
    player: int
    outcome: int
    weight: int
    rollout: int
    low: float
    high: float
    root: Integers
    state: Integers
    listed: Integers  # room for the legal actions
    weights: NDArray[np.float64]  # and for their weights
    played: NDArray[np.int8]  # a rollout's RAVE credit
    trail: NDArray[np.uint16]  # the actions played, for an error's sake
    length: Integers  # one element: how many
    dice: Dice
    best: NDArray[np.float64]  # one element: the payoff of the best whole rollout so far
    record: Integers  # its length if that is not yet reported, and then its actions


def new_context(
    functions: tuple[Function | None, ...], count: int, credits: int, low: float, high: float
) -> Context:
    """For `count` actions. The caller gives it a root and a state."""
    longest = 2 * MAX_DEPTH + LONGEST_GAME
    return Context(
        **dict(zip(SIGNATURES, map(address, functions, SIGNATURES.values()), strict=True)),
        low=low,
        high=high,
        root=np.zeros(0, np.int64),
        state=np.zeros(0, np.int64),
        listed=with_room_after(count, np.int64),
        played=with_room_after(credits, np.int8),
        weights=np.zeros(count),
        trail=np.zeros(longest, np.uint16),
        length=np.zeros(1, np.int64),
        dice=new_dice(),
        best=np.full(1, np.inf),
        record=with_room_after(1 + longest, np.int64),
    )


@dataclass(frozen=True)
class CompiledProblem:
    functions: tuple[Function | None, ...]
    shape: Shape
    scale: Scale
    keeps_records: bool = False  # whether results report each rollout that is the best so far

    def evaluator(self) -> "_Evaluator":
        return _Evaluator(self)


class _Evaluator(CompiledEvaluator):
    def __init__(self, problem: CompiledProblem) -> None:
        self._shape, count = problem.shape, problem.shape.actions
        self._sub_search = SubSearch(problem.shape)
        credits, scale = count * problem.shape.rave, problem.scale
        self._context = new_context(problem.functions, count, credits, scale.low, scale.high)
        self._keeps_records = problem.keeps_records
        self._start: Integers | None = None

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked = Jobs(*jobs)
        results = blank_results(self._shape, asked)
        self._run(
            _evaluate, position, asked, results, self._sub_search.prepare(asked, results), stop
        )
        return (*results, *records) if (records := self.new_record()) else results

    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        return int(self._run(_simulate, position, serial, rollouts))

    def new_record(self) -> Arrays:
        record = self._context.record
        if not (length := record[0]):
            return ()
        record[0] = 0
        return (record_of(float(self._context.best[0]), record[1 : 1 + length].tolist()),)

    def _run(self, loop: Callable[..., Any], position: Arrays, *arguments: Any) -> Any:
        if self._keeps_records and position[0] is not self._start:
            self._start, self._context.best[0], self._context.record[0] = position[0], -np.inf, 0
        context = self._context._replace(root=position[0], state=position[0].copy())
        with blaming(lambda: context.trail[: context.length[0]].tolist()):
            return loop(context, *arguments)


@kernel
def make_move(context: Context, action: int) -> None:
    context.trail[context.length[0]] = action
    context.length[0] += 1
    _play(context.play, (context.state, action))


@kernel
def list_actions(context: Context) -> int:
    count: int = _actions(context.actions, (context.state, context.listed))
    if not 0 < count <= len(context.listed):
        raise ProblemError("a game that goes on needs from 1 to action_count legal actions")
    return count


@kernel
def weigh_actions(context: Context, count: int) -> None:
    total = 0.0
    for i in range(count):
        context.weights[i] = _weight(context.weight, (context.state, context.listed[i]))
        total += context.weights[i] if context.weights[i] >= 0 else np.nan
    if not 0 < total < np.inf:
        raise ProblemError("weights must be numbers, not negative or all 0")


@kernel
def checked(context: Context, outcome: float) -> float:
    if not context.low <= outcome <= context.high:
        raise ProblemError("the outcome is NaN or outside outcome_range")
    return outcome


@kernel
def outcome_of(context: Context) -> float:
    return float(_outcome(context.outcome, (context.state,)))


@kernel
def checked_player(context: Context) -> int:
    player: int = _player(context.player, (context.state,))
    if not contract.CHANCE <= player <= 1:
        raise ProblemError("player() must be 0, 1 or CHANCE")
    return player


@kernel
def checked_action(context: Context, i: int) -> int:
    if not 0 <= context.listed[i] < len(context.listed):
        raise ProblemError("an action must be at least 0 and below action_count")
    return as_int(context.listed[i])


@routine
def describe(context: Context, results: Results, row: int) -> None:
    outcome, results.leaves[row].width = outcome_of(context), 0
    if not np.isnan(outcome):
        results.leaves[row].kind, results.leaves[row].payoff = (
            TERMINAL_NODE,
            checked(context, outcome),
        )
        return
    player, count = checked_player(context), list_actions(context)
    results.leaves[row].kind = CHANCE_NODE if player == contract.CHANCE else DECISION_NODE
    results.leaves[row].mover = max(player, 0)
    if context.weight:
        weigh_actions(context, count)
    for i in range(count):
        action = checked_action(context, i)
        add_action(results, row, action, context.weights[i] if context.weight else 1.0)
    rank_actions(results, row)


@kernel
def roll_out(context: Context) -> float:
    played = context.played
    played[:] = 0
    if context.rollout:
        return float(_rollout(context.rollout, (context.state, context.dice, played)))
    for _ in range(LONGEST_GAME):
        outcome = outcome_of(context)
        if not np.isnan(outcome):
            return outcome
        count, player = list_actions(context), 0
        if context.weight or len(played):
            player = _player(context.player, (context.state,))
        if player == contract.CHANCE and context.weight:
            weigh_actions(context, count)
            action = context.listed[weighted_roll(context.dice, context.weights, count)]
        else:
            action = context.listed[roll(context.dice, count)]
        if player != contract.CHANCE and 0 <= action < len(played) and not played[action]:
            played[action] = -FULL_CREDIT if player else FULL_CREDIT
        make_move(context, action)
    raise ProblemError("a game went on for 100000 moves; it needs a `rollout` that ends")


@routine
def run_job(context: Context, jobs: Jobs, results: Results, job: int) -> None:
    context.dice[0] = jobs.seed[job]
    for i in range(len(context.root)):
        context.state[i] = context.root[i]
    context.length[0] = 0
    for action in path_of(jobs, job):
        make_move(context, as_int(action))
    if jobs.row[job] != NO_ROW:
        describe(context, results, as_int(jobs.row[job]))
    payoff = checked(context, roll_out(context))
    add_rollout(results, job, payoff)
    if payoff > context.best[0]:
        context.best[0], context.record[0] = payoff, context.length[0]
        for i in range(context.length[0]):
            context.record[1 + i] = context.trail[i]
    for action in range(len(context.played)):
        results.played[job, action] = context.played[action]


@entry
def _evaluate(
    context: Context, jobs: Jobs, results: Results, sub_search: Serial, stop: Flag
) -> None:
    run_jobs(run_job, context, jobs, results, sub_search, stop)


@entry
def _simulate(context: Context, serial: Serial, rollouts: int) -> int:
    return run_serial(run_job, context, serial, rollouts)
