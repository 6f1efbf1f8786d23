"""The Go player behind every interface: a game, a search that follows it, and the decisions."""

import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Budget, InlinePool
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.player import endgame
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.clock import LEAST_THOUGHT, Allowance, Clock
from optimistree.games.go.player.network_search import NetworkSearch
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.position import Restriction
from optimistree.games.go.player.region import Region, root_in
from optimistree.games.go.player.rollout_search import (
    RolloutSearch,
    load_search_kernels,
)
from optimistree.games.go.player.scoring import Verdict, by_the_rules
from optimistree.games.go.player.search import GoSearch, Root, Techniques
from optimistree.games.go.player.timekeeper import Timekeeper
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side, parse_side

PONDER_SECONDS = 60.0  # an opponent who has left should not keep the cores busy

Watch = Callable[[], bool]  # called often during a search, which it ends by returning True


@dataclass(frozen=True)
class Decision:
    """The `move` that a search of so many new `rollouts` or visits chose, unless it `resigns`.

    `win_rate` is for the side that moves, and None after too few rollouts.
    """

    move: Move
    resigns: bool
    win_rate: float | None
    rollouts: int


@dataclass(frozen=True, kw_only=True)
class Request:
    """How one move is to be found, where that is not by the player's options alone.

    With a `clock`, the player plans its own time. With `cleanup`, it captures dead stones before it
    passes, whatever the rules. `watch` is called often, and ends the search by returning True.
    A `region` holds the only points on which either side may play.
    """

    clock: Clock | None = None
    began: float | None = None  # when the clock started, by `time.perf_counter`
    hurried: bool = False  # even with no clock, do not wait for workers that are starting
    cleanup: bool = False
    restrictions: Sequence[Restriction] = ()
    region: Region | None = None
    watch: Watch | None = None


