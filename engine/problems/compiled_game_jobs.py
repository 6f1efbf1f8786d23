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
_actions, _play, _player, _outcome, _weight, _rollout = map(caller, SIGNATURES.values())


class _Context(NamedTuple):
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


@dataclass(frozen=True)
class CompiledProblem:
    functions: tuple[Function | None, ...]
    shape: Shape
    scale: Scale

    def evaluator(self) -> "_Evaluator":
        return _Evaluator(self)


class _Evaluator(CompiledEvaluator):
    def __init__(self, problem: CompiledProblem) -> None:
        self._shape, count = problem.shape, problem.shape.actions
        self._sub_search = SubSearch(problem.shape)
        addresses = map(address, problem.functions, SIGNATURES.values())
        self._context = _Context(
            **dict(zip(SIGNATURES, addresses, strict=True)),
            low=problem.scale.low,
            high=problem.scale.high,
            root=np.zeros(0, np.int64),
            state=np.zeros(0, np.int64),
            listed=with_room_after(count, np.int64),
            played=with_room_after(count * problem.shape.rave, np.int8),
            weights=np.zeros(count),
            trail=np.zeros(2 * MAX_DEPTH + LONGEST_GAME, np.uint16),
            length=np.zeros(1, np.int64),
            dice=new_dice(),
        )

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked = Jobs(*jobs)
        results = blank_results(self._shape, asked)
        self._run(
            _evaluate, position, asked, results, self._sub_search.prepare(asked, results), stop
        )
        return results

    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        return int(self._run(_simulate, position, serial, rollouts))

    def _run(self, loop: Callable[..., Any], position: Arrays, *arguments: Any) -> Any:
        context = self._context._replace(root=position[0], state=position[0].copy())
        with blaming(lambda: context.trail[: context.length[0]].tolist()):
            return loop(context, *arguments)


@kernel
def make_move(context: _Context, action: int) -> None:
    context.trail[context.length[0]] = action
    context.length[0] += 1
    _play(context.play, (context.state, action))


@kernel
def list_actions(context: _Context) -> int:
    count: int = _actions(context.actions, (context.state, context.listed))
    if not 0 < count <= len(context.listed):
        raise ProblemError("a game that goes on needs from 1 to action_count legal actions")
    return count


@kernel
def weigh_actions(context: _Context, count: int) -> None:
    total = 0.0
    for i in range(count):
        context.weights[i] = _weight(context.weight, (context.state, context.listed[i]))
        total += context.weights[i] if context.weights[i] >= 0 else np.nan
    if not 0 < total < np.inf:
        raise ProblemError("weights must be numbers, not negative or all 0")


@kernel
def checked(context: _Context, outcome: float) -> float:
    if not context.low <= outcome <= context.high:
        raise ProblemError("the outcome is NaN or outside outcome_range")
    return outcome


@routine
def describe(context: _Context, results: Results, row: int) -> None:
    outcome, results.leaves[row].width = _outcome(context.outcome, (context.state,)), 0
    if not np.isnan(outcome):
        results.leaves[row].kind, results.leaves[row].payoff = (
            TERMINAL_NODE,
            checked(context, outcome),
        )
        return
    player, count = _player(context.player, (context.state,)), list_actions(context)
    if not contract.CHANCE <= player <= 1:
        raise ProblemError("player() must be 0, 1 or CHANCE")
    results.leaves[row].kind = CHANCE_NODE if player == contract.CHANCE else DECISION_NODE
    results.leaves[row].mover = max(player, 0)
    if context.weight:
        weigh_actions(context, count)
    for i in range(count):
        if not 0 <= context.listed[i] < len(context.listed):
            raise ProblemError("an action must be at least 0 and below action_count")
        add_action(results, row, context.listed[i], context.weights[i] if context.weight else 1.0)
    rank_actions(results, row)


@kernel
def roll_out(context: _Context) -> float:
    played = context.played
    played[:] = 0
    if context.rollout:
        return float(_rollout(context.rollout, (context.state, context.dice, played)))
    for _ in range(LONGEST_GAME):
        outcome: float = _outcome(context.outcome, (context.state,))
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
def run_job(context: _Context, jobs: Jobs, results: Results, job: int) -> None:
    context.dice[0] = jobs.seed[job]
    for i in range(len(context.root)):
        context.state[i] = context.root[i]
    context.length[0] = 0
    for action in path_of(jobs, job):
        make_move(context, as_int(action))
    if jobs.row[job] != NO_ROW:
        describe(context, results, as_int(jobs.row[job]))
    add_rollout(results, job, checked(context, roll_out(context)))
    for action in range(len(context.played)):
        results.played[job, action] = context.played[action]


@entry
def _evaluate(
    context: _Context, jobs: Jobs, results: Results, sub_search: Serial, stop: Flag
) -> None:
    run_jobs(run_job, context, jobs, results, sub_search, stop)


@entry
def _simulate(context: _Context, serial: Serial, rollouts: int) -> int:
    return run_serial(run_job, context, serial, rollouts)
