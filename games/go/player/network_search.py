"""A search of Go by PUCT, whose leaves a network evaluates."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Budget
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.engine.puct.search import PUCT, Choice
from optimistree.games.go.network.evaluator import LEAD, OWNED, SCORE, SCORE_SQUARE, WIN, NetworkGo
from optimistree.games.go.network.network import best_batch, load_network
from optimistree.games.go.network.position import key_of, position_of
from optimistree.games.go.player import endgame
from optimistree.games.go.player.analysis import LONGEST_LINE, Analysis, CandidateMove
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.playable import repeating_points
from optimistree.games.go.player.position import barred_by
from optimistree.games.go.player.scoring import Verdict, count_by_ownership
from optimistree.games.go.player.search import Chosen, GoSearch, Root, Techniques
from optimistree.games.go.player.values import Z
from optimistree.games.go.rules.board import PASS
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import SIDE_NAMES, Move, Side

CENTRE_SHARE = 0.8  # of the expected score; the rest keeps a side that is behind fighting
PASS_PRIOR = 0.3  # once nothing is left to play, so that the search finds out if a pass is safe
HARMLESS_POINTS, HARMLESS_WIN = 1.0, 0.05  # what a move may lose, within the network's noise
HOPELESS, RESIGN_VISITS = 0.02, 4
COUNT_VISITS = 8  # for each side to move
WARM_UP_VISITS = 4
SLOWER = 1.25  # than the last evaluations, is what the next may be
STANDARD_ERROR = 0.015  # of a win rate: the network's own, which visits do little to shrink


class NetworkSearch(GoSearch):
    tree: PUCT

    def __init__(
        self, options: PlayerOptions, techniques: Techniques, game: Game, seed: int
    ) -> None:
        assert options.network is not None
        path, size, device = Path(options.network).resolve(), game.size, options.device
        file = SharedFile(load_network(path).digest, path)
        self._go = NetworkGo(size, file, device, best_batch(size, device))
        self.options, self._seed = options, seed
        self._settings = techniques.puct._replace(score_scale=size)
        self.tree = PUCT(self._go.shape, settings=self._settings, memory=int(options.memory))
        self._terms: object = None
        self.go_to(Root(game, game.to_move))

    def warm_up(self, pool: Pool) -> None:
        """A first evaluation includes the loading, so several are needed to time one."""
        if not self.least_seconds:
            self._apart(Game(self._go.size), "b", pool, WARM_UP_VISITS)
            self._note_time(pool)

    def go_to(self, root: Root) -> None:
        """The graph holds for any position of a game on the same terms, earlier ones too."""
        game, side, self.root = root.game, root.side, root
        cleanup = root.cleanup and game.rules.agreement
        terms = game.rules, game.compensation_with(side), cleanup, bool(root.restrictions)
        barred = barred_by(game, root.restrictions)
        seed = self._seed if self.options.seed is None else int(self.options.seed)
        self._position = position_of(game, side, barred=barred, cleanup=cleanup, seed=seed)
        if terms != self._terms or root.restrictions:
            self.tree.clear()
        self._terms = terms
        self.tree.move_to(key := key_of(self._position))
        if self.tree.finished and not self._has_legal_moves():
            self.tree.clear()
            self.tree.move_to(key)

    def run(self, pool: Pool, budget: Budget) -> int:
        """A budget counts the visits that were kept, so that a move's strength does not vary."""
        tree, began, before = self.tree, pool.now(), self.tree.finished
        if not before:
            self._search(pool, replace(budget, rollouts=1))
        if tree.finished:
            tree.centre_on(CENTRE_SHARE * float(tree.means[SCORE]))
            if (ending := self._ending()) and ending.finished:
                tree.favour(int(PASS), PASS_PRIOR)
            left = budget.after(tree.finished, pool.now() - began)
            if left.seconds is None or left.seconds > self.least_seconds:
                self._search(pool, left)
        return tree.finished - before

    def choose(self, cleanup: bool) -> Chosen:
        """A network would pass while borders are open, or else play on until all is captured."""
        game, side, choices = self.root.game, self.root.side, self.tree.choices()
        verdict = self._verdict()
        ending = endgame.assess_verdict(game, side, verdict, self.root.cleanup)
        moves = [choice for choice in choices if choice.action != PASS]
        passing = [choice for choice in choices if choice.action == PASS]
        if not endgame.may_pass(game, side, ending, cleanup=cleanup):
            choice = (moves or passing)[0]
        elif ending and ending.finished:
            choice = self._first_harmless(passing, choices[0])
        elif choices[0].action == PASS:
            open_points = set(game.points[verdict.unsettled].tolist())
            choice = self._first_harmless([m for m in moves if m.action in open_points], choices[0])
        else:
            choice = choices[0]
        lost = self._win_rate(choices[0]) < HOPELESS and self.tree.finished >= RESIGN_VISITS
        hopeless = lost and endgame.is_under_way(game) and not (ending and ending.settled)
        return Chosen(game.move_at(choice.action), self._win_rate(choice), hopeless)

    def analysis(self, most: int, least: int) -> Analysis | None:
        if not self.tree.finished:
            return None
        choices = self.tree.choices(max(most, least))
        listed = [self._candidate(c) for i, c in enumerate(choices) if c.visits or i < least]
        visits = self.tree.finished
        return Analysis(self.root.side, listed, self._ownership(self.tree), visits, STANDARD_ERROR)

    def full_analysis(self, most: int, least: int, pool: Pool) -> Analysis:
        self.run(pool, Budget(rollouts=1))
        analysis = self.analysis(most, least)
        assert analysis is not None
        return analysis

    def ownership_after(self, move: Move) -> NDArray[np.float64]:
        return self._ownership(self.tree, self.root.game.point_of(move))

    def count(self, game: Game, pool: Pool) -> Verdict:
        """By the ownership with each side to move."""
        plain, found = game.copy(), []
        plain.edit({})  # no last move, no ko and no passes
        for side in SIDE_NAMES:
            found.append(self._ownership(self._apart(plain, side, pool, COUNT_VISITS)))
        return count_by_ownership(game, np.mean(found, axis=0))

    def _search(self, pool: Pool, budget: Budget) -> None:
        self.tree.run(self._go, self._position, pool, budget)
        self._note_time(pool)

    def _apart(self, game: Game, side: Side, pool: Pool, visits: int) -> PUCT:
        """A short search in a graph of its own."""
        tree = PUCT(self._go.shape, settings=self._settings)
        tree.run(self._go, position_of(game, side), pool, Budget(rollouts=visits))
        return tree

    def _note_time(self, pool: Pool) -> None:
        self.least_seconds = SLOWER * (pool.pacer.evaluation_seconds or 0) or self.least_seconds

    def _has_legal_moves(self) -> bool:
        """The root's moves may have been listed after other moves, or at the end of a game."""
        game, actions = self.root.game, self.tree.actions()
        return bool(len(actions)) and not repeating_points(game, self.root.side)[actions].any()

    def _ownership(self, tree: PUCT, after: int | None = None) -> NDArray[np.float64]:
        return tree.details(after).reshape(self._go.size, self._go.size) / OWNED

    def _verdict(self) -> Verdict:
        return count_by_ownership(self.root.game, self._ownership(self.tree))

    def _ending(self) -> endgame.Endgame | None:
        root = self.root
        return endgame.assess_verdict(root.game, root.side, self._verdict(), root.cleanup)

    def _first_harmless(self, wanted: list[Choice], best: Choice) -> Choice:
        least_lead = self._own(best, LEAD) - HARMLESS_POINTS
        least_rate = self._win_rate(best) - HARMLESS_WIN
        tried = (choice for choice in wanted if choice.visits or not best.visits)
        fit = (c for c in tried if self._own(c, LEAD) > least_lead)
        return next((choice for choice in fit if self._win_rate(choice) > least_rate), best)

    def _own(self, choice: Choice, value: int) -> float:
        """One of its mean values, for the side to move."""
        return float(choice.means[value]) * (1 if self.root.side == "b" else -1)

    def _win_rate(self, choice: Choice) -> float:
        return min(max((1 + self._own(choice, WIN)) / 2, 0.0), 1.0)

    def _candidate(self, choice: Choice) -> CandidateMove:
        game, rate = self.root.game, self._win_rate(choice)
        line = [choice.action, *self.tree.line_after(choice.action, LONGEST_LINE - 1)]
        return CandidateMove(
            move=game.move_at(choice.action),
            visits=choice.visits,
            win_rate=rate,
            least_win_rate=max(rate - Z * choice.error / 2, 0.0),
            prior=choice.prior,
            lead=self._own(choice, LEAD),
            spread=math.sqrt(max(choice.means[SCORE_SQUARE] - choice.means[SCORE] ** 2, 0)),
            line=list(map(game.move_at, line)),
        )
