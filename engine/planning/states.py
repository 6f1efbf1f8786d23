"""The tree of states that OPD and OP-MDP share: its shape, and its ask and tell from Python."""

import abc
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels.jit import as_int, generic, kernel, portable_generic
from optimistree.engine.loop.protocol import MESSAGE_BYTES, Arrays, Evaluator
from optimistree.engine.planning.expansions import (
    Branches,
    ExpansionEvaluator,
    Floats,
    States,
    blank_branches,
    expand,
)
from optimistree.engine.planning.model import Model
from optimistree.engine.planning.planner import Planner
from optimistree.engine.planning.reward_range import new_reward_range, plausible_ends

NO_LEAF = -1
NEGLIGIBLE = 1e-15  # a discount below which further rewards change no float
SAME_REWARD = 1e-12  # rewards closer than this differ by rounding alone
NODES, WORDS, HEAP, REVIEW = range(4)  # in `Tree.used`; the last is the nodes at the next review
# Rewards that look small may only hide a large one, so this much of the budget goes by the declared
# range, whatever is seen. That keeps the papers' guarantees, for that share of the calls.
DECLARED_SHARE = 0.5

# The fields of any node. A node comes after its parent, and the root is the first.
FIELDS = [("start", np.int64), ("words", np.int32), ("parent", np.int32), ("action", np.int32)]


class Tree(NamedTuple):
    nodes: NDArray[Any]
    words: Floats  # the states, end to end
    used: NDArray[np.int64]
    gamma: float
    zero: float  # the scaled reward of each step after an episode's end
    seed: np.uint64
    rewards: NDArray[Any]  # one record of REWARD_RANGE


@kernel
def has_room(tree: Tree, branches: Branches, job: int) -> bool:
    count = branches.calls[job]
    words = branches.span[job, count - 1, 1] - branches.span[job, 0, 0]
    fits = tree.used[WORDS] + words <= len(tree.words)
    return bool(fits and tree.used[NODES] + count <= len(tree.nodes))


@kernel
def add_node(tree: Tree, parent: int, branches: Branches, words: Floats, job: int, i: int) -> int:
    index, start = as_int(tree.used[NODES]), branches.span[job, i, 0]
    node = tree.nodes[index]
    node.parent, node.action = parent, branches.action[job, i]
    node.start, node.words = tree.used[WORDS], branches.span[job, i, 1] - start
    for word in range(node.words):
        tree.words[node.start + word] = words[start + word]
    seen, reward = tree.rewards[0], branches.reward[job, i]
    seen.least, seen.greatest = min(seen.least, reward), max(seen.greatest, reward)
    tree.used[NODES] += 1
    tree.used[WORDS] += node.words
    return index


@generic
def ask_for(
    take: Callable[..., int], rescore: Callable[..., None], tree: Tree, extra: Any, states: States
) -> int:
    """Fill `states` with leaves, whose spans are in `tree.words`. Return how many there are."""
    rewards, count = tree.rewards[0], 0
    high = rewards.high
    if tree.used[NODES] >= tree.used[REVIEW]:
        tree.used[REVIEW] = tree.used[NODES] + tree.used[NODES] // 8
        rewards.low, high = plausible_ends(rewards)
    while count < len(states.leaf):
        if high != rewards.high:
            rewards.high = high
            rescore(tree, extra)
        leaf = take(tree, extra)
        if leaf == NO_LEAF and high < 1:
            high = 1.0  # only a greater reward than any seen could change the plan
            continue
        if leaf == NO_LEAF:
            break
        node, states.leaf[count] = tree.nodes[leaf], leaf
        states.span[count, 0], states.span[count, 1] = node.start, node.start + node.words
        states.seed[count] = scramble(tree.seed + np.uint64(leaf))
        count += 1
    return count


@generic
def tell_of(
    grow: Callable[..., None],
    release: Callable[..., None],
    tree: Tree,
    extra: Any,
    leaves: NDArray[np.int64],
    branches: Branches,
    words: Floats,
) -> tuple[int, int, bool]:
    """Return the expansions and the model calls made, and whether the tree is full."""
    made, calls, full = 0, 0, False
    for job in range(len(leaves)):
        calls += branches.calls[job]
        if branches.calls[job] and has_room(tree, branches, job):
            grow(tree, extra, leaves[job], branches, words, job)
            made += 1
        else:
            release(tree, extra, leaves[job])
            full |= branches.calls[job] > 0
    return made, calls, full


@portable_generic
def run_serial(
    ask: Callable[..., int], tell: Callable[..., Any], model: Model, buffers: Any, count: int
) -> tuple[int, int, bool]:
    """Expand up to `count` leaves, one at a time, and return what `tell_of` does."""
    tree, extra, states, branches = buffers
    made, calls, full, first = 0, 0, False, as_int(0)
    while made < count and not full and ask(tree, extra, states):
        expand(model, states, branches, first, first)
        grown, spent, full = tell(tree, extra, states.leaf, branches, model.saved)
        made, calls = made + grown, calls + spent
    return made, calls, full


