"""The planners that choose whole sequences of actions. `bounds.py` has their rules.

Their loss is measured against the best fixed sequence. That is the optimum where only rewards are
noisy; where states are random too, a policy that looks at them can do better.
"""

import bisect
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from optimistree.engine.dice import new_dice
from optimistree.engine.loop.protocol import MESSAGE_BYTES, Arrays, Evaluator
from optimistree.engine.planning import bounds, sequences
from optimistree.engine.planning.episodes import EpisodeEvaluator, Episodes, Rewards, blank_rewards
from optimistree.engine.planning.planner import Planner, depth_of_precision
from optimistree.engine.planning.reward_range import new_reward_range
from optimistree.engine.result import Candidate

# Standard errors. On random noisy models this chose about as well as the papers' most played action
# where rewards come at once, and with under half of its loss where they come late.
DOUBT = 5.0

Ranked = list[tuple[float, int, int]]  # the value, the episodes and the index of some prefixes


def split_budget(budget: int, gamma: float, horizon: int | None = None) -> tuple[int, int]:
    """The most episodes M, of L = ⌈ln M / (2 ln(1/γ))⌉ steps each, that a budget pays for."""
    if horizon is not None:
        return budget // horizon, horizon

    def length(episodes: int) -> int:
        return depth_of_precision(gamma, episodes**-0.5)

    episodes = bisect.bisect(range(1, budget + 1), budget, key=lambda m: m * length(m))
    return episodes, length(episodes)


