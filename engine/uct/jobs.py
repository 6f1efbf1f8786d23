"""What UCT asks of a worker, and what it is told.

A job is a path of actions from the root. The worker replays it, describes the leaf if asked to,
and rolls out. Values take the view of player 0; player 1 wants them low. They lie in [0, 1], unless
the problem's shape gives other bounds. Sums of rewards may exceed the upper one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, generic, kernel, portable, routine
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.loop.splitting import combine, divide, spans

DECISION_NODE, CHANCE_NODE, TERMINAL_NODE = 0, 1, 2
UNKNOWN_NODE = 3  # luck ended the game on the way to the leaf, so a later job must describe it
NO_ROW = -1
MAX_ACTIONS = 2**16 - 1
MAX_DEPTH = 255  # the longest path; the tree grows no deeper
FULL_CREDIT = 127  # in `Results.played`, for a move made at once
LEARNED_WIDTH = 64  # the edges of a row whose statistics a job of many rollouts reports


class Shape(NamedTuple):
    """All that the root knows about a problem."""

    actions: int  # actions are the integers below this
    sums: int = 0  # the length of `Results.sums`
    rave: bool = False  # whether workers fill in `Results.played`
    rewards: bool = False  # and `Results.reward`
    searches: bool = False  # whether workers can search below a leaf, as `below.py` does
    bounds: tuple[float, float] | None = None  # of a payoff or a reward; see `min_max.py`


class Jobs(NamedTuple):
    path: NDArray[np.uint16]  # the actions of all jobs, end to end
    start: NDArray[np.uint32]  # [job + 1] where each job's actions start
    row: NDArray[np.int32]  # [job] the row in which to describe the leaf, or NO_ROW
    rollouts: NDArray[np.int32]  # [job] how many to make from the leaf
    seed: NDArray[np.uint64]  # [job]
    settings: NDArray[np.float64]  # the root's, for a search below a leaf


class Results(NamedTuple):
    count: NDArray[np.int32]  # type: ignore[assignment]  # [job] rollouts made; 0 if stopped first
    total: NDArray[np.float64]  # [job] the sum of their values, from the leaf onwards
    last: NDArray[np.float64]  # [job] the value of the last one, which `played` describes
    played: NDArray[np.int8]  # [job, action] RAVE credit; negative if player 1 played it first
    reward: NDArray[np.float64]  # for each step in `Jobs.path`; it may differ from visit to visit
    sums: NDArray[np.float32]  # whatever else the problem sums over rollouts, such as ownership
    kind: NDArray[np.uint8]  # [row] DECISION_NODE, CHANCE_NODE, TERMINAL_NODE or UNKNOWN_NODE
    mover: NDArray[np.uint8]  # [row] 0 or 1
    payoff: NDArray[np.float64]  # [row] the value of a terminal leaf
    width: NDArray[np.int32]  # [row] the number of actions or outcomes
    action: NDArray[np.uint16]  # [row, i]
    prior: NDArray[np.float32]  # [row, i] priors or probabilities, which sum to 1
    learned: NDArray[np.float32]  # [row, i, 4] visits, total, and the same for RAVE
    proven: NDArray[np.float64]  # [row, i] exact values, or NaN; empty unless solving


def blank_jobs(jobs: int, settings: Sequence[float]) -> Jobs:
    return Jobs(
        path=np.empty(jobs * MAX_DEPTH, np.uint16),
        start=np.zeros(jobs + 1, np.uint32),
        row=np.zeros(jobs, np.int32),
        rollouts=np.zeros(jobs, np.int32),
        seed=np.zeros(jobs, np.uint64),
        settings=np.array(settings, np.float64),
    )


def blank_results(shape: Shape, jobs: Jobs, proofs: bool = False) -> Results:
    count, rows = len(jobs.row), int(jobs.row.max()) + 1
    learned = min(shape.actions, LEARNED_WIDTH) * bool(jobs.rollouts[0] > 1)
    return Results(
        count=np.zeros(count, np.int32),
        total=np.zeros(count, np.float64),
        last=np.zeros(count, np.float64),
        played=np.zeros((count, shape.actions * shape.rave), np.int8),
        reward=np.zeros(len(jobs.path) * shape.rewards, np.float64),
        sums=np.zeros(shape.sums, np.float32),
        kind=np.zeros(rows, np.uint8),
        mover=np.zeros(rows, np.uint8),
        payoff=np.zeros(rows, np.float64),
        width=np.zeros(rows, np.int32),
        action=np.zeros((rows, shape.actions), np.uint16),
        prior=np.zeros((rows, shape.actions), np.float32),
        learned=np.zeros((rows, learned, 4), np.float32),
        proven=np.zeros((rows, learned * proofs)),
    )


@generic
def path_of(jobs: Jobs, job: int) -> NDArray[np.uint16]:
    return jobs.path[jobs.start[job] : jobs.start[job + 1]]


@portable
def add_rollout(results: Results, job: int, value: float) -> None:
    results.count[job] += 1
    results.total[job] += value
    results.last[job] = value


@kernel
def add_action(results: Results, row: int, action: int, weight: float) -> None:
    i = results.width[row]
    results.action[row, i], results.prior[row, i], results.width[row] = action, weight, i + 1


@kernel
def rank_actions(results: Results, row: int) -> None:
    rank(results.action[row], results.prior[row], as_int(results.width[row]))


@routine
def rank(actions: NDArray[np.uint16], priors: NDArray[np.float32], width: int) -> None:
    """Turn a row's weights into priors, with the largest first, as widening needs."""
    gap = width
    while gap > 1:  # Shell's sort, since a kernel has no memory for Numba's own
        gap = max(gap * 3 // 10, 1)
        for i in range(gap, width):
            if priors[i - gap] < priors[i]:
                _insert(actions, priors, np.uint64(i), np.uint64(gap))
    total = 0.0
    for i in range(width):
        total += priors[i]
    for i in range(width):
        priors[i] /= total


@kernel
def _insert(actions: NDArray[Any], priors: NDArray[Any], i: np.uint64, gap: np.uint64) -> None:
    action, prior = actions[i], priors[i]
    while i >= gap and priors[i - gap] < prior:
        actions[i], priors[i] = actions[i - gap], priors[i - gap]
        i -= gap
    actions[i], priors[i] = action, prior


@divide.register
def _divide(jobs: Jobs, parts: int) -> list[Arrays]:
    divided: list[Arrays] = []
    rows_before = np.cumsum(jobs.row != NO_ROW, dtype=np.int32) - (jobs.row != NO_ROW)
    for span in spans(len(jobs.row), parts):
        start = jobs.start[span.start : span.stop + 1]
        row = np.maximum(jobs.row[span] - rows_before[span.start], NO_ROW)
        path, rest = jobs.path[start[0] : start[-1]], (jobs.rollouts[span], jobs.seed[span])
        divided.append((path, start - start[0], row, *rest, jobs.settings))
    return divided


@combine.register
def _combine(_: Jobs, results: list[Arrays]) -> Arrays:
    fields = dict(zip(Results._fields, zip(*results, strict=True), strict=True))
    widest = max(action.shape[1] for action in fields["action"])
    for name in ("action", "prior"):  # a plain Python game's rows are only as wide as they must be
        fields[name] = tuple(
            np.pad(part, ((0, 0), (0, more))) if (more := widest - part.shape[1]) else part
            for part in fields[name]
        )
    return tuple(
        np.sum(parts, axis=0) if name == "sums" else np.concatenate(parts)
        for name, parts in fields.items()
    )
