"""Playing many games at once in one thread, with one tree and batches across the games."""

import sys
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.protocol import Flag
from optimistree.engine.problems.contract import LONGEST_GAME
from optimistree.engine.problems.evaluated.tree import EvaluatedGame
from optimistree.engine.puct.game_tree import Policy
from optimistree.engine.puct.graph import DROPPED
from optimistree.engine.puct.jobs import CHANCE
from optimistree.engine.puct.options import PUCTSettings

USUAL_LENGTH = 16  # moves; only a guess at the memory that games will take


@dataclass
class Record:
    """One game, in the tree's terms."""

    snapshots: list[Any] = field(default_factory=list)
    movers: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    policies: list[Policy] = field(default_factory=list)
    outcome: list[float] = field(default_factory=list)


class ManyGames:
    """The tree outlasts each call of `play`, so no position is evaluated again until it is full."""

    def __init__(
        self, game: EvaluatedGame, options: PUCTSettings, playouts: int, memory: int, batch: int
    ) -> None:
        self.tree, self._evaluator = game.tree(options, sys.maxsize, batch, None), game.evaluator()
        self._playouts, self._memory, self._batch = playouts, memory, batch
        self._moves = 0  # since the tree was last emptied

    def play(self, games: int, seed: int | None, stop: Flag) -> Generator[Record, None, None]:
        tree = self.tree
        tree.reseed(seed)
        tree.reserve(games * self._playouts * USUAL_LENGTH, self._memory)
        playing = {root: Record() for root in range(min(games, self._batch))}
        waiting = games - len(playing)
        for root in range(self._batch):
            tree.set_root(root, None)
        for root in playing:
            tree.restart(root)
        while playing and not stop[0]:
            for root in tree.finished_roots():
                if self._move_on(root, playing[root]):
                    yield playing.pop(root)
                    tree.set_root(root, None)
                    if waiting:
                        tree.restart(root)
                        playing[root], waiting = Record(), waiting - 1
            self._evaluate_a_batch(stop)
            # Searches under way must begin again, so too small a memory must not stop all moves.
            if self._moves > 2 * len(playing) and tree.memory_used > self._memory:
                tree.forget()
                self._moves = 0

    def _evaluate_a_batch(self, stop: Flag) -> None:
        tree = self.tree
        if batch := tree.ask(self._batch):
            try:
                tree.tell(batch, self._evaluator.evaluate(tree.position, batch.jobs, stop))
            except ProblemError as error:
                tree.locate(error)
                raise
            finally:
                tree.cancel(batch)

    def _move_on(self, root: int, record: Record) -> bool:
        """Make moves until one needs an evaluation or a search. Return whether the game is over."""
        tree = self.tree
        while len(record.numbers) < LONGEST_GAME:
            node = tree.graph.nodes[number := tree.node_at(root)]
            if not node["visits"]:
                return False
            width, mover, proven = int(node["width"]), int(node["mover"]), int(node["proven"])
            if proven == DROPPED:
                raise ProblemError("a game cannot go on, since the move that it needs was skipped")
            if not width:
                record.outcome = tree.graph.own[number].tolist()
                return True
            searched = not node["key"]  # as only the copies that `start` makes have none
            if mover != CHANCE and width > 1 and not (searched or proven):
                tree.start(root, self._playouts)
                return False
            action, policy = tree.pick(root, len(record.numbers))
            action = tree.draw(policy) if mover == CHANCE else action
            record.snapshots.append(tree.snapshot(root))
            record.movers.append(mover)
            record.numbers.append(action)
            record.policies.append(policy)
            tree.set_root(root, tree.play(root, action))
            self._moves += 1
        raise ProblemError(f"a game went on for {LONGEST_GAME} moves; let `outcome` end it sooner")