class OpenLoop(Planner):
    """A batch's jobs are `Episodes`, and its results are `Rewards`."""

    KIND: ClassVar[int]

    def __init__(
        self,
        actions: int,
        *,
        budget: int,
        gamma: float,
        horizon: int | None = None,
        zero: float = 0.0,
        seed: int | None = None,
        memory: int = 2**30,
    ) -> None:
        super().__init__(actions, gamma, seed)
        self.episodes, self.horizon = self._split(budget, horizon)
        if self.episodes < 1:
            raise ValueError(f"a budget of {budget} model calls is too small for this planner")
        self._growth = 1 if self.KIND == bounds.HOO else self.horizon
        # Twice what is needed, since an episode that is lost leaves its prefixes behind.
        size = min(2 * self.episodes * self._growth + 1, memory // sequences.PREFIX.itemsize, 2**31)
        prefixes, used = np.zeros(size, sequences.PREFIX), np.ones(1, np.int64)
        rewards, squares = new_reward_range(zero), np.zeros(actions)
        self.tree = sequences.Tree(prefixes, used, new_dice(int(self._seed)), rewards, squares)
        self.rule = bounds.Rule(self.KIND, actions, self.gamma, self._threshold(), float(zero))
        self.largest_batch = max(1, MESSAGE_BYTES // (8 * self.horizon + 4))

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        if not isinstance(evaluator, EpisodeEvaluator):
            return None
        count, (episodes, trails) = min(rollouts, self.room), self._blank(1)
        buffers = episodes, trails, blank_rewards(episodes)
        run = evaluator.runner.run
        calls = run(sequences.simulate, position[0], 0, self.tree, self.rule, *buffers, count)
        return self._count(count, calls)

    def candidates(self) -> list[Candidate]:
        """By value, which is the mean return of the episodes that began so.

        The mean of an action that was played less than another may be luck, so it is lowered by
        the extra uncertainty, though not below the worst mean.
        """
        action, rest = self.tree.prefixes["action"], self.rule.zero / (1 - self.gamma)
        ranked = sorted(self._ranking()(self._children(0)), reverse=True)
        return [Candidate(int(action[i]), visits, value + rest) for value, visits, i in ranked]

    def best_line(self) -> list[int]:
        line, index, ranking = [], 0, self._ranking()
        while children := self._children(index):
            index = max(ranking(children))[2] if children[1:] else children[0]
            line.append(self.tree.prefixes["action"].item(index))
        return line

    def _split(self, budget: int, horizon: int | None) -> tuple[int, int]:
        return split_budget(budget, self.gamma, horizon)

    def _threshold(self) -> float:
        return math.log(self.episodes)

    def _ranking(self) -> Callable[[list[int]], Ranked]:
        """A function that values siblings."""
        finished, returns = self.tree.prefixes["finished"], self.tree.prefixes["returns"]
        action, firsts = self.tree.prefixes["action"], self._children(0)
        certain, spread = set(), 0.0
        for i in firsts:
            squares = self.tree.squares.item(action.item(i))
            spread += (own := max(squares - returns.item(i) ** 2 / finished.item(i), 0))
            if finished.item(i) > 1 and own <= 1e-9 * squares:
                certain.add(i)
        doubt = DOUBT * math.sqrt(spread / max(self.finished - len(firsts), 1))

        def ranking(siblings: list[int]) -> Ranked:
            plain = [(returns.item(i) / finished.item(i), finished.item(i), i) for i in siblings]
            worst, most = min(plain, default=[0])[0], max(map(finished.item, siblings), default=1)
            return [
                (max(mean - (i not in certain) * doubt * (n**-0.5 - most**-0.5), worst), n, i)
                for mean, n, i in plain
            ]

        return ranking

    def _children(self, index: int) -> list[int]:
        finished, sibling = self.tree.prefixes["finished"], self.tree.prefixes["sibling"]
        child, children = self.tree.prefixes["child"].item(index), []
        while child != sequences.NONE:
            if finished.item(child):
                children.append(child)
            child = sibling.item(child)
        return children

    def _blank(self, count: int) -> tuple[Episodes, Any]:
        actions = np.zeros((count, self.horizon), np.uint16)
        return Episodes(actions, np.zeros(count, np.uint64)), np.zeros(actions.shape, np.int32)

    @property
    def room(self) -> int:
        fitting = (len(self.tree.prefixes) - int(self.tree.used[0])) // self._growth
        return min(self.episodes - self.finished - self._ledger.rollouts, fitting)

    def _ask(self, count: int) -> tuple[int, Arrays, Any]:
        episodes, trails = self._blank(count)
        sequences.ask(self.tree, self.rule, episodes, trails)
        return count, episodes, trails

    def _tell(self, jobs: Arrays, note: Any, results: Arrays) -> tuple[int, int]:
        reward, calls = np.array(results[0], np.float64), np.array(results[1], np.int32)
        if (reward.shape, calls.shape) != (note.shape, note.shape[:1]):
            self._cancel(note)
            raise ValueError(f"expected rewards of shape {note.shape}, and a count for each row")
        return sequences.tell(self.tree, self.rule, note, Rewards(reward, calls))

    def _cancel(self, note: Any) -> None:
        sequences.tell(self.tree, self.rule, note, blank_rewards(self._blank(len(note))[0]))


class OLOP(OpenLoop):
    """Open-loop optimistic planning (Bubeck and Munos 2010).

    Play the sequence with the best bound, where each prefix learns from every sequence that shares
    it. The loss is Õ(n^(-1/d)) for a near-optimality dimension d ≥ 2, and else Õ(n^(-1/2)).
    """

    KIND = bounds.OLOP


class KLOLOP(OpenLoop):
    """OLOP with Kullback-Leibler bounds (Leurent and Maillard 2019).

    The rates are OLOP's, but no bound exceeds 1, so small budgets already look past one action.
    """

    KIND = bounds.KL_OLOP

    def _threshold(self) -> float:
        log = math.log(self.episodes)
        return 2 * log + 2 * math.log(max(log, 1))


class HOOPlanner(OpenLoop):
    """HOO (Bubeck, Munos, Stoltz and Szepesvári 2011) with prefixes of actions as its cells.

    It sees only each episode's whole return, which costs it two in the rate: O(n^(-1/(d+2))).
    """

    KIND = bounds.HOO


class UniformPlanner(OpenLoop):
    """The baseline: play each sequence of the greatest length that the budget allows, once."""

    KIND = bounds.UNIFORM

    def _split(self, budget: int, horizon: int | None) -> tuple[int, int]:
        if horizon is None:
            horizon, deepest = 1, depth_of_precision(self.gamma, 1e-15)
            while (horizon + 1) * self.actions ** (horizon + 1) <= budget and horizon < deepest:
                horizon += 1
        episodes = self.actions**horizon
        return episodes if episodes * horizon <= budget else 0, horizon

    def _ranking(self) -> Callable[[list[int]], Ranked]:
        values, finished = np.zeros(self.tree.used[0]), self.tree.prefixes["finished"]
        sequences.estimate(self.tree, self.gamma, values)
        return lambda siblings: [(values.item(i), finished.item(i), i) for i in siblings]
