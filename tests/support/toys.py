"""Small problems in plain Python, which speak UCT's job protocol directly."""

import functools
import random
import time
from dataclasses import dataclass

import numpy as np

from optimistree.engine import Shape
from optimistree.engine.loop.protocol import Trusted
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    DECISION_NODE,
    NO_ROW,
    TERMINAL_NODE,
    Jobs,
    blank_results,
)
from optimistree.engine.uct.tree import GROWING

NOWHERE = (np.zeros(0, np.uint16),)


class Toy:
    """A state is the tuple of actions that leads to it, and a position is the root's."""

    shape = Shape(actions=9, rave=True)
    discount = 1.0

    def describe(self, state):
        """The kind, the mover, the payoff if terminal, and {action: prior or probability}."""
        raise NotImplementedError

    def reward(self, state):
        return 0.0

    def evaluator(self):
        return self

    def evaluate(self, position, jobs, stop):
        jobs = Jobs(*jobs)
        results = blank_results(self.shape, jobs)
        for job, row in enumerate(jobs.row):
            if stop[0]:
                break
            leaf = (
                *position[0].tolist(),
                *jobs.path[jobs.start[job] : jobs.start[job + 1]].tolist(),
            )
            if self.shape.rewards:
                start, end = jobs.start[job : job + 2]
                results.reward[start:end] = [self.reward(leaf[: i + 1]) for i in range(len(leaf))]
            if row != NO_ROW:
                *header, priors = self.describe(leaf)
                (
                    results.leaves["kind"][row],
                    results.leaves["mover"][row],
                    results.leaves["payoff"][row],
                ) = header
                results.leaves["width"][row] = width = len(priors)
                results.options["action"][row, :width] = list(priors)
                results.options["prior"][row, :width] = list(priors.values())
            dice = random.Random(int(jobs.seed[job]))
            for _ in range(jobs.rollouts[job]):
                results.played[job] = 0
                results.values["last"][job] = value = self.roll_out(leaf, dice, results.played[job])
                results.values["count"][job] += 1
                results.values["total"][job] += value
        return results

    def roll_out(self, state, dice, played):
        kind, mover, payoff, priors = self.describe(state)
        if kind == TERMINAL_NODE:
            return payoff
        [action] = dice.choices(list(priors), list(priors.values()))
        value = self.roll_out((*state, action), dice, played)
        if kind == DECISION_NODE and self.shape.rave:
            played[action] = -127 if mover else 127
        return self.reward((*state, action)) + self.discount * value

    @functools.cache  # noqa: B019
    def minimax(self, state):
        kind, mover, payoff, priors = self.describe(state)
        after = [(*state, action) for action in priors]
        values = [self.reward(child) + self.discount * self.minimax(child) for child in after]
        if kind == CHANCE_NODE:
            return np.dot(values, list(priors.values()))
        return (min if mover else max)(values, default=payoff)


@dataclass(frozen=True)
class TicTacToe(Toy):
    LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))

    @functools.cache  # noqa: B019
    def describe(self, state):
        mover, theirs = len(state) % 2, set(state[-1::-2])
        if any(theirs.issuperset(line) for line in self.LINES):
            return TERMINAL_NODE, mover, float(mover), {}
        free = [square for square in range(9) if square not in state]
        if not free:
            return TERMINAL_NODE, mover, 0.5, {}
        return DECISION_NODE, mover, 0.0, dict.fromkeys(free, 1 / len(free))


class TrustedTicTacToe(TicTacToe, Trusted):
    pass


@dataclass(frozen=True)
class RandomGame(Toy):
    """Four plies in which anyone may move at any time, chance too, with rewards on the way."""

    seed: int
    discount: float = 0.9
    shape = Shape(actions=9, rewards=True)

    def reward(self, state):
        return 0.07 * random.Random(repr((state, self.seed))).random()

    @functools.cache  # noqa: B019
    def describe(self, state):
        dice = random.Random(repr((self.seed, state)))
        if len(state) == 4:
            return TERMINAL_NODE, 0, 0.7 * dice.random(), {}
        if state and dice.random() < 0.3:
            return CHANCE_NODE, 0, 0.0, {2: 0.2, 5: 0.8}
        return DECISION_NODE, dice.randrange(2), 0.0, {1: 0.3, 4: 0.3, 7: 0.4}


@dataclass(frozen=True)
class Slow(TicTacToe):
    seconds: float = 0.02

    def roll_out(self, state, dice, played):
        time.sleep(self.seconds)
        return 0.5


@dataclass(frozen=True)
class Broken(TicTacToe):
    def roll_out(self, state, dice, played):
        if state:
            raise ZeroDivisionError("a fault in the rules")
        return 0.5


def position(*actions):
    return (np.array(actions, np.uint16),)


def assert_at_rest(search):
    """No virtual loss, pin or awaited node is left, and the nodes form one tree."""
    tree = search.tree
    nodes, edges = tree.used.item(0)
    assert search.finished == tree.visits[0]
    assert not tree.nodes["in_flight"][:nodes].any()
    assert GROWING not in tree.nodes["extent"][:nodes]
    assert (tree.child[:edges] >= -1).all()
    assert sorted(tree.child[:edges][tree.child[:edges] >= 0]) == list(range(nodes))
    for index, node in enumerate(tree.nodes[:nodes]):
        assert tree.child[node["entry"]] == index
        below = tree.visits[node["first"] : node["first"] + node["width"]]
        assert (below >= 0).all()
        assert below.sum() <= tree.visits[node["entry"]]
