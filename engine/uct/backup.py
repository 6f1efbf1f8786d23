"""The way up: each result replaces its virtual loss, feeds RAVE, and may add a node."""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from optimistree.engine.kernels.intrinsics import likely
from optimistree.engine.kernels.jit import entry, kernel, routine
from optimistree.engine.uct.chance import note_young_outcomes, reweigh
from optimistree.engine.uct.expansion import expand, open_width
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    FULL_CREDIT,
    NO_ROW,
    Jobs,
    Results,
)
from optimistree.engine.uct.min_max import observe, scaled, view
from optimistree.engine.uct.settings import Constants
from optimistree.engine.uct.solver import at_least_proven, prove_upwards
from optimistree.engine.uct.tree import (
    AWAITED,
    GROWING,
    LEAF,
    PARTIAL,
    ROOT,
    Edge,
    Node,
    Steps,
    Tree,
    is_solved,
)

RAVE_END = 2**20  # by this many visits RAVE has converged, and float32 would soon drop updates


@kernel
def lift_virtual_loss(tree: Tree, jobs: Jobs, steps: Steps, job: int) -> int:
    """Undo `descend`, leave the job's edges in `tree.path_edges`, and return its depth."""
    start = np.int64(jobs.start[job])
    depth = np.int64(jobs.start[job + 1]) - start
    edge = ROOT
    tree.visits[ROOT] -= jobs.rollouts[job]
    for step in range(depth):
        tree.path_edges[step] = edge
        node = tree.nodes[tree.child[edge]]
        node.in_flight -= 1
        edge = Edge(node.first + steps[start + step].slot)
        tree.visits[edge] -= jobs.rollouts[job]
        tree.total[edge] -= steps[start + step].virtual_total
        if node.kind != DECISION_NODE:
            tree.pending[edge] -= jobs.rollouts[job]
    tree.path_edges[depth] = edge
    if jobs.row[job] != NO_ROW:
        stop_waiting(tree, edge)
    return int(depth)


@kernel
def stop_waiting(tree: Tree, edge: Edge) -> None:
    """The job that was to list the actions below this edge is no longer in flight."""
    child = tree.child[edge]
    if child == AWAITED:
        tree.child[edge] = LEAF
    elif child >= 0 and tree.nodes[child].extent == GROWING:
        tree.nodes[child].extent = PARTIAL


@routine
def update_rave(
    tree: Tree, node: Node, width: np.uint64, played: NDArray[np.int8], value: float
) -> None:
    """Credit `value` to each edge whose action the node's mover was the first to play."""
    first = np.uint64(node.first)
    # Gathering has a loop to itself, so that the arithmetic can be vectorised.
    for slot in range(width):
        tree.credit[slot] = played[tree.action[first + np.uint64(slot)]]
    unit = float32((-1 if node.mover else 1) / FULL_CREDIT)
    for slot in range(width):
        weight = max(unit * float32(tree.credit[slot]), float32(0))
        tree.rave_visits[first + np.uint64(slot)] += weight
        tree.rave_total[first + np.uint64(slot)] += weight * float32(value)


@kernel
def back_up(
    tree: Tree, settings: Constants, jobs: Jobs, results: Results, job: int, depth: int
) -> None:
    """Add one result to the edges in `tree.path_edges`, from the leaf to the root."""
    count, total, last = (
        results.values[job].count,
        results.values[job].total,
        results.values[job].last,
    )
    played, min_max = results.played[job], tree.min_max[0]
    if depth == 0 or not len(results.reward):
        observe(min_max, last)
        observe(min_max, total / count if count > 1 else last)
    for step in range(depth, 0, -1):
        edge, above = tree.path_edges[step], tree.path_edges[step - 1]
        node = tree.nodes[tree.child[above]]
        if len(results.reward):
            reward = results.reward[jobs.start[job] + step - 1]
            total = count * reward + settings.discount * total
            last = reward + settings.discount * last
            if node.kind == DECISION_NODE:
                observe(min_max, last)
        gain = view(min_max, node.mover, total, count)
        tree.visits[edge] += count
        tree.total[edge] += gain
        if not likely(node.kind == DECISION_NODE):
            total = reweigh(tree, node)
            continue
        if settings.solve and node.value > min_max.worst[node.mover]:
            total = view(min_max, node.mover, at_least_proven(tree, node, edge, gain, count), count)
        if settings.rave:
            played[tree.action[edge]] = -FULL_CREDIT if node.mover else FULL_CREDIT
            if tree.visits[above] < RAVE_END:
                width = open_width(settings, node, tree.visits[above])
                value = scaled(min_max, node.mover, view(min_max, node.mover, last, 1.0), 1.0)
                update_rave(tree, node, width, played, value)
    tree.visits[ROOT] += count
    tree.total[ROOT] += total


@entry
def tell(tree: Tree, settings: Constants, jobs: Jobs, steps: Steps, results: Results) -> int:
    """Back up a batch, and return the number of rollouts in it."""
    rollouts = 0
    for job in range(len(jobs.row)):
        depth = lift_virtual_loss(tree, jobs, steps, job)
        leaf = tree.path_edges[depth]
        if results.values[job].count == 0:
            continue
        if jobs.row[job] != NO_ROW:
            expand(tree, settings, leaf, results, jobs.row[job])
            if results.leaves[jobs.row[job]].kind == CHANCE_NODE:
                note_young_outcomes(tree, depth)
        if is_solved(tree, leaf):
            results.values[job].last = tree.exact[leaf]
            results.values[job].total = results.values[job].count * tree.exact[leaf]
            prove_upwards(tree, depth)
        back_up(tree, settings, jobs, results, job, depth)
        rollouts += results.values[job].count
    return rollouts


@entry
def cancel(tree: Tree, jobs: Jobs, steps: Steps) -> None:
    for job in range(len(jobs.row)):
        lift_virtual_loss(tree, jobs, steps, job)
