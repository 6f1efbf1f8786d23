"""Games with evaluators, each with an answer by brute force."""

import functools
import random

import numpy as np

from optimistree.engine import CHANCE


@functools.cache
def luck(*parts):
    return random.Random(repr(parts)).random()


class Counters:
    """Any mover adds 1 to one of three counters, so many paths meet. Its evaluator is noise."""

    def __init__(self, seed, length=5, players=2, chance=True, scale=1):
        self.seed, self.length, self.players, self.chance = seed, length, players, chance
        self.counts, self.scale = (0, 0, 0), scale
        self.outcome_range = (-1, 1) if scale == 1 else None

    def actions(self):
        return ["a", "b", "c"]

    def probabilities(self):
        return [[0, 1e-4, 1, 3][int(4 * luck(self.seed, self.counts, i))] for i in "ab"] + [1]

    def play(self, action):
        self.counts = tuple(
            n + (action == name) for n, name in zip(self.counts, "abc", strict=True)
        )

    def player(self):
        movers = [*range(self.players), *[CHANCE] * (self.chance and any(self.counts))]
        return movers[int(luck(self.seed, self.counts) * len(movers))]

    def outcome(self):
        return self.guess("end") if sum(self.counts) == self.length else None

    def guess(self, salt):
        draws = [2 * luck(self.seed, self.counts, salt, i) - 1 for i in range(self.players)]
        return self.scale * (np.array(draws) if self.players > 2 else draws[0])

    @staticmethod
    def evaluate(games):
        priors = [[luck(game.counts, name) for name in "abc"] for game in games]
        return priors, [game.guess("guess") for game in games]

    def after(self, action):
        child = object.__new__(type(self))
        vars(child).update(vars(self))
        child.play(action)
        return child

    def worth(self, payoffs):
        """To the mover."""
        return payoffs[self.player()] if self.players > 2 else payoffs * (1 - 2 * self.player())

    def exact(self):
        if (outcome := self.outcome()) is not None:
            return outcome
        values = list(map(self.exact_after, self.actions()))
        if self.player() == CHANCE:
            return np.average(values, axis=0, weights=self.probabilities())
        return max(values, key=self.worth)

    def exact_after(self, action):
        child = self.after(action)
        return child.exact() + (child.last_reward() if hasattr(child, "last_reward") else 0)


class QuickCounters(Counters):
    def clone(self):
        return self.after(None)

    def state_key(self):
        return self.counts


class KeptCounters(Counters):
    keep_states = True


class PaidCounters(QuickCounters):
    def last_reward(self):
        return 3 * self.guess("reward")


def uniform(observations):
    return np.ones((len(observations), 7)), np.zeros(len(observations))


class Puzzle:
    """The 8-puzzle. Each move costs a hundredth, and it is lost after forty."""

    def __init__(self, seed, shuffles=8):
        self.tiles, self.moves, dice = list(range(9)), 0, random.Random(seed)
        while self.moves < shuffles or self.tiles == sorted(self.tiles):
            self.play(dice.choice(self.actions()))
        self.moves = 0

    def actions(self):
        row, column = divmod(self.tiles.index(0), 3)
        near = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
        return [self.tiles[3 * r + c] for r, c in near if 0 <= r < 3 and 0 <= c < 3]

    def play(self, tile):
        self.tiles = [{0: tile, tile: 0}.get(each, each) for each in self.tiles]
        self.moves += 1

    def player(self):
        return 0

    def outcome(self):
        if self.tiles == sorted(self.tiles):
            return 1 - self.moves / 100
        return -1 if self.moves == 40 else None