class Player:
    """Searches a game of Go, and chooses its moves. It searches on `pool`, or else in this thread.

    Change `game` and the limits in `options` freely between calls: the tree is kept while it still
    applies. A `side` is "b" or "w", and by default the one to move. `pool` may be a future, for
    workers that are still starting. `techniques` is for benchmarks.
    """

    def __init__(
        self,
        game: Game,
        options: PlayerOptions | None = None,
        *,
        pool: Pool | Future[Pool] | None = None,
        techniques: Techniques | None = None,
    ) -> None:
        self.game, self.options = game, options or PlayerOptions()
        self._techniques, self._inline = techniques or Techniques(), InlinePool()
        self._pool = InlinePool() if pool is None else pool
        self._seed = secrets.randbits(64) if self.options.seed is None else int(self.options.seed)
        self._pondering: tuple[Future[int], threading.Event] | None = None
        self._searches: dict[bool, GoSearch] = {}  # by whether they use the network
        self._search: GoSearch | None = None  # the one that ran last

    def search(
        self,
        side: Side | None = None,
        *,
        most: int = 10,
        watch: Watch | None = None,
        region: Region | None = None,
    ) -> Analysis:
        """Search within the limits of `options`, and return the `most` best candidates.

        `watch` is called often during the search, and ends it by returning True. With a `region`,
        both sides play only on those points, and a problem's figures are about its outcome alone.
        """
        rollouts, seconds = self.options.limits()
        budget = Budget(rollouts=rollouts, seconds=seconds, watch=watch)
        self.study(self._side(side), budget, region=region)
        return self.full_analysis(most)

    def pool(self, wait: bool = False) -> Pool:
        """While the workers are starting, the root stands in for them unless told to wait."""
        if not isinstance(self._pool, Future):
            return self._pool
        return self._pool.result() if wait or self._pool.done() else self._inline

    def think(self, side: Side | None = None, request: Request | None = None) -> Decision:
        """Choose a move, and do not play it."""
        side, request = self._side(side), request or Request()
        self.stop_pondering()
        search = self._turn_to(self.options.strength.network)
        pool = self.pool(wait=request.clock is None and not request.hurried)
        began = pool.now() if request.began is None or not request.clock else request.began
        rollouts, seconds = self.options.limits(on_a_clock=request.clock is not None)
        allowance = self._allowance(request.clock, pool, seconds)
        root = root_in(request.region, self.game, side, request.restrictions)
        cleanup = request.cleanup or not root.game.rules.agreement
        root = replace(root, cleanup=cleanup or endgame.is_contested(root.game, side))
        if allowance and search.least_seconds > allowance.most:
            search = self._turn_to(network=False)
        search.prepare_move(root, allowance.usual if allowance else 1)
        watch = request.watch
        if allowance:
            seconds = allowance.most
            timekeeper = Timekeeper(search.tree, allowance, began, pool.now)
            watch = lambda: bool(request.watch and request.watch()) or timekeeper.is_done()  # noqa: E731
        left = None if seconds is None else seconds - (pool.now() - began)
        made = search.run(pool, Budget(rollouts=rollouts, seconds=left, watch=watch))
        if not search.tree.finished:
            made = self._stand_in(root, pool, hurried=bool(allowance))
        move, win_rate, hopeless = self._last().choose(cleanup)
        # A game that has reached its end is counted, not resigned.
        resigns = hopeless and self.options.resign and not (request.cleanup or request.region)
        return Decision(move, resigns, win_rate, made)

    def move(self, side: Side | None = None, request: Request | None = None) -> Decision:
        """Choose a move and, unless it is to resign, play it."""
        side = self._side(side)
        decision, game = self.think(side, request), self.game
        if not decision.resigns:
            if side == "w" and game.handicap == len(game.moves):
                game.chosen_stones = len(game.moves)
            game.play(side, decision.move)
            if side == "b" and game.chosen_stones == len(game.moves) - 1:
                game.chosen_stones += 1
        return decision

    def study(
        self,
        side: Side,
        budget: Budget,
        restrictions: Sequence[Restriction] = (),
        *,
        ends: bool = False,
        region: Region | None = None,
    ) -> int:
        """Search with no move to make, and return the new rollouts.

        `ends` says that the game went on with passes alone.
        """
        self.stop_pondering()
        search = self._turn_to(bool(self.options.network))
        search.prepare_study(root_in(region, self.game, side, restrictions), ends)
        return self.study_on(budget)

    def study_on(self, budget: Budget) -> int:
        """Go on with the search that `study` began."""
        return self._last().run(self.pool(wait=budget.watch is None), budget)

    def forget(self) -> None:
        """Have the next search start from nothing."""
        self.stop_pondering()
        for search in self._searches.values():
            search.forget()

    def analysis(self, most: int = 10, least: int = 1) -> Analysis | None:
        """Of the last search, or of a running one from within its watch. None if too short."""
        analysis = self._search.analysis(most, least) if self._search else None
        return analysis and self._within_region(analysis)

    def full_analysis(self, most: int = 10, least: int = 1) -> Analysis:
        """Of the last search or, if that was too short, of one that no later move gains from."""
        return self._within_region(self._last().full_analysis(most, least, self.pool()))

    def ownership_after(self, move: Move) -> NDArray[np.float64]:
        """As `Analysis.ownership`, after one candidate. Rollouts give the mean over them all."""
        return self._last().ownership_after(move)

    def count(self) -> Verdict:
        """The game's count as it stands, as from `judge`. A network names the dead stones."""
        self.stop_pondering()
        search = self._search_by(bool(self.options.network))
        return by_the_rules(self.game, search.count(self.game, self.pool()))

    def warm_up(self) -> None:
        """Load the network for this board, and time it, so that no clock has to run meanwhile."""
        self.stop_pondering()
        self._search_by(self.options.strength.network).warm_up(self.pool())

    def ponder(self) -> None:
        """Think on the opponent's time, if the options say so, until the next call."""
        if not self.options.ponder or self.game.over or self._pondering:
            return
        search = self._turn_to(self.options.strength.network)
        search.go_to(Root(self.game.copy(), self.game.to_move, cleanup=search.root.cleanup))
        budget = Budget(rollouts=self.options.limits()[0], seconds=PONDER_SECONDS)
        executor = ThreadPoolExecutor(1)
        self._pondering = executor.submit(search.run, self.pool(), budget), budget.stop
        executor.shutdown(wait=False)

    def stop_pondering(self) -> None:
        """End the thinking that `ponder` began. Call it before the pool is closed."""
        if self._pondering is not None:
            (running, stop), self._pondering = self._pondering, None
            stop.set()
            running.result()

    def _side(self, side: Side | None) -> Side:
        return self.game.to_move if side is None else parse_side(side)

    def _allowance(self, clock: Clock | None, pool: Pool, cap: float | None) -> Allowance | None:
        if clock is None:
            return None
        usual, most, saves = clock.allow(int((self.game.stones == 0).sum()), self.game.size**2)
        if pool is self._inline:
            most *= 0.6  # starting Ray can hold up this thread at any moment
        most = min(most, cap or most)
        return Allowance(min(usual, most), most, saves)

    def _stand_in(self, root: Root, pool: Pool, hurried: bool) -> int:
        """The network has not answered. On a clock, rollouts make the move; else it is awaited."""
        if not hurried:
            return self._last().run(pool, Budget(rollouts=1))
        search = self._turn_to(network=False)
        search.prepare_move(root, LEAST_THOUGHT)
        return search.run(self._inline, Budget(seconds=LEAST_THOUGHT))

    def _within_region(self, analysis: Analysis) -> Analysis:
        """The points outside may be those of a frame."""
        if (region := self._last().root.region) is None:
            return analysis
        return replace(analysis, ownership=analysis.ownership * region)

    def _last(self) -> GoSearch:
        if self._search is None:
            raise ValueError("there has been no search yet")
        return self._search

    def _turn_to(self, network: bool) -> GoSearch:
        self._search = self._search_by(network)
        return self._search

    def _search_by(self, network: bool) -> GoSearch:
        """Made at first use, so that a player can exist before its kernels are compiled."""
        load_search_kernels()
        search, game = self._searches.get(network), self.game
        if search is None or search.root.game.size != game.size:
            kind = NetworkSearch if network else RolloutSearch
            search = kind(self.options, self._techniques, game.copy(), self._seed)
        search.options, self._searches[network] = self.options, search
        return search
