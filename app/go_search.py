"""A search that follows a game of Go, and keeps its tree for as long as that still applies."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.app.options import GoOptions, Policy
from optimistree.engine import UCT, Budget, Choice, InlinePool, Settings, drive
from optimistree.engine.protocol import Pool
from optimistree.games.go.evaluator import SETTINGS, Go
from optimistree.games.go.game import Game
from optimistree.games.go.notation import Move, Side, other
from optimistree.games.go.position import Bar, Position, area_komi, position_of
from optimistree.games.go.tally import averages
from optimistree.games.go.values import extra_komi, win_rate

# The extra komi is set after this many rollouts; again and again, for the first misjudge fights.
MARKS = (64, 320, 1344)


@dataclass(frozen=True, kw_only=True)
class Techniques:
    """What the benchmarks vary, to see what each is worth."""

    settings: Settings = SETTINGS
    priors: bool = True
    dynamic_komi: bool = True
    tree_reuse: bool = True


@dataclass(frozen=True)
class Root:
    game: Game
    side: Side


class GoSearch:
    def __init__(self, options: GoOptions, techniques: Techniques, game: Game, seed: int) -> None:
        heavy = options.rollouts == Policy.HEAVY
        self._go = Go(game.size, heavy, options.weights, techniques.priors)
        self._techniques, self._seed, self._inline = techniques, seed, InlinePool()
        self.tree = UCT(self._go.shape, settings=techniques.settings, memory=options.memory)
        self.root, self._reusable, self._extra_komi = Root(game, game.to_move), False, 0.0
        self._marks: list[int] = []  # as values of `tree.finished`

    def go_to(
        self, game: Game, side: Side, focus: NDArray[np.float32] | None, bars: Sequence[Bar]
    ) -> Position:
        """A node's moves and priors are set when it is made, so special ones need a new tree."""
        before, self.root = self.root, Root(game.copy(), side)
        reuse = self._reusable and focus is None and not bars and not game.over
        if reuse and (steps := _steps_between(before, self.root)) is not None:
            for move in steps:
                self.tree.advance(game.point_of(move))
        else:
            self.tree.clear()
            self._extra_komi = 0.0
        self._reusable = self._techniques.tree_reuse and not bars
        self.tree.reseed(self._seed, len(game.moves))
        return position_of(game, side, focus, bars)

    def run(self, position: Position, pool: Pool, budget: Budget, settled: bool = False) -> int:
        """Return the new rollouts. A `settled` game has no use for dynamic komi."""
        dynamic, began = self._techniques.dynamic_komi and not settled, pool.now()
        self._extra_komi *= dynamic
        start, inline = self.tree.finished, isinstance(pool, InlinePool)
        # The root lists the moves itself, so that there is one to make whatever the workers do.
        made = self._drive(position, self._inline, Budget(rollouts=1))
        self._marks = [start + m for m in MARKS * dynamic if m < (budget.rollouts or math.inf)]
        self._marked, self._komi = self.tree.tally.copy(), float(position.komi[0])
        while True:
            used, left = self._extra_komi, budget.after(made, pool.now() - began)
            made += self._drive(position, pool, self._stage(left, inline))
            goes_on = self._pass_mark() if inline else self._extra_komi != used
            if not goes_on or (budget.watch and budget.watch()):
                return made

    def win_rates(self, choices: Sequence[Choice]) -> list[float]:
        """For the side to move, under the game's own komi. A move with no visits has a half."""
        if self._extra_komi:
            blacks = averages(self.tree.tally).wins[[choice.action for choice in choices]]
            rates = (blacks if self.root.side == "b" else 1 - blacks).tolist()
        else:
            rates = [win_rate(choice.value) for choice in choices]
        return [rate if choice.visits else 0.5 for choice, rate in zip(choices, rates, strict=True)]

    def _stage(self, budget: Budget, inline: bool) -> Budget:
        """Alone, stop exactly at the next mark, so that a run repeats.

        Workers drop their batches at a stop, so they go on for as long as the komi stays the same.
        """
        if not self._marks:
            return budget
        if inline:
            return dataclasses.replace(budget, rollouts=self._marks[0] - self.tree.finished)
        used, watch = self._extra_komi, budget.watch or (lambda: False)
        return dataclasses.replace(
            budget, watch=lambda: watch() or (self._pass_mark() and self._extra_komi != used)
        )

    def _pass_mark(self) -> bool:
        """If one has been reached, set the extra komi by the rollouts since the last."""
        if not self._marks or self.tree.finished < self._marks[0]:
            return False
        self._marks = [mark for mark in self._marks if mark > self.tree.finished]
        self._extra_komi = extra_komi(self.tree.tally - self._marked, self._komi, self._go.size)
        self._marked = self.tree.tally.copy()
        return True

    def _drive(self, position: Position, pool: Pool, budget: Budget) -> int:
        shifted = position._replace(extra_komi=np.array([self._extra_komi]))
        return drive(self.tree, self._go, shifted, pool, budget)


def _steps_between(old: Root, new: Root) -> list[Move] | None:
    """The alternating moves that lead from one root to the other, or None if none do."""
    terms = [(r.game.rules, r.game.edits, area_komi(r.game, r.side)) for r in (old, new)]
    known = len(old.game.moves)
    if terms[0] != terms[1] or new.game.moves[:known] != old.game.moves:
        return None
    steps = new.game.moves[known:]
    turns = [old.side] + [other(side) for side, _ in steps]
    return [move for _, move in steps] if turns == [s for s, _ in steps] + [new.side] else None
