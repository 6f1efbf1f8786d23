"""The Go player behind every interface: a game, a search that follows it, and the decisions."""

import functools
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from optimistree.engine import Budget, Choice, InlinePool
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go.player import endgame
from optimistree.games.go.player.analysis import (
    FEWEST_FOR_A_MOVE,
    FEWEST_IN_ALL,
    Analysis,
    analyse,
    has_figures,
)
from optimistree.games.go.player.clock import Allowance, Clock
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.position import Position, Restriction
from optimistree.games.go.player.search import GoSearch, Root, Techniques, load_search_kernels
from optimistree.games.go.player.timekeeper import Timekeeper
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side, parse_side

PONDER_SECONDS = 60.0  # an opponent who has left should not keep the cores busy
STUDY_COUNT = 250  # the rollouts that tell whether a position under study is settled
COUNTING_POINTS_A_SECOND = 400_000  # on a clock, the rollouts of a count, times the board's points

Watch = Callable[[], bool]  # called often during a search, which it ends by returning True


@dataclass(frozen=True)
class Decision:
    """The `move` that a search of so many new `rollouts` chose, unless the player `resigns`.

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
    """

    clock: Clock | None = None
    began: float | None = None  # when the clock started, by `time.perf_counter`
    hurried: bool = False  # even with no clock, do not wait for workers that are starting
    cleanup: bool = False
    restrictions: Sequence[Restriction] = ()
    watch: Watch | None = None


class Player:
    """Searches a game of Go, and chooses its moves. Rollouts run on `pool`, or else in this thread.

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

    def search(
        self, side: Side | None = None, *, most: int = 10, watch: Watch | None = None
    ) -> Analysis:
        """Search within the limits of `options`, and return the `most` best candidates.

        `watch` is called often during the search, and ends it by returning True.
        """
        rollouts, seconds = self.options.limits()
        budget = Budget(rollouts=rollouts, seconds=seconds, watch=watch)
        self.study(self._side(side), budget)
        return self.full_analysis(most)

    def pool(self, wait: bool = False) -> Pool:
        """While the workers are starting, the root stands in for them unless told to wait."""
        if not isinstance(self._pool, Future):
            return self._pool
        return self._pool.result() if wait or self._pool.done() else self._inline

    def think(self, side: Side | None = None, request: Request | None = None) -> Decision:
        """Choose a move, and do not play it."""
        side, request, game = self._side(side), request or Request(), self.game
        load_search_kernels()
        pool = self.pool(wait=request.clock is None and not request.hurried)
        began = pool.now() if request.began is None or not request.clock else request.began
        self.stop_pondering()
        rollouts, seconds = self.options.limits(on_a_clock=request.clock is not None)
        allowance = self._allowance(request.clock, pool, seconds)
        cleanup = request.cleanup or not game.rules.agreement
        affordable = COUNTING_POINTS_A_SECOND * (allowance.usual if allowance else 1) / game.size**2
        captures = cleanup or endgame.is_contested(game, side)
        ending = endgame.assess(game, side, cleanup=captures, rollouts=int(affordable))
        position = self._prepare(side, ending, request.restrictions)
        watch = request.watch
        if allowance:
            seconds = allowance.most
            timekeeper = Timekeeper(self._search.tree, allowance, began, pool.now)
            watch = lambda: bool(request.watch and request.watch()) or timekeeper.is_done()  # noqa: E731
        left = None if seconds is None else seconds - (pool.now() - began)
        budget = Budget(rollouts=rollouts, seconds=left, watch=watch)
        made = self._search.run(position, pool, budget, settled=bool(ending and ending.finished))
        return self._decide(side, ending, cleanup, request.cleanup, made)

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
    ) -> int:
        """Search with no move to make, and return the new rollouts.

        `ends` says that the game went on with passes alone.
        """
        self.stop_pondering()
        load_search_kernels()
        game, pool = self.game, self.pool(wait=budget.watch is None)
        ending = endgame.assess_ended(game, side) if ends or game.over else None
        if ending is None and game.rules.territory:
            near = endgame.assess(game, side, rollouts=STUDY_COUNT)
            ending = near if near and near.komi is not None else None
        position = self._prepare(side, ending, restrictions)
        return self._search.run(position, pool, budget)

    def analysis(self, most: int = 10, least: int = 1) -> Analysis | None:
        """Of the last search, or of a running one from within its watch. None if too short."""
        return analyse(self._search, most, least) if has_figures(self._search) else None

    def full_analysis(self, most: int = 10, least: int = 1) -> Analysis:
        """Of the last search or, if that was too short, of one that no later move gains from."""
        return self.analysis(most, least) or analyse(self._search.again(FEWEST_IN_ALL), most, least)

    def ponder(self) -> None:
        """Think on the opponent's time, if the options say so, until the next call."""
        if not self.options.ponder or self.game.over or self._pondering:
            return
        position = self._prepare(self.game.to_move, None, ())
        budget = Budget(rollouts=self.options.limits()[0], seconds=PONDER_SECONDS)
        executor = ThreadPoolExecutor(1)
        running = executor.submit(self._search.run, position, self.pool(), budget)
        self._pondering = running, budget.stop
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

    def _prepare(
        self, side: Side, ending: endgame.Endgame | None, restrictions: Sequence[Restriction]
    ) -> Position:
        if self.game.size != self._search.root.game.size:
            del self._search
        return self._search.go_to(Root(self.game.copy(), side, ending, restrictions))

    def _decide(
        self, side: Side, ending: endgame.Endgame | None, cleanup: bool, disputed: bool, made: int
    ) -> Decision:
        game, choices = self.game, self._search.tree.choices()
        choice = endgame.pick(
            self._by_temperature(choices),
            ending,
            endgame.may_pass(game, side, ending, cleanup=cleanup),
        )
        # A game that has reached its end is counted, not resigned.
        counted = disputed or (ending is not None and ending.settled)
        best, chance = self._search.win_rates([choices[0], choice])
        resigns = self.options.resign and not counted and endgame.is_hopeless(game, choices, best)
        known = self._search.tree.finished >= FEWEST_IN_ALL and choice.visits >= FEWEST_FOR_A_MOVE
        return Decision(game.move_at(choice.action), resigns, chance if known else None, made)

    def _by_temperature(self, choices: list[Choice]) -> list[Choice]:
        """A low level's order of preference. Gumbel noise draws it by a power of the priors."""
        if not (temperature := self.options.strength.temperature):
            return choices
        noise = np.random.default_rng([self._seed, len(self.game.moves)]).gumbel(size=len(choices))
        merit = np.log([choice.prior for choice in choices]) + temperature * noise
        return [choices[i] for i in np.argsort(-merit)]

    @functools.cached_property
    def _search(self) -> GoSearch:
        """Made at first use, so that a player can exist before its kernels are compiled."""
        return GoSearch(self.options, self._techniques, self.game.copy(), self._seed)
