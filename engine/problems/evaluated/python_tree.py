"""The root's side of a game in plain Python that PUCT searches. It keeps each node's position."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.protocol import Arrays, Batch
from optimistree.engine.problems import contract
from optimistree.engine.problems.actions import place_of
from optimistree.engine.problems.copies import take_snapshot
from optimistree.engine.problems.evaluated.python_rules import (
    Kept,
    LuckError,
    Rules,
    Terms,
    key_by_path,
)
from optimistree.engine.problems.evaluated.python_worker import (
    HERE,
    WIDEN,
    PythonJobs,
    PythonWorker,
)
from optimistree.engine.problems.evaluated.results import UNBOUNDED, bounds_of
from optimistree.engine.problems.evaluated.tree import EvaluatedGame, Namer, Tree, checked_batch
from optimistree.engine.puct.backup import Asked
from optimistree.engine.puct.jobs import Shape
from optimistree.engine.puct.options import PUCTSettings

WIDEST = 256  # actions, for a node that widens
KEPT_BYTES = 400  # roughly, what a kept position takes beyond the size of its pickle


def evaluator_of(game: Any) -> Any:
    """A method `evaluate(self)` is the game's own affair."""
    evaluate = getattr(game, "evaluate", None)
    if inspect.ismethod(evaluate) and evaluate.__self__ is game:
        if "games" in inspect.signature(evaluate.__func__).parameters:
            raise ProblemError("evaluate(games) must be a @staticmethod")
        return None
    return evaluate if callable(evaluate) else None


def has_method(game: Any, name: str) -> bool:
    return callable(getattr(game, name, None))


def players_of(game: Any) -> int:
    players = getattr(game, "players", 2)
    return max(int(players), 2) if isinstance(players, int | np.integer) else 2


class EvaluatedPythonGame(EvaluatedGame):
    def __init__(self, given: Any, game: Any, attempts: Attempts) -> None:
        """`game` is what was given, or for a `Simulator` its live object."""
        contract.require(game, "a game", "actions", "play", "player", "outcome")
        keep_states, players = bool(getattr(game, "keep_states", False)), players_of(game)
        if hasattr(game, "reseed") and not keep_states:
            raise LuckError
        if (widens := has_method(game, "more_actions")) and not keep_states:
            raise ProblemError("a game with `more_actions` must set `keep_states = True`")
        sharing, self.start, self.originals = take_snapshot(
            given, lambda copy: () if keep_states or copy.outcome() is not None else copy.actions()
        )
        bounds = bounds_of(getattr(game, "outcome_range", (-1, 1)))
        bounds = UNBOUNDED if (rewards := has_method(game, "last_reward")) else bounds
        self.shape = Shape(players if players > 2 else 1, 0, players, bounds, WIDEST * widens)
        recognises = not keep_states and getattr(game, "state_key", True) is not None
        has_keys = has_method(game, "state_key")
        self.attempts, evaluate = attempts, evaluator_of(game)
        self.terms = Terms(
            sharing, self.shape, attempts, evaluate, keep_states, rewards, has_keys, recognises
        )
        batches = (evaluate is not None or hasattr(game, "leaf_values")) and not keep_states
        self.wanted_batch = checked_batch(getattr(game, "batch_size", None if batches else 1))

    def evaluator(self) -> PythonWorker:
        return PythonWorker(self.terms, self.start)

    def tree(self, options: PUCTSettings, memory: int, games: int, seed: int | None) -> Tree:
        return PythonTree(self, options, memory, games, seed)


