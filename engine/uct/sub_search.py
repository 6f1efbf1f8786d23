"""A job of many rollouts: a small search of its own, in the worker, below the job's leaf.

The root gets what that many serial visits to the leaf would have given it: their total, and the
leaf's node with its edges' statistics. The nodes further down are thrown away. So the root pays for
one job, and a round trip takes the search many moves deeper instead of one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from optimistree.engine.kernels.jit import as_int, generic, kernel, routine
from optimistree.engine.loop.protocol import Flag
from optimistree.engine.uct.backup import tell
from optimistree.engine.uct.jobs import (
    MAX_DEPTH,
    NO_ROW,
    TERMINAL_NODE,
    Jobs,
    Results,
    Shape,
    blank_jobs,
    blank_results,
    path_of,
)
from optimistree.engine.uct.select import ask
from optimistree.engine.uct.serial import Serial
from optimistree.engine.uct.settings import alone, rave_start, typed
from optimistree.engine.uct.tree import (
    EDGE_BYTES,
    ROOT,
    STEP,
    Tree,
    empty_tree,
    is_solved,
    new_tree,
)

TREE_BYTES = 2**25  # for each thread; a tree that fills it just stops growing


class SubSearch:
    """One thread's tree and buffers for such searches."""

    def __init__(self, shape: Shape) -> None:
        self._shape, self._terms = shape, b""

    def prepare(self, jobs: Jobs, results: Results) -> Serial:
        if jobs.settings.tobytes() != self._terms:
            self._terms, settings = jobs.settings.tobytes(), alone(typed(jobs.settings))
            memory = max(TREE_BYTES, 16 * EDGE_BYTES * self._shape.actions)
            tree = new_tree(self._shape, memory, settings.solve)
            path, steps = np.zeros(2 * MAX_DEPTH, np.uint16), np.zeros(2 * MAX_DEPTH, STEP)
            one = blank_jobs(1, settings)._replace(path=path)
            buffers = one, steps, blank_results(self._shape, one)
            self._serial = Serial(tree, settings, *buffers, np.uint64(0))
        if len(results.sums):
            return self._serial._replace(results=self._serial.results._replace(sums=results.sums))
        return self._serial


@generic
def run_jobs(
    run_job: Callable[..., None],
    context: Any,
    jobs: Jobs,
    results: Results,
    sub_search: Serial,
    stop: Flag,
) -> None:
    """A worker's loop, around a problem's `run_job(context, jobs, results, job)` kernel."""
    for job in range(len(jobs.row)):
        if stop[0]:
            break
        if jobs.rollouts[job] == 1:
            run_job(context, jobs, results, job)
            continue
        above = begin_search(sub_search, jobs, job)
        while results.count[job] < jobs.rollouts[job] and not stop[0]:
            choose_leaf(sub_search, above, jobs.seed[job])
            run_job(context, sub_search.jobs, sub_search.results, as_int(0))
            learn(sub_search, above, jobs, results, job)
        report(sub_search, jobs, results, job)


@routine
def begin_search(sub_search: Serial, jobs: Jobs, job: int) -> int:
    """Every path of the small search starts with the job's own. Return its length."""
    empty_tree(sub_search.tree)
    path = path_of(jobs, job)
    for step in range(len(path)):
        sub_search.jobs.path[step] = path[step]
    return len(path)


@kernel
def choose_leaf(sub_search: Serial, above: int, seed: np.uint64) -> None:
    """The tree sees a path from the job's leaf on, and the rules see all of it."""
    sub_search.jobs.start[0] = above
    ask(
        sub_search.tree,
        sub_search.settings,
        sub_search.jobs,
        sub_search.steps,
        as_int(1),
        as_int(1),
        seed,
    )
    sub_search.jobs.start[0], sub_search.results.count[0], sub_search.results.total[0] = 0, 0, 0


@kernel
def learn(sub_search: Serial, above: int, jobs: Jobs, results: Results, job: int) -> None:
    sub_search.jobs.start[0] = above
    tell(
        sub_search.tree, sub_search.settings, sub_search.jobs, sub_search.steps, sub_search.results
    )
    results.count[job] += 1
    results.total[job] = sub_search.tree.total[ROOT]
    if is_solved(sub_search.tree, ROOT):
        results.count[job] = jobs.rollouts[job]
        results.total[job] = jobs.rollouts[job] * sub_search.tree.exact[ROOT]


@routine
def report(sub_search: Serial, jobs: Jobs, results: Results, job: int) -> None:
    tree, row = sub_search.tree, jobs.row[job]
    results.last[job] = sub_search.results.last[0]
    for action in range(results.played.shape[1]):
        results.played[job, action] = sub_search.results.played[0, action]
    if row != NO_ROW and tree.child[ROOT] >= 0:
        describe_root(tree, rave_start(sub_search.settings), results, row)
    elif row != NO_ROW and is_solved(tree, ROOT):
        results.kind[row], results.payoff[row] = TERMINAL_NODE, tree.exact[ROOT]


@kernel
def describe_root(tree: Tree, start: float, results: Results, row: int) -> None:
    node = tree.nodes[0]
    results.kind[row], results.mover[row], results.width[row] = node.kind, node.mover, node.width
    for i in range(node.width):
        edge = node.first + i
        results.action[row, i], results.prior[row, i] = tree.action[edge], tree.prior[edge]
    for i in range(min(node.width, results.learned.shape[1])):
        edge, learned = node.first + i, results.learned[row, i]
        learned[0], learned[1] = tree.visits[edge], tree.total[edge]
        learned[2], learned[3] = tree.rave_visits[edge] - start, tree.rave_total[edge] - start / 2
        if results.proven.shape[1]:
            results.proven[row, i] = tree.exact[edge]