class StatePlanner(Planner):
    """A batch's jobs are `States`, and its results are `Branches` with the new states' words."""

    NODE: ClassVar[np.dtype[Any]]
    KERNELS: ClassVar[tuple[Callable[..., Any], ...]]  # ask, tell and simulate

    def __init__(
        self,
        actions: int,
        state: Floats,
        *,
        outcomes: int,
        budget: int,
        gamma: float,
        zero: float = 0.0,
        seed: int | None = None,
        memory: int = 2**30,
        held_back: tuple[float, float] = (0, 0),
    ) -> None:
        """`held_back` is the share of the budget to leave unspent: as a rule, and after a draw."""
        super().__init__(actions, gamma, seed)
        self.budget, self.widest = budget, actions * max(outcomes, 1)
        self.drawn = False  # whether the model may have drawn a random number
        self._held_back = held_back
        if budget < self.widest:
            raise ValueError(f"one expansion may take {self.widest} model calls: raise the budget")
        # A state of a Python model may well grow. Memory is taken only as it is written.
        words = min((budget + 1) * (8 * len(state) + 64), memory // 16)
        nodes = min(budget + 1, memory // 2 // (self.NODE.itemsize + 32), 2**31 - 1)
        used = np.array([1, len(state), 0, int(DECLARED_SHARE * nodes)])
        terms = self.gamma, float(zero), self._seed, new_reward_range(zero)
        self.tree = Tree(np.zeros(nodes, self.NODE), np.zeros(words), used, *terms)
        self.tree.words[: len(state)], self.tree.nodes["words"][0] = state, len(state)
        self.largest_batch = max(1, MESSAGE_BYTES // (self.widest * (8 * len(state) + 40)))
        self.full = False
        self.outcomes = np.array([outcomes])
        self._extra = self._make_root()

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        if not isinstance(evaluator, ExpansionEvaluator):
            return None
        states, branches = self._blank(1), blank_branches(1, self.widest)
        arguments = (self.tree, self._extra, states, branches), min(rollouts, self.room)
        outcome = evaluator.run(self.KERNELS[2], position[0], states, branches, *arguments)
        self.drawn |= bool(branches.drawn[0])
        return self._count(*self._note(*outcome))

    @abc.abstractmethod
    def _make_root(self) -> Any:
        """Set up the root, and return whatever else the kernels need."""

    @abc.abstractmethod
    def best_leaves(self, most: int) -> list[int]:
        """The last node on the best line of each of the first candidates."""

    @abc.abstractmethod
    def siblings(self, child: int) -> slice:
        """The nodes that came from the same expansion as this one, in the order of its branches."""

    @abc.abstractmethod
    def has_rewards(self, nodes: slice, rewards: Floats) -> NDArray[np.bool_]:
        """Whether each of these siblings was made with that reward."""

    def best_line(self) -> list[int]:
        return self.line_to(self.best_leaves(1)[0]) if self.finished else []

    def line_to(self, index: int) -> list[int]:
        return self.tree.nodes["action"][self.nodes_to(index)].tolist()  # type: ignore[no-any-return]

    def nodes_to(self, index: int) -> list[int]:
        """From a child of the root to this node."""
        nodes, parents = [], self.tree.nodes["parent"]
        while index:
            nodes.append(index)
            index = int(parents[index])
        return nodes[::-1]

    def _blank(self, count: int) -> States:
        span, seed = np.zeros((count, 2), np.int64), np.zeros(count, np.uint64)
        return States(self.tree.words, span, np.zeros(count, np.int64), seed, self.outcomes)

    def _note(self, made: int, calls: int, full: bool) -> tuple[int, int]:
        self.full |= full
        return made, calls

    @property
    def room(self) -> int:
        usable = max(self.budget - int(self._held_back[self.drawn] * self.budget), self.widest)
        affordable = (usable - self.calls) // self.widest - self._ledger.rollouts
        return 0 if self.full else max(affordable, 0)

    def _ask(self, count: int) -> tuple[int, Arrays, Any] | None:
        states = self._blank(count)
        if not (count := self.KERNELS[0](self.tree, self._extra, states)):
            return None
        starts, ends = states.span[:count].T
        span = np.stack([starts, ends], axis=1) + (np.cumsum(ends - starts) - ends)[:, None]
        words = self.tree.words[
            np.repeat(starts - span[:, 0], ends - starts) + np.arange(span[-1, 1])
        ]
        leaves = states.leaf[:count]
        return count, States(words, span, leaves, states.seed[:count], self.outcomes), leaves

    def _tell(self, jobs: Arrays, note: Any, results: Arrays) -> tuple[int, int]:
        *fields, words = results
        branches = Branches(*fields)
        self.drawn |= bool(branches.drawn.any())
        return self._note(*self.KERNELS[1](self.tree, self._extra, note, branches, words))

    def _cancel(self, note: Any) -> None:
        self._tell((), note, (*blank_branches(len(note), 1), np.zeros(0)))
