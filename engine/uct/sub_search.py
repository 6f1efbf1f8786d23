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
from optimistree.engine.uct.settings import RAVE_START, alone, typed
from optimistree.engine.uct.tree import (
    ROOT,
    STEP,
    Tree,
    edge_bytes,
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
            memory = max(TREE_BYTES, 16 * edge_bytes(self._shape, settings) * self._shape.actions)
            tree = new_tree(self._shape, settings, memory)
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
    inner: Serial,
    stop: Flag,
) -> None:
    """A worker's loop, around a problem's `run_job(context, jobs, results, job)` kernel."""
    for job in range(len(jobs.row)):
        if stop[0]:
            break
        if jobs.rollouts[job] == 1:
            run_job(context, jobs, results, job)
            continue
        above = begin_search(inner, jobs, job)
        while results.values[job].count < jobs.rollouts[job] and not stop[0]:
            choose_leaf(inner, above, jobs.seed[job])
            run_job(context, inner.jobs, inner.results, as_int(0))
            learn(inner, above, jobs, results, job)
        report(inner, jobs, results, job)


@routine
def begin_search(inner: Serial, jobs: Jobs, job: int) -> int:
    """Every path of the small search starts with the job's own. Return its length."""
    empty_tree(inner.tree)
    path = path_of(jobs, job)
    for step in range(len(path)):
        inner.jobs.path[step] = path[step]
    return len(path)


@kernel
def choose_leaf(inner: Serial, above: int, seed: np.uint64) -> None:
    """The tree sees a path from the job's leaf on, and the rules see all of it."""
    inner.jobs.start[0] = above
    ask(inner.tree, inner.settings, inner.jobs, inner.steps, as_int(1), as_int(1), seed)
    value = inner.results.values[0]
    inner.jobs.start[0], value.count, value.total = 0, 0, 0


@kernel
def learn(inner: Serial, above: int, jobs: Jobs, results: Results, job: int) -> None:
    inner.jobs.start[0] = above
    tell(inner.tree, inner.settings, inner.jobs, inner.steps, inner.results)
    results.values[job].count += 1
    results.values[job].total = inner.tree.total[ROOT]
    if is_solved(inner.tree, ROOT):
        results.values[job].count = jobs.rollouts[job]
        results.values[job].total = jobs.rollouts[job] * inner.tree.exact[ROOT]


@routine
def report(inner: Serial, jobs: Jobs, results: Results, job: int) -> None:
    tree, row = inner.tree, jobs.row[job]
    results.values[job].last = inner.results.values[0].last
    for action in range(results.played.shape[1]):
        results.played[job, action] = inner.results.played[0, action]
    if row != NO_ROW and tree.child[ROOT] >= 0:
        describe_root(tree, results, row)
    elif row != NO_ROW and is_solved(tree, ROOT):
        results.leaves[row].kind, results.leaves[row].payoff = TERMINAL_NODE, tree.exact[ROOT]


@kernel
def describe_root(tree: Tree, results: Results, row: int) -> None:
    node, leaf = tree.nodes[0], results.leaves[row]
    leaf.kind, leaf.mover, leaf.width = node.kind, node.mover, node.width
    for i in range(node.width):
        option = results.options[row, i]
        option.action, option.prior = tree.action[node.first + i], tree.prior[node.first + i]
    for i in range(min(node.width, results.edges.shape[1])):
        edge, found = node.first + i, results.edges[row, i]
        found.visits, found.total = tree.visits[edge], tree.total[edge]
        found.exact = tree.exact[edge] if len(tree.exact) else np.nan
        if len(tree.rave_visits):
            found.rave_visits = tree.rave_visits[edge] - RAVE_START
            found.rave_total = tree.rave_total[edge] - RAVE_START / 2
