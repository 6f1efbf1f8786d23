"""The root's side of a `CompiledGame` that has an evaluator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.problems.compiled_game import CompiledGame
from optimistree.engine.problems.evaluated.compiled_worker import (
    CompiledJobs,
    CompiledWorker,
    key_of,
)
from optimistree.engine.problems.evaluated.results import bounds_of
from optimistree.engine.problems.evaluated.tree import EvaluatedGame, Namer, Tree, checked_batch
from optimistree.engine.puct.backup import Asked
from optimistree.engine.puct.jobs import Shape
from optimistree.engine.puct.options import PUCTSettings


class EvaluatedCompiledGame(EvaluatedGame):
    def __init__(self, game: CompiledGame, attempts: Attempts) -> None:
        self.game, self.attempts, self.wanted_batch = (
            game.clone(),
            attempts,
            checked_batch(game.batch_size),
        )
        self.shape = Shape(bounds=bounds_of(game.outcome_range))

    def evaluator(self) -> CompiledWorker:
        return CompiledWorker(self.game, self.shape, self.attempts)

    def tree(self, options: PUCTSettings, memory: int, games: int, seed: int | None) -> Tree:
        return CompiledTree(self, options, memory, games, seed)


class CompiledTree(Tree):
    def __init__(
        self,
        problem: EvaluatedCompiledGame,
        options: PUCTSettings,
        memory: int,
        games: int,
        seed: int | None,
    ) -> None:
        super().__init__(problem.shape, options, memory=memory, games=games, seed=seed)
        self._game, self.action_count = problem.game, problem.game.action_count
        self.position = (np.tile(problem.game.state, (games, 1)),)

    def restart(self, root: int) -> None:
        self.position[0][root] = self._game.state
        self.set_root(root, int(key_of(self._game.state)))

    def play(self, root: int, number: int) -> int:
        if len(self.keys) == 1:  # a thread may still be at work on the last position
            self.position = (self.position[0].copy(),)
        play, state = self._game.functions["play"], self.position[0][root]
        assert play is not None
        play.dispatcher(state, number)
        return int(key_of(state))

    def number_of(self, action: Any) -> int:
        game = self._game.clone()
        game.state[:] = self.position[0][0]
        game.play(action)
        return int(action)

    def actions_at(self, key: int, numbers: list[int]) -> list[Any]:
        return numbers

    def namer(self, keys: list[int]) -> Namer:
        return lambda key, numbers: numbers

    def path_of(self, jobs: Arrays) -> Sequence[int]:
        return list(jobs[0][0, : jobs[1][0]].tolist())

    def snapshot(self, root: int) -> bytes:
        return bytes(self.position[0][root].tobytes())

    def restore(self, snapshots: list[Any], numbers: list[int]) -> tuple[Any, list[Any]]:
        assert self._game.observe is not None
        states = np.frombuffer(bytearray().join(snapshots), np.int64)
        shape, observe = self._game.observation_shape, self._game.observe.dispatcher
        observations = np.zeros((len(numbers), *shape), np.float32)
        for state, out in zip(states.reshape(-1, self._game.state.size), observations, strict=True):
            observe(state, out.reshape(-1))
        return observations, numbers

    def _jobs(self, asked: Asked, actions: NDArray[np.int32]) -> Arrays:
        return CompiledJobs(actions.copy(), asked.depth, asked.root)
