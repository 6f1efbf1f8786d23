"""What the root needs of a game, whether it is compiled or in plain Python."""

import abc
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.checks import whole
from optimistree.engine.errors import ProblemError, located
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.protocol import Arrays, Costly, Evaluator
from optimistree.engine.puct.game_tree import GameTree
from optimistree.engine.puct.jobs import Shape
from optimistree.engine.puct.options import PUCTSettings
from optimistree.engine.puct.search import LARGEST_BATCH

Namer = Callable[[int, list[int]], list[Any]]


def checked_batch(size: int | None) -> int | None:
    return None if size is None else min(whole("batch_size", size), LARGEST_BATCH)


class EvaluatedGame(Costly, abc.ABC):
    """A game's rules, its evaluator and its first position. Each is sent to the workers anew."""

    shape: Shape
    attempts: Attempts
    wanted_batch: int | None  # the game's `batch_size`
    batch_size = 1  # the one in use
    shares_threads = True

    @abc.abstractmethod
    def evaluator(self) -> Evaluator: ...

    @abc.abstractmethod
    def tree(self, options: PUCTSettings, memory: int, games: int, seed: int | None) -> "Tree": ...


class Tree(GameTree):
    """A tree that also holds the position at each root. Inside it, an action is a number."""

    position: Arrays
    remote = False  # whether its jobs go to other processes

    @abc.abstractmethod
    def restart(self, root: int) -> None:
        """Put a root at the game's first position."""

    @abc.abstractmethod
    def play(self, root: int, number: int) -> int:
        """Change the position at a root, and return its new key. The caller moves the root."""

    @abc.abstractmethod
    def number_of(self, action: Any) -> int:
        """A user's action at the first root. Raise a ValueError if it is not legal."""

    @abc.abstractmethod
    def actions_at(self, key: int, numbers: list[int]) -> list[Any]:
        """The user's actions with these numbers, at the position with this key."""

    @abc.abstractmethod
    def namer(self, keys: list[int]) -> Namer:
        """`actions_at` for these positions, which outlasts the tree."""

    @abc.abstractmethod
    def path_of(self, jobs: Arrays) -> Sequence[int]:
        """To the first job's leaf."""

    @abc.abstractmethod
    def snapshot(self, root: int) -> Any:
        """The position at a root, as it can be sent to another process."""

    @abc.abstractmethod
    def restore(self, snapshots: list[Any], numbers: list[int]) -> tuple[Any, list[Any]]:
        """These positions as `evaluate` takes them, and the user's action at each."""

    def names(self, path: Sequence[int], root: int = 0) -> list[Any]:
        key, node, names = self.keys[root], self.node_at(root), []
        for number in path:
            names += self.actions_at(key, [number])
            edge = self.edge_of(node, number)
            key, node = int(edge["key"]), int(edge["child"])
        return names

    def path_to(self, key: int, root: int = 0) -> Sequence[int] | None:
        return next((path for each, _, path in self.walk(root) if each == key), None)

    def locate(self, error: ProblemError) -> None:
        """A worker knows only the key of the leaf at which a Python game failed."""
        for root in range(len(self.keys) if error.leaf else 0):
            if (path := self.path_to(error.leaf, root)) is not None:
                found = located(error.reason, [*self.names(path, root), *error.path])
                error.args, error.path = found.args, found.path
                return

    def gathered(self) -> NDArray[np.float64]:
        """The rewards before the first root, which the tree's values include."""
        return np.zeros(self.shape.values)

    def rollout_from(self, key: int) -> tuple[float, Callable[[], list[Any]]] | None:
        """The payoff of a rollout that player 0 made alone from this position, and its actions."""
        return None

    def forget(self) -> None:
        """Drop all but the roots' positions."""
        self.clear()
        for root, key in enumerate(self.keys):
            self.set_root(root, key or None)
