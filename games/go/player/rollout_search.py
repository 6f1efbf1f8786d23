"""A search of Go by UCT, whose leaves are rolled out."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import UCT, Budget, Choice, InlinePool, drive
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.player import endgame
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.dynamic_komi import DynamicKomi
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.position import area_komi, position_of
from optimistree.games.go.player.rollout_analysis import FEWEST_FOR_A_MOVE, FEWEST_IN_ALL, Figures
from optimistree.games.go.player.scoring import Verdict, estimate_count
from optimistree.games.go.player.search import Chosen, GoSearch, Root, Techniques
from optimistree.games.go.player.sums import averages
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, other

SMALL_TREE = 2**22  # bytes
STUDY_COUNT = 250  # the rollouts that tell whether a position under study is settled
COUNTING_POINTS_A_SECOND = 400_000  # on a clock, the rollouts of a count, times the board's points
HOPELESS, RESIGN_VISITS = 0.04, 200


class RolloutSearch(GoSearch):
    tree: UCT

    def __init__(
        self, options: PlayerOptions, techniques: Techniques, game: Game, seed: int
    ) -> None:
        weights = Path(options.weights).resolve() if options.weights else None
        self._go = Go(game.size, options.heavy, weights, techniques.priors)
        self.options, self._techniques = options, techniques
        self._seed, self._inline = seed, InlinePool()
        self.tree = UCT(self._go.shape, settings=techniques.settings, memory=int(options.memory))
        self.root, self._reusable, self._area_komi = Root(game, game.to_move), False, 0.0
        self._komi = DynamicKomi(self.tree, game.size)

    def forget(self) -> None:
        self._reusable = False

    def go_to(self, root: Root, ending: endgame.Endgame | None = None) -> None:
        """A node's moves and priors are set when it is made, so special ones need a new tree."""
        game, exact = root.game, ending.komi if ending else None
        komi = area_komi(game, root.side) if exact is None else exact
        special = ending is not None or root.restrictions or game.over or komi != self._area_komi
        steps = _steps_between(self.root, root) if self._reusable and not special else None
        if steps is None:
            self.tree.clear()
            self._komi.switch_off()
        for move in steps or ():
            self.tree.advance(game.point_of(move))
        self.root, self._ending, self._area_komi, self._settled = root, ending, komi, False
        self._reusable = self._techniques.tree_reuse and not root.restrictions
        self.tree.reseed(self._seed, len(game.moves))
        focus = ending.focus if ending else None
        position = position_of(game, root.side, focus, root.restrictions)
        self._position = position._replace(komi=np.array([komi], float))

    def prepare_move(self, root: Root, seconds: float) -> None:
        affordable = int(COUNTING_POINTS_A_SECOND * seconds / root.game.size**2)
        ending = endgame.assess(root.game, root.side, cleanup=root.cleanup, rollouts=affordable)
        self.go_to(root, ending)
        self._settled = bool(ending and ending.finished)

    def prepare_study(self, root: Root, ends: bool) -> None:
        game, side = root.game, root.side
        ending = endgame.assess_ended(game, side) if ends or game.over else None
        if ending is None and game.rules.territory:
            near = endgame.assess(game, side, rollouts=STUDY_COUNT)
            ending = near if near and near.komi is not None else None
        self.go_to(root, ending)

    def run(self, pool: Pool, budget: Budget) -> int:
        """A settled game has no use for dynamic komi."""
        dynamic, alone = self._techniques.dynamic_komi and not self._settled, pool.synchronous
        began, start = pool.now(), self.tree.finished
        if not dynamic:
            self._komi.switch_off()
        # The root lists the moves itself, so that there is one to make whatever the workers do.
        made = self._drive(self._inline, Budget(rollouts=1))
        if dynamic:
            self._komi.begin(self._area_komi, start, budget.rollouts)
        while True:
            left = budget.after(made, pool.now() - began)
            made += self._drive(pool, self._komi.stage(left, alone))
            if not self._komi.ended_the_stage(alone) or (budget.watch and budget.watch()):
                return made

    def choose(self, cleanup: bool) -> Chosen:
        game, ending, choices = self.root.game, self._ending, self.tree.choices()
        may_pass = endgame.may_pass(game, self.root.side, ending, cleanup=cleanup)
        choice = endgame.pick(self._by_temperature(choices), ending, may_pass)
        figures, sure = self._figures(), sum(each.visits for each in choices) >= RESIGN_VISITS
        lost = sure and figures.win_rate(choices[0]) < HOPELESS
        hopeless = lost and endgame.is_under_way(game) and not (ending and ending.settled)
        known = self.tree.finished >= FEWEST_IN_ALL and choice.visits >= FEWEST_FOR_A_MOVE
        rate = figures.win_rate(choice) if known else None
        return Chosen(game.move_at(choice.action), rate, hopeless)

    def analysis(self, most: int, least: int) -> Analysis | None:
        return self._figures().analysis(most, least)

    def full_analysis(self, most: int, least: int, pool: Pool) -> Analysis:
        """More search is in a tree of its own, or a low level's later moves would gain from it."""
        if analysis := self.analysis(most, least):
            return analysis
        options = replace(self.options, memory=SMALL_TREE)
        search = RolloutSearch(options, self._techniques, self.root.game, self._seed)
        search.go_to(self.root, self._ending)
        search.run(self._inline, Budget(rollouts=FEWEST_IN_ALL))
        return search.full_analysis(most, least, pool)

    def ownership_after(self, move: Move) -> NDArray[np.float64]:
        """Rollouts sum their ownership over all first moves."""
        return averages(self.tree.sums).ownership[self.root.game.points]

    def count(self, game: Game, pool: Pool) -> Verdict:
        return estimate_count(game, read=game.rules.agreement)

    def _figures(self) -> Figures:
        result = self._ending.result if self._ending else None
        return Figures(self.tree, self.root, bool(self._komi.extra), result)

    def _by_temperature(self, choices: list[Choice]) -> list[Choice]:
        """A low level's order of preference. Gumbel noise draws it by a power of the priors."""
        if not (temperature := self.options.strength.temperature):
            return choices
        dice = np.random.default_rng([self._seed, len(self.root.game.moves)])
        noise = temperature * dice.gumbel(size=len(choices))
        merit = np.log([each.prior for each in choices]) + noise
        return [choices[i] for i in np.argsort(-merit)]

    def _drive(self, pool: Pool, budget: Budget) -> int:
        shifted = self._position._replace(extra_komi=np.array([self._komi.extra]))
        return drive(self.tree, self._go, shifted, pool, budget)


@functools.cache
def load_search_kernels() -> None:
    """Run them once, or a process's first search would spend its seconds on the compiler."""
    game = Game(2)
    game.play("b", None)
    endgame.assess(game, "w")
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
    terms = [(r.game.rules, r.game.edits) for r in (old, new)]
    known = len(old.game.moves)
    if terms[0] != terms[1] or new.game.moves[:known] != old.game.moves:
        return None
    steps = new.game.moves[known:]
    turns = [old.side] + [other(side) for side, _ in steps]
    return [move for _, move in steps] if turns == [s for s, _ in steps] + [new.side] else None
