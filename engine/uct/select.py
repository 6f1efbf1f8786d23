"""The way down: UCT (Kocsis and Szepesvári 2006), with RAVE and priors.

From a node with N visits, take the edge with the largest

    mean  +  exploration * sqrt(ln N / n)  +  prior_weight * sqrt(prior / (1 + n / 30))
          +  puct * prior * sqrt(N) / (3 + n)

where n is the edge's visits. With the first two terms alone, the root's values converge to minimax,
though no useful bound says how soon. They are UCB1, and another bandit's index can take their
place. The third is a progressive bias (Chaslot et al. 2008), and the fourth comes back to likely
moves for as long as the search runs (Silver et al. 2016). RAVE (Gelly and Silver 2011) blends into
the mean each rollout in which the player made the move later.

A rollout counts as a visit from the moment it is asked for, with a poor value until its own comes
back. That virtual loss (Chaslot, Winands and van den Herik 2008) steers the next jobs elsewhere.
The value is only a little under the edge's mean: with many in flight, whole losses bury good moves.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy import float32

from optimistree.engine.dice import Dice, scramble
from optimistree.engine.draws import beta
from optimistree.engine.kernels.confidence import kl_ucb, ucb1, ucb_v
from optimistree.engine.kernels.intrinsics import likely
from optimistree.engine.kernels.jit import entry, generic, kernel, routine
from optimistree.engine.uct.chance import NO_SLOT, neglected_slot, next_outcome
from optimistree.engine.uct.expansion import is_outgrown, open_width
from optimistree.engine.uct.jobs import CHANCE_NODE, MAX_DEPTH, NO_ROW, Jobs
from optimistree.engine.uct.settings import Constants, TreePolicy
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

Index = Callable[..., float32]

PRIOR_VISITS = float32(30)  # how slowly the bias fades; fitted to 9x9 Go self-play
# A job of many rollouts is a poor fit for one edge of a young node, which gets this many itself.
SEARCHES_AT_NODE = 6
TINY = float32(1e-20)  # stands in for zero visits: an untried edge gets a vast, finite bonus


@kernel
def blended_mean(tree: Tree, edge: np.uint64, total: float32, rave_bias: float32) -> float32:
    """(1 - β) mean + β RAVE mean, for β = m / (n + m + n m / rave), with one division."""
    n = float32(tree.visits[edge])
    if not rave_bias:
        return float32((total + TINY / float32(2)) / (n + TINY))
    m = tree.rave_visits[edge]
    trust = float32(1) + m * rave_bias
    return float32((trust * total + tree.rave_total[edge]) / (trust * n + m))


@kernel
def ranked(score: float32, slot: np.uint64) -> np.int64:
    """Pack a score of at least 0 with its slot. An integer maximum vectorises; argmax does not."""
    return (np.int64(float32(score).view(np.int32)) << 32) - np.int64(slot)


@kernel
def hoeffding(_: Dice, __: int, mean: float32, n: float32, threshold: float32) -> float32:
    return float32(ucb1(mean, n + TINY, threshold)) if threshold else mean  # type: ignore[arg-type]


@routine
def other_index(dice: Dice, policy: int, mean: float, n: float, threshold: float) -> float32:
    mean = min(max(mean, 0.0), 1.0)
    if n == 0:
        return 1 / TINY
    if policy == TreePolicy.THOMPSON.value:
        return float32(beta(dice, 1 + n * mean, 1 + n * (1 - mean)))
    if policy == TreePolicy.KL_UCB.value:
        return float32(kl_ucb(mean, n, threshold))
    # The variance of wins and losses, which no other values in [0, 1] exceed.
    return float32(ucb_v(mean, mean * (1 - mean), n, threshold))


@generic
def best_by(index: Index, tree: Tree, settings: Constants, node: Node, visits: int) -> int:
    threshold = float32(settings.exploration**2 / 2 * math.log(max(visits, 1)))
    lean = float32(settings.prior_weight * math.sqrt(PRIOR_VISITS))
    revisit = float32(settings.puct * math.sqrt(visits))
    rave_bias = float32(1 / settings.rave if settings.rave else 0)
    best, worst, factor = np.int64(0), tree.min_max[0].worst[node.mover], tree.min_max[0].factor
    any_proven = node.value > -np.inf
    for slot in range(open_width(settings, node, visits)):
        edge = np.uint64(node.first) + np.uint64(slot)
        n = float32(tree.visits[edge])
        total = float32((tree.total[edge] - tree.visits[edge] * worst) * factor)
        mean = blended_mean(tree, edge, total, rave_bias)
        score = index(tree.dice, settings.policy, mean, n, threshold)
        if lean:
            score += lean * np.sqrt(tree.prior[edge] / (PRIOR_VISITS + n))
        if revisit:
            score += revisit * tree.prior[edge] / (float32(3) + n)
        score = max(score, TINY)
        if any_proven:
            score = score if np.isnan(tree.exact[edge]) else float32(0)
        best = max(best, ranked(score, np.uint64(slot)))
    return int(-best & 0xFFFF)


@routine
def best_by_other_index(tree: Tree, settings: Constants, node: Node, visits: int) -> int:
    return best_by(other_index, tree, settings, node, visits)


@kernel
def best_slot(tree: Tree, settings: Constants, node: Node, visits: int) -> int:
    """Which of a node's edges has the highest score; the first, in a tie."""
    # A call copies all of the tree's fields, and would cost more than a narrow node's choice.
    if likely(settings.policy == TreePolicy.UCB1.value):
        return best_by(hoeffding, tree, settings, node, visits)
    return best_by_other_index(tree, settings, node, visits)


