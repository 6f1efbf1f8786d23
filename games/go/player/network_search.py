"""A search of Go by PUCT, whose leaves a network evaluates."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Budget
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.engine.puct.search import PUCT
from optimistree.games.go.network.evaluator import OWNED, SCORE, SCORE_SQUARE, NetworkGo
from optimistree.games.go.network.network import best_batch, load_network
from optimistree.games.go.network.position import key_of, position_of
from optimistree.games.go.player import endgame
from optimistree.games.go.player.analysis import LONGEST_LINE, Analysis, CandidateMove
from optimistree.games.go.player.network_choice import Outlook, pick, ranked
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
        self._played_out: NDArray[np.float64] | None = None  # the ownership, in a cleanup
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
        self._terms, self._played_out = terms, None
        self.tree.move_to(key := key_of(self._position))
        if self.tree.finished and not self._has_legal_moves():
            self.tree.clear()
            self.tree.move_to(key)

    def run(self, pool: Pool, budget: Budget) -> int:
        """A budget counts the visits that were kept, so that a move's strength does not vary."""
        tree, began, before = self.tree, pool.now(), self.tree.finished

        def has_time() -> bool:
            spent = pool.now() - began
            return budget.seconds is None or budget.seconds - spent > self.least_seconds

        if not before:
            self._search(pool, replace(budget, rollouts=1))
        if tree.finished:
            tree.centre_on(CENTRE_SHARE * float(tree.means[SCORE]))
            if self.root.cleanup and self._ending() and has_time():
                self._played_out = self._ownership_in_play(self.root.game, self.root.side, pool, 1)
            if (ending := self._ending()) and ending.finished:
                tree.favour(int(PASS), PASS_PRIOR)
            if has_time():
                self._search(pool, budget.after(tree.finished, pool.now() - began))
        return tree.finished - before

    def choose(self, cleanup: bool) -> Chosen:
        game, side, verdict = self.root.game, self.root.side, self._verdict()
        outlooks = ranked(self.tree.choices(), side)
        ending = endgame.assess_verdict(game, side, verdict, self.root.cleanup)
        if endgame.may_pass(game, side, ending, cleanup=cleanup):
            picked = pick(outlooks, game, side, verdict, bool(ending and ending.finished))
        else:
            picked = min(outlooks, key=lambda each: each.passes)
        lost = outlooks[0].win_rate < HOPELESS and self.tree.finished >= RESIGN_VISITS
        hopeless = lost and endgame.is_under_way(game) and not (ending and ending.settled)
        return Chosen(game.move_at(picked.choice.action), picked.win_rate, hopeless)

    def analysis(self, most: int, least: int) -> Analysis | None:
        if not (visits := self.tree.finished):
            return None
        most, side = max(most, least), self.root.side
        outlooks = enumerate(ranked(self.tree.choices(most + 1), side)[:most])
        listed = [self._candidate(x) for place, x in outlooks if x.choice.visits or place < least]
        return Analysis(side, listed, self._ownership(self.tree), visits, STANDARD_ERROR)

    def full_analysis(self, most: int, least: int, pool: Pool) -> Analysis:
        self.run(pool, Budget(rollouts=1))
        analysis = self.analysis(most, least)
        assert analysis is not None
        return analysis

    def ownership_after(self, move: Move) -> NDArray[np.float64]:
        return self._ownership(self.tree, self.root.game.point_of(move))

    def count(self, game: Game, pool: Pool) -> Verdict:
        """By the ownership with each side to move."""
        found = [self._ownership_in_play(game, side, pool, COUNT_VISITS) for side in SIDE_NAMES]
        return count_by_ownership(game, np.mean(found, axis=0))

    def _ownership_in_play(
        self, game: Game, side: Side, pool: Pool, visits: int
    ) -> NDArray[np.float64]:
        """After a pass, a network may expect the board to be counted with its dead stones on."""
        (plain := game.copy()).edit({})  # no last move, no ko and no passes
        return self._ownership(self._apart(plain, side, pool, visits))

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
        ownership = self._ownership(self.tree) if self._played_out is None else self._played_out
        return count_by_ownership(self.root.game, ownership)

    def _ending(self) -> endgame.Endgame | None:
        root = self.root
        return endgame.assess_verdict(root.game, root.side, self._verdict(), root.cleanup)

    def _candidate(self, outlook: Outlook) -> CandidateMove:
        game, (choice, rate, lead) = self.root.game, outlook
        line = [choice.action, *self.tree.line_after(choice.action, LONGEST_LINE - 1)]
        return CandidateMove(
            move=game.move_at(choice.action),
            visits=choice.visits,
            win_rate=rate,
            least_win_rate=max(rate - Z * choice.error / 2, 0.0),
            prior=choice.prior,
            lead=lead,
            spread=math.sqrt(max(choice.means[SCORE_SQUARE] - choice.means[SCORE] ** 2, 0)),
            line=list(map(game.move_at, line)),
        )
