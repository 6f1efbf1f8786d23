"""Small environments and games, written as a user would."""

import random
import threading

import numpy as np

from optimistree.engine import CHANCE


class Counted:
    calls = 0  # of `step`, by all copies in this process


class Maze(Counted):
    """A deterministic MDP with random rewards in (-2, 3), in which some steps end the episode."""

    actions = ("a", "b", "c")
    reward_range = (-2, 3)

    def __init__(self, seed):
        dice, self.place = random.Random(seed), 0
        moves = [(s, a) for s in range(6) for a in self.actions]
        self.table = {
            m: (dice.randrange(6), dice.uniform(-2, 3), dice.random() < 0.1) for m in moves
        }
        self.constants = [self.table]

    def step(self, action):
        Counted.calls += 1
        self.place, reward, done = self.table[self.place, action]
        return reward, done

    def action_values(self, gamma):
        q = dict.fromkeys(self.table, 0.0)
        for _ in range(300):
            best = [max(q[s, a] for a in self.actions) for s in range(6)]
            q = {m: r + gamma * best[s] * (not done) for m, (s, r, done) in self.table.items()}
        return {action: q[self.place, action] for action in self.actions}


class Corridor(Counted):
    """Each step costs 1, until the goal three steps to the right. A slip goes nowhere."""

    actions = (-1, 1)
    reward_range = (-1, -1)

    def __init__(self, steps_left=100, slip=0.1):
        self.place, self.steps_left, self.slip = 0, steps_left, slip

    def probabilities(self, action):
        return [1 - self.slip, self.slip]

    def step(self, action, outcome):
        Counted.calls += 1
        self.place, self.steps_left = self.place + action * (1 - outcome), self.steps_left - 1
        return -1, self.place == 3 or not self.steps_left


class Gamble:
    """The bet pays 1 with a chance of 0.2, though the generator's next draw happens to win."""

    actions = ("bet", "keep")

    def __init__(self, generator):
        self.nested = {"luck": generator}

    def step(self, action):
        return (float(self.nested["luck"].random() < 0.2) if action == "bet" else 0.6), True


LUCKY_GENERATORS = {
    "random": lambda: random.Random(1),
    "Generator": lambda: np.random.default_rng(3),
    "RandomState": lambda: np.random.RandomState(7),
}


class Locked(Gamble):
    """It cannot be copied, and its state includes its generator's."""

    built = 0

    def __init__(self):
        Locked.built += 1
        self.luck, self.lock = random.Random(1), threading.Lock()
        super().__init__(self.luck)

    def get_state(self):
        return self.luck.getstate()

    def set_state(self, state):
        self.luck.setstate(state)


class Nim:
    """Take one to three; whoever takes the last wins. A multiple of four is lost."""

    def __init__(self, left):
        self.left, self.turn = left, 0

    def actions(self):
        return [take for take in (3, 1, 2) if take <= self.left]

    def play(self, take):
        self.left, self.turn = self.left - take, 1 - self.turn

    def player(self):
        return self.turn

    def outcome(self):
        return None if self.left else 1 if self.turn else -1


class Lottery:
    """Four plies in which anyone may move at any time, with payoffs from 10 to 30."""

    outcome_range = (10, 30)

    def __init__(self, seed, moves=()):
        self.seed, self.moves = seed, moves

    def dice(self):
        return random.Random(repr((self.seed, self.moves)))

    def actions(self):
        return ["z", "x", "y"]

    def probabilities(self):
        return [0.7, 0.2, 0.1]

    def play(self, action):
        self.moves += (action,)

    def player(self):
        return self.dice().choice([0, 1, CHANCE] if self.moves else [0, 1])

    def outcome(self):
        return self.dice().uniform(10, 30) if len(self.moves) == 4 else None

    def minimax(self):
        if self.outcome() is not None:
            return self.outcome()
        values = [Lottery(self.seed, (*self.moves, a)).minimax() for a in self.actions()]
        if self.player() == CHANCE:
            return np.dot(values, self.probabilities())
        return (min if self.player() else max)(values)
