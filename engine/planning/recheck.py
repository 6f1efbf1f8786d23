"""Playing a plan's best lines again, to see that the model gives the same rewards.

OPD and OP-MDP call the model once for each step. If it has luck that it does not list, they would
prove whatever that one call happened to give.
"""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np

from optimistree.engine.errors import located
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Arrays, Batch, Search
from optimistree.engine.planning.expansions import Branches, ExpansionEvaluator, Floats, States
from optimistree.engine.planning.states import NODES, StatePlanner

LINES = 4  # of the best candidates, and as many to nodes from all over the tree
EXPANSIONS, EXPANSIONS_AFTER_A_DRAW = 128, 2048  # the most to repeat
LUCK = (
    "the same actions gave other rewards, so the model has luck that it does not list. "
    "Plan with uct or kl-olop, or list all of it in `probabilities`"
)


class _Replay(NamedTuple):
    state: Floats
    line: list[int]  # the nodes that are still to come


class RecheckEvaluator(ExpansionEvaluator):
    WATCHES_CLOSELY = True


class Recheck(Search):
    """A search that spends what a planner has left of its budget. It raises `ProblemError`."""

    def __init__(self, planner: StatePlanner) -> None:
        # The driver sizes batches by what has finished, and there is nothing here to learn first.
        self.finished, self.calls = planner.finished, 0
        self.largest_batch, self._planner = planner.largest_batch, planner
        most = EXPANSIONS_AFTER_A_DRAW if planner.drawn else EXPANSIONS
        self._end = self.finished + min(most, (planner.budget - planner.calls) // planner.widest)
        root = planner.tree.words[: planner.tree.nodes["words"][0]]
        others = np.linspace(planner.tree.used[NODES] - 1, 0, LINES, endpoint=False)
        ends = [*planner.best_leaves(LINES), *np.ceil(others).astype(int).tolist()]
        lines = [_Replay(root, planner.nodes_to(end)) for end in ends]
        self._fresh, self._begun = itertools.cycle(lines), deque[_Replay]()
        self._seeds = itertools.count(int(planner.tree.seed) // 2)
        self._ledger: Ledger[list[_Replay]] = Ledger()

    @property
    def room(self) -> int:
        return self._end - self.finished - self._ledger.rollouts

    def line_to(self, index: int) -> list[int]:
        return self._planner.line_to(index)

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        if (count := min(rollouts, self.room, 2 * LINES)) <= 0:
            return None
        replays = [self._begun.pop() if self._begun else next(self._fresh) for _ in range(count)]
        ends = np.cumsum([0, *(len(replay.state) for replay in replays)])
        states = States(
            words=np.concatenate([replay.state for replay in replays]),
            span=np.stack([ends[:-1], ends[1:]], axis=1),
            leaf=self._planner.tree.nodes["parent"][[r.line[0] for r in replays]].astype(np.int64),
            seed=np.fromiter(self._seeds, np.uint64, count),
            outcomes=self._planner.outcomes,
        )
        return self._ledger.open(count, states, replays)

    def tell(self, batch: Batch, results: Arrays) -> int:
        *fields, words = results
        branches, before = Branches(*fields), self.finished
        self._planner.drawn |= bool(branches.drawn.any())
        for job, replay in enumerate(self._ledger.close(batch) or ()):
            if branches.calls[job]:
                self._compare(replay.line, branches, words, job)
                self.finished, self.calls = self.finished + 1, self.calls + int(branches.calls[job])
        return self.finished - before

    def cancel(self, batch: Batch) -> None:
        self._ledger.close(batch)

    def _compare(self, line: list[int], branches: Branches, words: Floats, job: int) -> None:
        planner, child, count = self._planner, line[0], branches.calls[job]
        siblings, (starts, ends) = planner.siblings(child), branches.span[job, :count].T
        if count != siblings.stop - siblings.start:
            raise located(LUCK, planner.line_to(child)[:-1])
        same = planner.has_rewards(siblings, branches.reward[job, :count])
        same &= (ends > starts) == (planner.tree.nodes["words"][siblings] > 0)
        if not same.all():
            raise located(LUCK, planner.line_to(siblings.start + int(same.argmin())))
        if line[1:]:
            branch = child - siblings.start
            self._begun.append(_Replay(words[starts[branch] : ends[branch]], line[1:]))
