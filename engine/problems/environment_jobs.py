"""UCT's jobs, for an environment.

Where the model lists an action's outcomes, a chance node follows each decision, and the plan is a
policy. Where it can only be sampled, the tree has actions alone, and the plan is open-loop.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, entry, portable
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.planning.model import SAMPLED, Model
from optimistree.engine.problems.compiled_environment import CompiledRecipe
from optimistree.engine.problems.environment import Recipe
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    NO_ROW,
    TERMINAL_NODE,
    Jobs,
    Results,
    Shape,
    add_rollout,
    blank_results,
    rank,
)
from optimistree.engine.uct.serial import CompiledEvaluator, Serial, run_serial

Context = tuple[Model, float, int]  # with γ and the horizon


def shape_of(recipe: Recipe) -> Shape:
    """The one sum counts model calls."""
    return Shape(max(recipe.action_count, recipe.outcomes), sums=1, rewards=True, bounds=(0, 1))


@portable
def edge_discount(gamma: float, outcomes: int) -> float:
    """With chance nodes a step is two edges, which share its discount."""
    return math.sqrt(gamma) if outcomes else gamma


@portable
def replay(context: Context, jobs: Jobs, results: Results, job: int) -> tuple[int, bool]:
    """Return the steps taken, and whether the episode ended."""
    model, gamma, _ = context
    edges, steps, done = 2 if model.outcomes else 1, 0, False
    scale = edge_discount(gamma, model.outcomes) / gamma
    model.restart()
    start, end = as_int(jobs.start[job]), as_int(jobs.start[job + 1])
    results.reward[start:end] = 0
    for edge in range(start + edges - 1, end, edges):
        reward = model.zero
        if not done:
            outcome = as_int(jobs.path[edge]) if model.outcomes else SAMPLED
            reward, done = model.step(as_int(jobs.path[edge + 1 - edges]), outcome)
            steps += 1
        results.reward[edge] = reward * scale
    return steps, done


@portable
def describe(model: Model, results: Results, row: int, action: int, over: bool) -> None:
    """`action` is the one that awaits its outcome, or SAMPLED if there is none."""
    leaf = results.leaves[row]
    leaf["kind"] = TERMINAL_NODE if over else DECISION_NODE if action == SAMPLED else CHANCE_NODE
    count = as_int(0)
    if not over and action == SAMPLED:
        model.list_priors()
        count = model.action_count
    elif not over:
        count = model.list_outcomes(action)
    leaf["width"] = write_row(model.weights[:count], action == SAMPLED, results.options[row])


@entry
def write_row(weights: NDArray[np.float64], zeros: bool, options: NDArray[Any]) -> int:
    """Compiled for a Python model too, since a row may have thousands of actions."""
    width = as_int(0)
    for i in range(len(weights)):
        if zeros or weights[i] > 0:
            options[width].action, options[width].prior = i, weights[i]
            width += 1
    rank(options, width)
    return width


@portable
def roll_out(context: Context, job: int, action: int, left: int) -> tuple[float, int]:
    """The discounted return, with a reward of 0 for ever after, and the steps taken."""
    model, gamma, _ = context
    total, weight, steps, done = 0.0, 1.0, 0, False
    while steps < left and not done:
        reward, done = model.step(model.rollout_action() if action == SAMPLED else action, SAMPLED)
        total, weight, steps, action = total + weight * reward, weight * gamma, steps + 1, SAMPLED
    if not done and left >= 0:
        model.guess_later(job, weight)
    return total + weight * model.zero / (1 - gamma), steps


@portable
def run_job(context: Context, jobs: Jobs, results: Results, job: int) -> None:
    model, gamma, horizon = context
    model.begin_job(jobs.seed[job])
    steps, done = replay(context, jobs, results, job)
    depth = as_int(jobs.start[job + 1]) - as_int(jobs.start[job])
    waiting = model.outcomes > 0 and depth % 2 == 1
    action = as_int(jobs.path[jobs.start[job + 1] - 1]) if waiting else SAMPLED
    if jobs.row[job] != NO_ROW:
        # An open-loop path that ended this time may go on the next.
        over = (done or depth == 2 * horizon) if model.outcomes else depth == horizon
        if done and not over:
            model.restart()
        describe(model, results, as_int(jobs.row[job]), action, over)
    value, more = roll_out(context, job, action, -1 if done else horizon - steps)
    add_rollout(results, job, value / edge_discount(gamma, model.outcomes) if waiting else value)
    results.sums[0] += steps + more


@entry
def _evaluate(
    model: Model, terms: NDArray[np.float64], jobs: Jobs, results: Results, stop: Flag
) -> None:
    model.begin_batch(jobs.seed[0])
    for job in range(len(jobs.row)):
        if not stop[0]:
            run_job((model, terms[0], int(terms[1])), jobs, results, job)
    model.add_guesses(results.values["total"], results.values["last"], terms[0])


@entry
def _simulate(model: Model, terms: NDArray[np.float64], serial: Serial, rollouts: int) -> int:
    return run_serial(run_job, (model, terms[0], int(terms[1])), serial, rollouts)


class UctEvaluator:
    """A position is the state, and then γ and the horizon."""

    def __init__(self, recipe: Recipe) -> None:
        self._runner: Any = recipe.runner()
        self._shape = shape_of(recipe)

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        results = blank_results(self._shape, Jobs(*jobs))
        self._runner.run(_evaluate, position[0], 0, position[1], Jobs(*jobs), results, stop)
        return results


class _CompiledUctEvaluator(UctEvaluator, CompiledEvaluator):
    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        return int(self._runner.run(_simulate, position[0], 0, position[1], serial, rollouts))


def uct_evaluator(recipe: Recipe) -> UctEvaluator:
    return (_CompiledUctEvaluator if isinstance(recipe, CompiledRecipe) else UctEvaluator)(recipe)
