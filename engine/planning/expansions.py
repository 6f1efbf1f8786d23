"""A worker's job for OPD and OP-MDP: take each action in a state, and return the new states.

States are opaque to the root, which only keeps them. Replaying paths instead would cost a call of
the model for each step of depth.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError
from optimistree.engine.kernels.jit import entry, portable
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.loop.splitting import combine, divide, spans
from optimistree.engine.planning.model import SAMPLED, Model, Recipe

Floats = NDArray[np.float64]
Leaves = NDArray[np.int64]


class States(NamedTuple):
    words: Floats
    span: NDArray[np.int64]  # [job, 2] where each state starts and ends in `words`
    leaf: NDArray[np.int64]  # [job] the root's name for it
    seed: NDArray[np.uint64]  # [job]
    outcomes: NDArray[np.int64]  # one element: the most for an action, or 0 to sample one


class Branches(NamedTuple):
    """A message holds these, and then the words of the new states."""

    calls: NDArray[np.int32]  # [job] of the model, one for each branch; 0 if stopped first
    drawn: NDArray[np.bool_]  # [job] whether the model may have drawn a random number
    action: NDArray[np.int32]  # [job, branch], in order
    probability: Floats
    reward: Floats
    done: NDArray[np.bool_]
    span: NDArray[np.int64]  # [job, branch, 2]


def blank_branches(jobs: int, widest: int) -> Branches:
    shape = (jobs, widest)
    return Branches(
        calls=np.zeros(jobs, np.int32),
        drawn=np.zeros(jobs, np.bool_),
        action=np.zeros(shape, np.int32),
        probability=np.zeros(shape),
        reward=np.zeros(shape),
        done=np.zeros(shape, np.bool_),
        span=np.zeros((*shape, 2), np.int64),
    )


@divide.register
def _divide(states: States, parts: int) -> list[Arrays]:
    return [
        states._replace(span=states.span[part], leaf=states.leaf[part], seed=states.seed[part])
        for part in spans(len(states.leaf), parts)
    ]


@combine.register
def _combine(_: States, results: list[Arrays]) -> Arrays:
    starts = np.cumsum([0] + [len(part[-1]) for part in results])
    shifted = [(*part[:-2], part[-2] + starts[i], part[-1]) for i, part in enumerate(results)]
    return combine((), shifted)


@portable
def only_outcome(model: Model, action: int) -> int:
    """For OPD. A model may pad a certain outcome with others that never happen."""
    if model.outcomes == 1:
        return 0
    only = SAMPLED
    for outcome in range(model.list_outcomes(action)):
        if model.weights[outcome] > 0:
            if only != SAMPLED:
                raise ProblemError("merge needs a deterministic model; this has several outcomes")
            only = outcome
    return only


@portable
def expand(model: Model, states: States, branches: Branches, job: int, saved: int) -> int:
    """Write the new states from `saved` on, and return where they end."""
    start, end = int(states.span[job, 0]), int(states.span[job, 1])
    listing, ends = bool(states.outcomes[0]), branches.span[job]
    model.begin_job(states.seed[job])
    branch, saved = 0, int(saved)  # Python adds its own integers faster than NumPy's
    for action in range(model.action_count):
        model.load(states.words, start, end)
        certain = only_outcome(model, action) if model.outcomes and not listing else SAMPLED
        for outcome in range(model.list_outcomes(action) if listing else 1):
            probability = model.weights[outcome] if listing else 1.0
            if probability == 0:
                continue
            if outcome:
                model.load(states.words, start, end)
            reward, done = model.step(action, outcome if listing else certain)
            branches.action[job, branch], branches.probability[job, branch] = action, probability
            branches.reward[job, branch], branches.done[job, branch] = reward, done
            ends[branch, 0] = saved
            ends[branch, 1] = saved = saved if done else model.save(saved)
            branch += 1
    branches.calls[job] = branch
    model.end_job(states.seed[job])
    return saved


@entry
def _evaluate(model: Model, states: States, branches: Branches, stop: Flag) -> int:
    model.begin_batch(states.seed[0])
    saved = 0
    for job in range(len(states.seed)):
        if not stop[0]:
            saved = expand(model, states, branches, job, saved)
    return saved


class ExpansionEvaluator:
    WATCHES_CLOSELY = False

    def __init__(self, recipe: Recipe) -> None:
        self._runner = recipe.runner()
        self._actions = recipe.action_count

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        states = States(*jobs)
        branches = blank_branches(len(states.seed), self._actions * max(states.outcomes[0], 1))
        end = self.run(_evaluate, position[0], states, branches, states, branches, stop)
        return *branches, self._runner.saved[:end].copy()

    def run(
        self, loop: Callable[..., Any], root: Floats, states: States, new: Branches, *arguments: Any
    ) -> Any:
        self._runner.watch_for_draws(self.WATCHES_CLOSELY)
        try:
            outcome = self._runner.run(loop, root, new.done.size, *arguments)
        except ProblemError as error:
            error.leaf = int(states.leaf[new.calls.argmin()])  # the first job not to finish
            raise
        new.drawn[:] = self._runner.has_drawn()
        return outcome
