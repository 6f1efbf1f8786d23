"""A search that follows a game of Go, and keeps its tree for as long as that still applies."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from optimistree.engine import UCT, Budget, Choice, InlinePool, Settings, drive
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.player.dynamic_komi import DynamicKomi
from optimistree.games.go.player.endgame import Endgame, assess
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.position import Position, Restriction, area_komi, position_of
from optimistree.games.go.player.sums import averages
from optimistree.games.go.player.values import win_rate
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side, other

SMALL_TREE = 2**22  # bytes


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
    ending: Endgame | None = None
    restrictions: Sequence[Restriction] = ()

    @property
    def komi(self) -> float:
        exact = self.ending.komi if self.ending else None
        return area_komi(self.game, self.side) if exact is None else exact

    def position(self) -> Position:
        focus = self.ending.focus if self.ending else None
        position = position_of(self.game, self.side, focus, self.restrictions)
        return position._replace(komi=np.array([self.komi], float))


class GoSearch:
    def __init__(
        self, options: PlayerOptions, techniques: Techniques, game: Game, seed: int
    ) -> None:
        weights = Path(options.weights).resolve() if options.weights else None
        self._go = Go(game.size, options.heavy, weights, techniques.priors)
        self._options, self._techniques = options, techniques
        self._seed, self._inline = seed, InlinePool()
        self.tree = UCT(self._go.shape, settings=techniques.settings, memory=int(options.memory))
        self.root, self._reusable = Root(game, game.to_move), False
        self._komi = DynamicKomi(self.tree, game.size)

    def go_to(self, root: Root) -> Position:
        """A node's moves and priors are set when it is made, so special ones need a new tree."""
        before, self.root, game = self.root, root, root.game
        reuse = self._reusable and root.ending is None and not root.restrictions and not game.over
        if reuse and (steps := _steps_between(before, self.root)) is not None:
            for move in steps:
                self.tree.advance(game.point_of(move))
        else:
            self.tree.clear()
            self._komi.switch_off()
        self._reusable = self._techniques.tree_reuse and not root.restrictions
        self.tree.reseed(self._seed, len(game.moves))
        return root.position()

    def run(self, position: Position, pool: Pool, budget: Budget, settled: bool = False) -> int:
        """Return the new rollouts. A `settled` game has no use for dynamic komi."""
        dynamic, alone = self._techniques.dynamic_komi and not settled, pool.synchronous
        began, start = pool.now(), self.tree.finished
        if not dynamic:
            self._komi.switch_off()
        # The root lists the moves itself, so that there is one to make whatever the workers do.
        made = self._drive(position, self._inline, Budget(rollouts=1))
        if dynamic:
            self._komi.begin(float(position.komi[0]), start, budget.rollouts)
        while True:
            left = budget.after(made, pool.now() - began)
            made += self._drive(position, pool, self._komi.stage(left, alone))
            if not self._komi.ended_the_stage(alone) or (budget.watch and budget.watch()):
                return made

    def again(self, rollouts: int) -> "GoSearch":
        """A short new search of the same root, which leaves this one's tree as it is."""
        options = replace(self._options, memory=SMALL_TREE)
        search = GoSearch(options, self._techniques, self.root.game, self._seed)
        search.run(search.go_to(self.root), self._inline, Budget(rollouts=rollouts))
        return search

    def win_rates(self, choices: Sequence[Choice]) -> list[float]:
        """For the side to move, under the game's own komi. A move with no visits has a half."""
        if self._komi.extra:
            blacks = averages(self.tree.sums).wins[[choice.action for choice in choices]]
            rates = (blacks if self.root.side == "b" else 1 - blacks).tolist()
        else:
            rates = [win_rate(choice.value) for choice in choices]
        return [rate if choice.visits else 0.5 for choice, rate in zip(choices, rates, strict=True)]

    def _drive(self, position: Position, pool: Pool, budget: Budget) -> int:
        shifted = position._replace(extra_komi=np.array([self._komi.extra]))
        return drive(self.tree, self._go, shifted, pool, budget)


@functools.cache
def load_search_kernels() -> None:
    """Run them once, or a process's first search would spend its seconds on the compiler."""
    game = Game(2)
    game.play("b", None)
    assess(game, "w")
    for pool in (InlinePool(), InlinePool(batch=2)):
        run_small_search(pool)


def run_small_search(pool: Pool) -> None:
    """It calls each of the tree's kernels, and gives each worker a job."""
    go = Go(2)
    tree = UCT(go.shape, settings=SETTINGS, memory=2**16)
    drive(tree, go, position_of(Game(2), "b"), pool, Budget(rollouts=1 + 2 * pool.workers))
    if batch := tree.ask(1):
        tree.cancel(batch)
    tree.advance(tree.choices()[0].action)


def _steps_between(old: Root, new: Root) -> list[Move] | None:
    """The alternating moves that lead from one root to the other, or None if none do."""
    terms = [(r.game.rules, r.game.edits, r.komi) for r in (old, new)]
    known = len(old.game.moves)
    if terms[0] != terms[1] or new.game.moves[:known] != old.game.moves:
        return None
    steps = new.game.moves[known:]
    turns = [old.side] + [other(side) for side, _ in steps]
    return [move for _, move in steps] if turns == [s for s, _ in steps] + [new.side] else None
