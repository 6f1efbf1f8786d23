"""What UCT asks of a worker, and what it is told.

A job is a path of actions from the root. The worker replays it, describes the leaf if asked to,
and rolls out. Values take the view of player 0; player 1 wants them low. They lie in [0, 1], unless
the problem's shape gives other bounds. Sums of rewards may exceed the upper one.
"""

import pickle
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
SEARCHED_WIDTH = 64  # the edges of a row whose statistics a job of many rollouts reports


class Shape(NamedTuple):
    """All that the root knows about a problem."""

    actions: int  # actions are the integers below this
    sums: int = 0  # the length of `Results.sums`
    rave: bool = False  # whether workers fill in `Results.played`
    rewards: bool = False  # and `Results.reward`
    searches: bool = False  # whether workers can search below a leaf, as `sub_search.py` does
    chance: bool = True  # whether a leaf may be a chance node
    bounds: tuple[float, float] | None = None  # of a payoff or a reward; see `min_max.py`


class Jobs(NamedTuple):
    path: NDArray[np.uint16]  # the actions of all jobs, end to end
    start: NDArray[np.uint32]  # [job + 1] where each job's actions start
    row: NDArray[np.int32]  # [job] the row in which to describe the leaf, or NO_ROW
    rollouts: NDArray[np.int32]  # [job] how many to make from the leaf
    seed: NDArray[np.uint64]  # [job]
    settings: NDArray[np.float64]  # the root's, for a search below a leaf


VALUE = np.dtype(
    [
        ("total", np.float64),  # the sum of the rollouts' values, from the leaf onwards
        ("last", np.float64),  # the value of the last one, which `played` describes
        ("count", np.int64),  # the rollouts made; 0 if the job was stopped first
    ]
)
LEAF_RECORD = np.dtype(
    [
        ("payoff", np.float64),  # of a terminal leaf
        ("width", np.int32),  # the number of actions or outcomes
        ("kind", np.uint16),  # one of the four kinds of node
        ("mover", np.uint16),  # 0 or 1
    ]
)
OPTION = np.dtype([("prior", np.float32), ("action", np.uint16)])  # a row's priors sum to 1
EDGE = np.dtype(
    [
        ("exact", np.float64),  # the proven value, or NaN
        *[(name, np.float32) for name in ("visits", "total", "rave_visits", "rave_total")],
    ]
)


class Results(NamedTuple):
    """The first three parts are always there. The others are empty unless they are needed."""

    values: NDArray[Any]  # [job] records of VALUE
    leaves: NDArray[Any]  # [row] records of LEAF_RECORD
    options: NDArray[Any]  # [row, i] records of OPTION, the likeliest first
    edges: NDArray[Any]  # [row, i] records of EDGE: what a search below the leaf found
    played: NDArray[np.int8]  # [job, action] RAVE credit; negative if player 1 played it first
    reward: NDArray[np.float64]  # for each step in `Jobs.path`; it may differ from visit to visit
    sums: NDArray[np.float32]  # whatever else the problem sums over rollouts, such as ownership

    @classmethod
    def of(cls, arrays: Arrays) -> "Results":
        """A message carries records as plain bytes."""
        records = map(np.ndarray.view, arrays, (VALUE, LEAF_RECORD, OPTION, EDGE))
        return cls._make([*records, *arrays[4 : len(cls._fields)]])


def record_of(payoff: float, actions: Any) -> NDArray[np.uint8]:
    """A whole rollout that is a worker's best so far. Any number may follow the `Results`."""
    return np.frombuffer(pickle.dumps((payoff, actions)), np.uint8)


def blank_jobs(jobs: int, settings: Sequence[float]) -> Jobs:
    return Jobs(
        path=np.empty(jobs * MAX_DEPTH, np.uint16),
        start=np.zeros(jobs + 1, np.uint32),
        row=np.zeros(jobs, np.int32),
        rollouts=np.zeros(jobs, np.int32),
        seed=np.zeros(jobs, np.uint64),
        settings=np.array(settings, np.float64),
    )


def blank_results(shape: Shape, jobs: Jobs) -> Results:
    count, rows = len(jobs.row), int(jobs.row.max()) + 1
    searched = min(shape.actions, SEARCHED_WIDTH) * bool(jobs.rollouts[0] > 1)
    return Results(
        values=np.zeros(count, VALUE),
        leaves=np.zeros(rows, LEAF_RECORD),
        options=np.zeros((rows, shape.actions), OPTION),
        edges=np.zeros((rows, searched), EDGE),
        played=np.zeros((count, shape.actions * shape.rave), np.int8),
        reward=np.zeros(len(jobs.path) * shape.rewards, np.float64),
        sums=np.zeros(shape.sums, np.float32),
    )


@generic
def path_of(jobs: Jobs, job: int) -> NDArray[np.uint16]:
    return jobs.path[jobs.start[job] : jobs.start[job + 1]]


@portable
def add_rollout(results: Results, job: int, value: float) -> None:
    found = results.values[job]
    found["count"], found["total"], found["last"] = (
        found["count"] + 1,
        found["total"] + value,
        value,
    )


@kernel
def add_action(results: Results, row: int, action: int, weight: float) -> None:
    option = results.options[row, results.leaves[row].width]
    option.action, option.prior = action, weight
    results.leaves[row].width += 1


@kernel
def rank_actions(results: Results, row: int) -> None:
    rank(results.options[row], as_int(results.leaves[row].width))


@routine
def rank(options: NDArray[Any], width: int) -> None:
    """Turn a row's weights into priors, with the largest first, as widening needs."""
    gap = width
    while gap > 1:  # Shell's sort, since a kernel has no memory for Numba's own
        gap = max(gap * 3 // 10, 1)
        for i in range(gap, width):
            if options[i - gap].prior < options[i].prior:
                _insert(options, np.uint64(i), np.uint64(gap))
    total = 0.0
    for i in range(width):
        total += options[i].prior
    for i in range(width):
        options[i].prior /= total


@kernel
def _insert(options: NDArray[Any], i: np.uint64, gap: np.uint64) -> None:
    action, prior = options[i].action, options[i].prior
    while i >= gap and options[i - gap].prior < prior:
        options[i] = options[i - gap]
        i -= gap
    options[i].action, options[i].prior = action, prior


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
    values, leaves, options, edges, played, reward, sums = zip(
        *map(Results.of, results), strict=True
    )
    # A plain Python game's rows are only as wide as they must be.
    rows = np.zeros((sum(map(len, options)), max(part.shape[1] for part in options)), OPTION)
    for part, end in zip(options, np.cumsum(list(map(len, options))), strict=True):
        rows[end - len(part) : end, : part.shape[1]] = part
    joined = [_join(parts) for parts in (values, leaves, edges, played, reward)]
    records = (record for part in results for record in part[len(Results._fields) :])
    return (*joined[:2], rows, *joined[2:], sum(sums[1:], sums[0]), *records)


def _join(parts: Arrays) -> NDArray[Any]:
    """Unless it is told the type, NumPy compares each part's fields in Python."""
    return np.concatenate(parts, dtype=parts[0].dtype)