class PythonTree(Tree):
    position = ()

    def __init__(
        self,
        problem: EvaluatedPythonGame,
        options: PUCTSettings,
        memory: int,
        games: int,
        seed: int | None,
    ) -> None:
        self._kept: dict[int, Kept] = {}  # by key
        self._rules, self._originals = Rules(problem.terms), problem.originals
        self._bytes = KEPT_BYTES + problem.start.nbytes
        super().__init__(problem.shape, options, memory=memory, games=games, seed=seed)
        game = self._rules.copier.load(problem.start)
        self._first = self._rules.keep(game, None, 0.0)
        with blaming(list):
            self._first_key = self._rules.key(game, 0.0) if problem.terms.recognises else 1

    @property
    def memory_used(self) -> int:
        return super().memory_used + len(self._kept) * self._bytes

    def restart(self, root: int) -> None:
        self._kept.setdefault(self._first_key, self._first)
        self.set_root(root, self._first_key)

    def play(self, root: int, number: int) -> int:
        """A position that no job has made yet is made here."""
        rules, here, edge = self._rules, self.keys[root], self.edge_of(self.node_at(root), number)
        key = int(key_by_path(np.uint64(here), number) if edge is None else edge["key"])
        if key not in self._kept:
            with blaming(lambda: self.actions_at(here, [number])):
                game, gathered = rules.after(self._kept[here], number)
                if edge is None and rules.terms.recognises:
                    key = rules.key(game, gathered)
                self._kept.setdefault(key, rules.keep(game, None, gathered))
        return key

    def number_of(self, action: Any) -> int:
        rules, kept = self._rules, self._kept[self.keys[0]]
        with blaming(list):
            game, actions = rules.open(kept)
            if actions is None:
                actions = [] if game.outcome() is not None else rules.list_actions(game)
                self._kept[self.keys[0]] = rules.keep(game, actions, kept.gathered)
        numbers = rules.copier.numbers() | {id(x): i for i, x in enumerate(self._originals)}
        if (number := place_of(action, actions, numbers)) is not None:
            return number
        if not (rules.terms.keep_states and actions):
            raise ValueError(f"{action!r} is not a legal action here")
        # Sampled actions are only some of the legal ones. This starts afresh, with one more.
        self.forget()
        self._kept[self.keys[0]] = rules.keep(game, [*actions, action], kept.gathered)
        return len(actions)

    def actions_at(self, key: int, numbers: list[int]) -> list[Any]:
        return _named(self._rules, self._originals, self._kept[key], numbers)

    def namer(self, keys: list[int]) -> Namer:
        rules, originals, kept = (
            self._rules,
            self._originals,
            {key: self._kept[key] for key in keys},
        )
        return lambda key, numbers: _named(rules, originals, kept[key], numbers)

    def path_of(self, jobs: Arrays) -> Sequence[int]:
        return self.path_to(int(jobs[0][0])) or ()

    def snapshot(self, root: int) -> Kept:
        return self._rules.portable(self._kept[self.keys[root]])

    def restore(self, snapshots: list[Any], numbers: list[int]) -> tuple[Any, list[Any]]:
        games = [self._rules.copier.keep(self._rules.open(kept)[0]) for kept in snapshots]
        moves = zip(snapshots, numbers, strict=True)
        return games, [_named(self._rules, self._originals, kept, [n])[0] for kept, n in moves]

    def gathered(self) -> NDArray[np.float64]:
        return np.full(self.shape.values, self._kept[self.keys[0]].gathered)

    def rollout_from(self, key: int) -> tuple[float, Callable[[], list[Any]]] | None:
        if key not in self._kept or (rollout := self._kept[key].rollout) is None:
            return None
        copier = self._rules.copier
        return rollout[0], lambda: copier.restore(copier.unpack(rollout[1])[1], self._originals)

    def tell(self, batch: Batch, results: Arrays) -> int:
        if self._ledger.awaits(batch):
            for key, kept in zip(
                batch.jobs[0].tolist(), self._rules.receive(results[5]), strict=True
            ):
                if kept is not None:
                    self._kept[key] = kept
        return super().tell(batch, results)

    def move_to(self, key: int) -> None:
        before = self.graph
        super().move_to(key)
        if self.graph is not before:
            self._drop_positions()

    def forget(self) -> None:
        super().forget()
        self._drop_positions()

    def _drop_positions(self) -> None:
        keys = self.graph.nodes["key"][: self.graph.state[0]["nodes"]].tolist()
        self._kept = {key: self._kept[key] for key in keys if key in self._kept}

    def _jobs(self, asked: Asked, actions: NDArray[np.int32]) -> Arrays:
        count, keys = len(asked.depth), self._paths.keys
        leaves, numbers, parents = [], [], []
        steps = zip(keys[:count].tolist(), asked.root.tolist(), asked.depth.tolist(), strict=True)
        for job, ((parent, leaf), root, depth) in enumerate(steps):
            if self.shape.widest and self._visits[self._node_for(leaf)]:
                parent, number = leaf, WIDEN
            elif depth:
                parent, number = parent or self.keys[root], actions[job, depth - 1]
            else:
                parent, number = leaf, HERE
            leaves.append(leaf)
            numbers.append(number)
            parents.append(self._kept[parent])
        seeds = self.dice.bit_generator.random_raw(count)
        sent = self._rules.send(parents, self.remote)
        return PythonJobs(np.array(leaves, np.uint64), np.array(numbers, np.int32), sent, seeds)


def _named(rules: Rules, originals: list[Any], kept: Kept, numbers: list[int]) -> list[Any]:
    """With the user's own objects in place of their copies."""
    actions = rules.open(kept)[1] if kept.actions is None else kept.actions
    return rules.copier.restore([actions[number] for number in numbers], originals)
