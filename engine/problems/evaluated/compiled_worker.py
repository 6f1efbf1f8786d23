"""PUCT's jobs, for a `CompiledGame`: replay and observe each leaf, and call `evaluate` once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.errors import ProblemError, located
from optimistree.engine.kernels.jit import as_int, bind, entry, kernel, routine
from optimistree.engine.kernels.pointers import address, caller
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.problems import compiled_game_jobs as rules
from optimistree.engine.problems.buffers import with_room_after
from optimistree.engine.problems.compiled_game import CompiledGame
from optimistree.engine.problems.compiled_game_jobs import OBSERVE, Context, Integers
from optimistree.engine.problems.evaluated.results import (
    Floats,
    blank_results,
    call_evaluate,
    loaded,
    middle_of,
    rank_options,
)
from optimistree.engine.puct.jobs import CHANCE, Results, Shape
from optimistree.engine.puct.search import LARGEST_BATCH

_observe = caller(OBSERVE)


class CompiledJobs(NamedTuple):
    path: NDArray[np.int32]  # [job, step]
    depth: NDArray[np.int32]  # [job]
    root: NDArray[np.int32]  # [job] the row of the position that its path starts from


class CompiledWorker:
    def __init__(self, game: CompiledGame, shape: Shape, attempts: Attempts) -> None:
        self._shape, self._attempts, self._count = shape, attempts, game.action_count
        self._evaluate, self._observation_shape = loaded(game.evaluate), game.observation_shape
        context = rules.new_context(tuple(game.functions.values()), self._count, 0, *shape.bounds)
        self._context = context._replace(root=game.state.copy(), state=game.state.copy())
        size = int(np.prod(game.observation_shape))
        room = with_room_after(LARGEST_BATCH * size, np.float32)
        self._observations = room.reshape(LARGEST_BATCH, size)
        steps = np.zeros((1, 1), np.int32)
        fixed = self._context, address(game.observe, OBSERVE), self._observations
        results, endings = blank_results(shape, 1, 1)
        jobs = CompiledJobs(steps, steps[0], steps[0])
        self._describe: Callable[..., tuple[int, int]] = bind(
            describe_leaves, *fixed, then=(game.state[None], jobs, results, endings)
        )
        self._fill = bind(fill_in, then=(results, np.zeros((1, 1), np.float32), endings))
        self._rank = bind(rank_options, then=(results.leaves, results.options, endings))

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        count = len(jobs[0])
        results, endings = blank_results(self._shape, count, count * self._count)
        rows = used = 0
        try:
            if not stop[0]:
                rows, used = self._describe(position[0], CompiledJobs(*jobs), results, endings)
        except Exception as error:
            path = self._context.trail[: self._context.length[0]].tolist()
            raise located(str(error), path) from error
        if rows:
            self._fill(results, *self._judge(rows))
            self._rank(results.leaves, results.options, endings)
        return *results[:3], results.options[:used], endings[:used]

    def _judge(self, rows: int) -> tuple[NDArray[np.float32], Floats]:
        """The evaluator gets a copy, which it may keep."""
        batch = self._observations[:rows].reshape(rows, *self._observation_shape).copy()
        priors, values = call_evaluate(self._evaluate, batch, self._attempts, self._shape)
        if values is None:
            values = np.full((rows, 1), middle_of(self._shape.bounds))
        if priors is None:
            priors = np.zeros((0, self._count), np.float32)
        elif (priors := np.ascontiguousarray(priors, np.float32)).shape != (rows, self._count):
            raise ProblemError(
                f"priors must have the shape {rows, self._count}, not {priors.shape}"
            )
        return priors, values


@entry
def key_of(state: Integers) -> np.uint64:
    key = np.uint64(0)
    for word in state:
        key = scramble(key + np.uint64(0x9E3779B97F4A7C15)) ^ np.uint64(word)
    return max(scramble(key), np.uint64(1))


@kernel
def copy_state(target: Integers, source: Integers) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@routine
def look_ahead(context: Context, options: NDArray[Any], endings: Floats) -> None:
    """Play each legal action, for the key of the next position and to see if the game ends."""
    copy_state(context.root, context.state)
    for i in range(len(options)):
        rules.make_move(context, rules.checked_action(context, i))
        option, outcome = options[i], rules.outcome_of(context)
        option.key, option.action = key_of(context.state), context.listed[i]
        option.prior = context.weights[i] if context.weight else 1.0
        endings[i, 0] = outcome if np.isnan(outcome) else rules.checked(context, outcome)
        context.length[0] -= 1
        copy_state(context.state, context.root)


@entry
def describe_leaves(
    context: Context,
    observe: int,
    observations: NDArray[np.float32],
    states: Integers,
    jobs: CompiledJobs,
    results: Results,
    endings: Floats,
) -> tuple[int, int]:
    """Return the rows of observations that were written, and the options."""
    rows = used = 0
    for job in range(len(jobs.depth)):
        copy_state(context.state, states[jobs.root[job]])
        context.length[0] = 0
        for step in range(jobs.depth[job]):
            rules.make_move(context, as_int(jobs.path[job, step]))
        leaf, outcome = results.leaves[job], rules.outcome_of(context)
        leaf.weight = 1
        if not np.isnan(outcome):
            results.values[job, 0] = rules.checked(context, outcome)
            continue
        leaf.mover, count = rules.checked_player(context), rules.list_actions(context)
        if context.weight:
            rules.weigh_actions(context, count)
        look_ahead(context, results.options[used : used + count], endings[used : used + count])
        observation = observations[rows]
        for i in range(len(observation)):
            observation[i] = 0
        _observe(observe, (context.state, observation))
        leaf.width, rows, used = count, rows + 1, used + count
    return rows, used


@entry
def fill_in(results: Results, priors: NDArray[np.float32], values: Floats) -> None:
    """From what `evaluate` gave for the leaves that go on. Chance keeps its own weights."""
    row = used = 0
    for job in range(len(results.leaves)):
        leaf = results.leaves[job]
        if leaf.width:
            results.values[job, 0] = values[row, 0]
            if len(priors) and leaf.mover != CHANCE:
                for option in results.options[used : used + leaf.width]:
                    option.prior = priors[row, option.action]
            row, used = row + 1, used + leaf.width