@kernel
def add_virtual_loss(
    tree: Tree, settings: Constants, node: Node, edge: Edge, rollouts: int
) -> float:
    """Rollouts in flight count as visits, each worth the edge's mean less the virtual loss."""
    if not likely(node.kind != CHANCE_NODE):
        tree.pending[edge] += rollouts
        return 0.0
    value = tree.min_max[0].worst[node.mover]
    if settings.virtual_loss < 1 and tree.visits[edge]:
        value += (tree.total[edge] / tree.visits[edge] - value) * (1 - settings.virtual_loss)
    tree.total[edge] += rollouts * value
    return float(rollouts * value)


@kernel
def choose(tree: Tree, settings: Constants, node: Node, visits: int) -> int:
    if not likely(not node.young_below):
        slot = neglected_slot(tree, settings, node, visits)
        if slot != NO_SLOT:
            return slot
    if likely(node.kind != CHANCE_NODE):
        return best_slot(tree, settings, node, visits)
    return next_outcome(tree, settings, node)


@kernel
def descend(tree: Tree, settings: Constants, jobs: Jobs, steps: Steps, job: int) -> Edge:
    """Write one job's path, put virtual loss on it, and return its last edge."""
    edge, end, rollouts = ROOT, np.int64(jobs.start[job]), jobs.rollouts[job]
    tree.visits[ROOT] += rollouts
    while tree.child[edge] >= 0 and not is_solved(tree, edge):
        node, visits = tree.nodes[tree.child[edge]], tree.visits[edge] - rollouts
        if node.width == 0 or (rollouts > 1 and visits < SEARCHES_AT_NODE * rollouts):
            break
        if is_outgrown(settings, node, edge, visits):
            break
        node.in_flight += 1
        slot = choose(tree, settings, node, visits)
        edge = Edge(node.first + slot)
        steps[end].virtual_total = add_virtual_loss(tree, settings, node, edge, rollouts)
        tree.visits[edge] += rollouts
        jobs.path[end], steps[end].slot = tree.action[edge], slot
        end += 1
    jobs.start[job + 1] = end
    return edge


@kernel
def claim(tree: Tree, settings: Constants, leaf: Edge, rollouts: int) -> bool:
    """Whether a job is to list the actions at its end. If so, the next jobs need not."""
    child = tree.child[leaf]
    if is_solved(tree, leaf):
        return False
    if child >= 0 and tree.nodes[child].extent == PARTIAL:
        tree.nodes[child].extent = GROWING
        return True
    if leaf != ROOT and tree.visits[leaf] <= settings.expand_after:
        return False
    if child == LEAF:
        tree.child[leaf] = AWAITED
    # A search below a leaf has statistics to add, even if the node is there or on its way.
    return bool(child == LEAF or rollouts > 1)


@entry
def ask(
    tree: Tree,
    settings: Constants,
    jobs: Jobs,
    steps: Steps,
    count: int,
    rollouts: int,
    seed: np.uint64,
) -> None:
    """Write `count` jobs of `rollouts` rollouts each."""
    rows = 0
    for job in range(count):
        jobs.seed[job] = scramble(seed + np.uint64(tree.visits[ROOT]))
        tree.dice[0] = ~jobs.seed[job]
        jobs.rollouts[job], jobs.row[job] = rollouts, NO_ROW
        leaf = descend(tree, settings, jobs, steps, job)
        shallow = jobs.start[job + 1] - jobs.start[job] < MAX_DEPTH
        if shallow and claim(tree, settings, leaf, rollouts):
            jobs.row[job], rows = rows, rows + 1
