"""Odd but legal games and environments, each with an answer by brute force."""

import enum
import random
from dataclasses import dataclass

import numba
import numpy as np

from optimistree.engine import CHANCE, CompiledGame


class Plain:
    def __init__(self, number):
        self.number = number


class ByParity(Plain):
    def __lt__(self, other):
        return self.number % 2 < other.number % 2


class Linked:
    def __init__(self, number, game):
        self.number, self.game = number, game


class Slotted:
    __slots__ = ("number",)

    def __init__(self, number):
        self.number = number


@dataclass(frozen=True)
class Frozen:
    label: str


Colour = enum.Enum("Colour", "RED GREEN BLUE BLACK", module=__name__)
MIXED = (None, "one", 2.5, (3, "x"))
MODULES_OWN = [Plain(number) for number in range(4)]


def nested(number):
    return Plain(Plain(Plain(Plain(Plain(number)))))


def innermost(action):
    return innermost(action.number) if isinstance(action, Plain) else action


def attribute(_, action):
    return action.number


# For each kind: the action with a number, and the number of an action.
KINDS = {
    "plain": (lambda _, n: Plain(n), attribute),
    "partly ordered": (lambda _, n: ByParity(n), attribute),
    "linked": (lambda game, n: Linked(n, game), attribute),
    "slots": (lambda _, n: Slotted(n), attribute),
    "nested": (lambda _, n: nested(n), lambda _, action: innermost(action)),
    "dataclass": (lambda _, n: Frozen(str(n)), lambda _, action: int(action.label)),
    "enum": (lambda _, n: Colour(n + 1), lambda _, action: action.value - 1),
    "frozenset": (lambda _, n: frozenset(["x", str(n)]), lambda _, action: int(min(action))),
    "mixed": (lambda _, n: MIXED[n], lambda _, action: MIXED.index(action)),
    "array": (lambda _, n: np.array([7, n]), lambda _, action: action[1]),
    "dict": (lambda _, n: {"to": n}, lambda _, action: action["to"]),
    "function": (lambda _, n: lambda: n, lambda _, action: action()),
    "own": (lambda game, n: game.own[n], lambda game, action: game.own.index(action)),
    "own, in a tuple": (lambda game, n: (game.own[n], 0), lambda game, a: game.own.index(a[0])),
    "module's": (lambda _, n: MODULES_OWN[n], lambda game, action: game.borrowed.index(action)),
}


class OddActions:
    """It lists actions of some kind, in another order each time, as a set might."""

    def __init__(self, kind):
        self.kind, self.moves = kind, ()
        self.own, self.borrowed = [object() for _ in range(4)], list(MODULES_OWN)

    def listed(self, count):
        numbers = random.sample(range(count), count)
        return [KINDS[self.kind][0](self, number) for number in numbers]

    def number(self, action):
        return int(KINDS[self.kind][1](self, action))


class OddGame(OddActions):
    """Three plies, in which anyone may move at any time, and some outcomes are very rare."""

    def __init__(self, kind, seed, outcome_range=(-100, 100)):
        super().__init__(kind)
        self.seed, self.outcome_range = seed, outcome_range

    def dice(self, moves):
        return random.Random(repr((self.seed, moves)))

    def actions(self):
        self.last = self.listed(self.width(self.moves))
        return self.last

    def probabilities(self):
        return [self.weight(self.moves, self.number(action)) for action in self.last]

    def play(self, action):
        self.moves, self.last = (*self.moves, self.number(action)), None

    def player(self):
        return self.mover(self.moves)

    def outcome(self):
        return self.minimax(self.moves) if len(self.moves) == 3 else None

    def width(self, moves):
        return self.dice((moves, "width")).randint(1, 4) if moves else 4

    def mover(self, moves):
        return self.dice(moves).choice([0, 1, CHANCE]) if moves else 0

    def weight(self, moves, number):
        return self.dice((moves, number)).choice([0, 1e-4, 1, 3]) if number else 1

    def minimax(self, moves):
        if len(moves) == 3:
            return self.dice(moves).uniform(-100, 100)
        numbers = range(self.width(moves))
        values = [self.minimax((*moves, number)) for number in numbers]
        if self.mover(moves) == CHANCE:
            return np.average(values, weights=[self.weight(moves, number) for number in numbers])
        return (min if self.mover(moves) else max)(values)


class OddEnvironment(OddActions):
    """Two steps, which pay for the action 2 and then for the action 1."""

    @property
    def actions(self):
        return self.listed(4)

    def step(self, action):
        self.moves += (self.number(action),)
        return float(self.moves == (2, 1)[: len(self.moves)]), len(self.moves) == 2


@numba.njit
def _mixed(state):
    return (state[0] * 2654435761 + 12345) % 1_000_003


@numba.njit
def _actions(state, out):
    count = 2 + _mixed(state) % 2
    out[:count] = np.arange(count)
    return count


@numba.njit
def _play(state, action):
    state[0], state[1] = _mixed(state) * 3 + action, state[1] + 1


@numba.njit
def _player(state):
    return _mixed(state) // 2 % 3 - 1 if state[1] else 0


@numba.njit
def _outcome(state):
    return 1e6 + _mixed(state) / 1e6 if state[1] == 5 else np.nan


@numba.njit
def _weight(state, action):
    return 30.0**action if _player(state) == CHANCE else 1.0


def compiled_odd_game(seed):
    """Five plies like `OddGame`'s, with payoffs that single precision could not tell apart."""
    rules = {"actions": _actions, "play": _play, "player": _player, "outcome": _outcome}
    terms = {"action_count": 3, "weight": _weight, "outcome_range": (-1e15, 1e15)}
    return CompiledGame([seed, 0], **rules, **terms)


def expectimax(game):
    if game.outcome() is not None:
        return game.outcome()
    children = [game.clone() for _ in game.actions()]
    for action, child in enumerate(children):
        child.play(action)
    values = list(map(expectimax, children))
    if game.player() == CHANCE:
        return np.average(values, weights=30.0 ** np.arange(len(values)))
    return (min if game.player() else max)(values)
