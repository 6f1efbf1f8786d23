"""The tree of action sequences that the open-loop planners share. It holds only those played.

No bound depends on the number of episodes so far, so an episode changes only its own path.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, roll, scramble
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.planning.bounds import HOO, Rule, bound
from optimistree.engine.planning.episodes import Episodes, Rewards, play_episode
from optimistree.engine.planning.model import Model
from optimistree.engine.planning.reward_range import plausible_ends

NONE = 0  # the root, the empty prefix, is nobody's child
STALE = np.nan
DRIFT = 0.1  # of the assumed range of rewards; a smaller change is not worth new bounds

PREFIX = np.dtype(
    [
        ("gains", np.float64),  # the sum of the gains of its last action
        ("returns", np.float64),  # the sum of its episodes' whole discounted gains
        ("below", np.float64),  # the largest bound among its children; ∞ while one is missing
        ("bound", np.float64),  # STALE until it is needed
        ("pulls", np.int32),  # the episodes that began with it, those in flight too
        ("finished", np.int32),
        ("child", np.int32),  # the newest
        ("sibling", np.int32),  # the next older
        ("best", np.int32),  # the child that `below` comes from
        ("ended", np.int32),  # the episodes that were over by its last action
        ("depth", np.int32),
        ("children", np.uint16),
        ("action", np.uint16),
    ]
)


class Tree(NamedTuple):
    prefixes: NDArray[Any]  # records of PREFIX; a prefix comes after its parent
    used: NDArray[np.int64]  # one element
    dice: Dice
    rewards: NDArray[Any]  # one record of REWARD_RANGE
    squares: NDArray[np.float64]  # [first action] the sum of the squares of its `returns`


@kernel
def add_child(tree: Tree, rule: Rule, index: int) -> int:
    """Untried actions are all alike, so take them in turn from a random start."""
    parent, new = tree.prefixes[index], tree.used[0]
    child = tree.prefixes[new]
    if parent.children:
        child.action = (tree.prefixes[parent.child].action + 1) % rule.actions
    else:
        child.action = roll(tree.dice, rule.actions)
    child.below, child.depth, child.sibling = np.inf, parent.depth + 1, parent.child
    parent.child, parent.children = new, parent.children + 1
    tree.used[0] += 1
    return as_int(new)


@routine
def refresh(tree: Tree, rule: Rule, index: int) -> None:
    """Find a prefix's best child: that of the largest bound, and in a tie the least played."""
    prefix = tree.prefixes[index]
    prefix.bound = STALE
    if prefix.children < rule.actions:
        return
    prefix.below, index, fewest = -np.inf, as_int(prefix.child), 0
    while index != NONE:
        child = tree.prefixes[index]
        if np.isnan(child.bound):
            child.bound = bound(child, rule, tree.rewards[0]) if child.pulls else np.inf
        if child.bound > prefix.below or (child.bound == prefix.below and child.pulls < fewest):
            prefix.below, prefix.best, fewest = child.bound, index, child.pulls
        index = as_int(child.sibling)


@kernel
def refresh_path(tree: Tree, rule: Rule, trail: NDArray[np.int32]) -> None:
    for step in range(len(trail) - 1, -1, -1):
        if trail[step] != NONE:
            refresh(tree, rule, as_int(trail[step]))
    refresh(tree, rule, as_int(0))


@routine
def adapt(tree: Tree, rule: Rule, reward: float) -> None:
    """Assume the range that the rewards seen suggest, and find all the bounds again."""
    rewards = tree.rewards[0]
    rewards.least, rewards.greatest = min(rewards.least, reward), max(rewards.greatest, reward)
    low, high = plausible_ends(rewards)
    moved = abs(low - rewards.low) + abs(high - rewards.high)
    if low < high and moved > DRIFT * (high - low) * (high - low < 1):
        rewards.low, rewards.high = low, high
        for index in range(tree.used[0] - 1, -1, -1):
            refresh(tree, rule, as_int(index))


@entry
def choose(tree: Tree, rule: Rule, episodes: Episodes, trails: NDArray[np.int32], job: int) -> None:
    """Write the most promising sequence, and its prefixes into `trails`."""
    episodes.seed[job] = scramble(tree.dice[0] + np.uint64(tree.prefixes[0].pulls))
    tree.prefixes[0].pulls += 1
    index, inside = as_int(0), True
    for step in range(trails.shape[1]):
        if not inside:  # HOO adds one cell an episode, and takes any sequence in it
            episodes.action[job, step], trails[job, step] = roll(tree.dice, rule.actions), NONE
            continue
        new = tree.prefixes[index].children < rule.actions
        index = add_child(tree, rule, index) if new else as_int(tree.prefixes[index].best)
        tree.prefixes[index].pulls += 1
        episodes.action[job, step], trails[job, step] = tree.prefixes[index].action, index
        inside = not (new and rule.kind == HOO)


@entry
def ask(tree: Tree, rule: Rule, episodes: Episodes, trails: NDArray[np.int32]) -> None:
    for job in range(len(trails)):
        choose(tree, rule, episodes, trails, job)
        refresh_path(tree, rule, trails[job])


@entry
def tell(tree: Tree, rule: Rule, trails: NDArray[np.int32], rewards: Rewards) -> tuple[int, int]:
    """Return the episodes and the model calls made. An episode with no call is taken back."""
    episodes = calls = 0
    for job in range(len(trails)):
        played, total, seen = rewards.calls[job] > 0, 0.0, tree.rewards[0]
        for step in range(played * trails.shape[1] - 1, -1, -1):
            reward = rewards.reward[job, step]
            if reward < seen.least or reward > seen.greatest:
                adapt(tree, rule, reward)
            total = reward - rule.zero + rule.gamma * total
        tree.squares[tree.prefixes[trails[job, 0]].action] += total * total
        last = rewards.calls[job] - 1 if rewards.calls[job] < trails.shape[1] else trails.shape[1]
        for step in range(trails.shape[1]):
            if trails[job, step] == NONE:
                break
            prefix = tree.prefixes[trails[job, step]]
            if played:
                prefix.finished += 1
                prefix.ended += step >= last
                prefix.gains += rewards.reward[job, step] - rule.zero
                prefix.returns += total
            else:
                prefix.pulls -= 1
        refresh_path(tree, rule, trails[job])
        episodes, calls = episodes + played, calls + rewards.calls[job]
    return episodes, calls


@entry
def simulate(
    model: Model,
    tree: Tree,
    rule: Rule,
    episodes: Episodes,
    trails: NDArray[np.int32],
    rewards: Rewards,
    count: int,
) -> int:
    """Play `count` episodes, one at a time, and return the model calls made."""
    calls = 0
    for _ in range(count):
        for job in range(len(trails)):  # there is one
            choose(tree, rule, episodes, trails, job)
            play_episode(model, episodes, rewards, job)
        calls += tell(tree, rule, trails, rewards)[1]
    return calls


@entry
def estimate(tree: Tree, gamma: float, values: NDArray[np.float64]) -> None:
    """For each prefix, the mean of its last gain plus the value of its best child."""
    for index in range(len(values) - 1, -1, -1):
        prefix = tree.prefixes[index]
        child, best = prefix.child, -np.inf
        while child != NONE:
            best, child = max(best, values[child]), tree.prefixes[child].sibling
        later = gamma * best if best > -np.inf else 0.0
        values[index] = prefix.gains / prefix.finished + later if prefix.finished else -np.inf
