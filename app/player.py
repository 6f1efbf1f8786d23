"""The Go player behind every interface: a game, a search that follows it, and the decisions."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from optimistree.app.analysis import Analysis, analyse
from optimistree.app.clock import Allowance, Clock
from optimistree.app.errors import UserError
from optimistree.app.options import GoOptions, Policy
from optimistree.app.startup import pinned, start_go_pool
from optimistree.app.timekeeper import Timekeeper
from optimistree.engine import UCT, Budget, Choice, InlinePool, drive
from optimistree.engine.protocol import Pool
from optimistree.games.go import endgame
from optimistree.games.go.evaluator import SETTINGS, Go, win_rate
from optimistree.games.go.game import Game
from optimistree.games.go.notation import Move, Side, other
from optimistree.games.go.position import Bar, Position, area_komi, position_of
from optimistree.games.go.weights import SHIPPED, load_weights

PONDER_SECONDS = 60.0  # an opponent who has left should not keep the cores busy
COUNTING_POINTS_A_SECOND = 400_000  # on a clock, the rollouts of a count, times the board's points

Watch = Callable[[], bool]  # called often during a search, which it ends by returning True


@dataclass(frozen=True)
class Decision:
    move: Move
    resigns: bool
    win_rate: float | None  # for the side that moves; None if no rollout tried the move
    rollouts: int


@dataclass(frozen=True, kw_only=True)
class Request:
    """How one move is to be found, where that is not by the player's options alone."""

    clock: Clock | None = None
    began: float | None = None  # when the clock started, by `time.perf_counter`
    hurried: bool = False  # even with no clock, do not wait for workers that are starting
    cleanup: bool = False  # capture dead stones before passing, whatever the rules
    bars: Sequence[Bar] = ()
    watch: Watch | None = None


@dataclass(frozen=True)
class _Root:
    """The position that the tree stands at."""

    game: Game
    side: Side


class Player:
    """Change `game` and `options` freely between calls: the tree is kept while it still applies."""

    def __init__(self, options: GoOptions, pool: Pool | Future[Pool], game: Game) -> None:
        self.options, self.game = options, game
        self._pool, self._inline = pool, InlinePool()
        self._seed = secrets.randbits(64) if options.seed is None else options.seed
        self._root: _Root | None = None
        self._searched = _Root(game, game.to_move)
        self._pondering: tuple[Future[int], threading.Event] | None = None
        self._new_search()

    def pool(self, wait: bool = False) -> Pool:
        """While the workers are starting, the root stands in for them unless told to wait."""
        if not isinstance(self._pool, Future):
            return self._pool
        return self._pool.result() if wait or self._pool.done() else self._inline

    def think(self, side: Side, request: Request | None = None) -> Decision:
        """Choose a move, and do not play it."""
        request, game = request or Request(), self.game
        pool = self.pool(wait=request.clock is None and not request.hurried)
        began = pool.now() if request.began is None or not request.clock else request.began
        self.stop_pondering()
        rollouts, seconds = self.options.limits(on_a_clock=request.clock is not None)
        allowance = self._allowance(request.clock, pool, seconds)
        cleanup = request.cleanup or not game.rules.agreement
        affordable = COUNTING_POINTS_A_SECOND * (allowance.usual if allowance else 1) / game.size**2
        ending = endgame.assess(game, side, cleanup=cleanup, rollouts=int(affordable))
        position = self._prepare(side, ending, request.bars)
        watch = request.watch
        if allowance:
            seconds, timekeeper = (
                allowance.most,
                Timekeeper(self._search, allowance, began, pool.now),
            )
            watch = lambda: bool(request.watch and request.watch()) or timekeeper.is_done()  # noqa: E731
        left = None if seconds is None else seconds - (pool.now() - began)
        made = self._run(position, pool, Budget(rollouts=rollouts, seconds=left, watch=watch))
        return self._decide(side, ending, cleanup, request.cleanup, made)

    def move(self, side: Side, request: Request | None = None) -> Decision:
        """Choose a move and, unless it is to resign, play it."""
        decision = self.think(side, request)
        if not decision.resigns:
            self.game.play(side, decision.move)
        return decision

    def study(self, side: Side, budget: Budget, bars: Sequence[Bar] = ()) -> int:
        """Search with no move to make, and return the new rollouts."""
        self.stop_pondering()
        pool = self.pool(wait=budget.watch is None)
        return self._run(self._prepare(side, None, bars), pool, budget)

    def analysis(self, most: int = 10, least: int = 1) -> Analysis:
        """Of the last search; or of a running one, from within its watch."""
        return analyse(self._search, self._searched.game, self._searched.side, most, least)

    def ponder(self) -> None:
        """Think on the opponent's time, if the options say so, until the next call."""
        if not self.options.ponder or self.game.over or self._pondering:
            return
        position = self._prepare(self.game.to_move, None, ())
        budget = Budget(rollouts=self.options.limits()[0], seconds=PONDER_SECONDS)
        executor = ThreadPoolExecutor(1)
        self._pondering = executor.submit(self._run, position, self.pool(), budget), budget.stop
        executor.shutdown(wait=False)

    def stop_pondering(self) -> None:
        if self._pondering is not None:
            (running, stop), self._pondering = self._pondering, None
            stop.set()
            running.result()

    def _allowance(self, clock: Clock | None, pool: Pool, cap: float | None) -> Allowance | None:
        if clock is None:
            return None
        usual, most, saves = clock.allow(int((self.game.stones == 0).sum()), self.game.size**2)
        if pool is self._inline:
            most *= 0.6  # starting Ray can hold up this thread at any moment
        most = min(most, cap or most)
        return Allowance(min(usual, most), most, saves)

    def _prepare(self, side: Side, ending: endgame.Endgame | None, bars: Sequence[Bar]) -> Position:
        """A node's moves and priors are set when it is made, so special ones need a new tree."""
        if ending or bars:
            self._root = None
        self._follow(side)
        if bars:
            self._root = None
        return position_of(self.game, side, ending.focus if ending else None, bars)

    def _run(self, position: Position, pool: Pool, budget: Budget) -> int:
        # The root lists the moves itself, so that there is one to make whatever the workers do.
        task = self._search, self._go, position
        made = drive(*task, self._inline, Budget(rollouts=1))
        return made + drive(*task, pool, budget.after(made))

    def _decide(
        self, side: Side, ending: endgame.Endgame | None, cleanup: bool, disputed: bool, made: int
    ) -> Decision:
        game, choices = self.game, self._search.choices()
        choice = endgame.pick(
            self._on_a_whim(choices), ending, endgame.may_pass(game, side, ending, cleanup=cleanup)
        )
        # A game that has reached its end is counted, not resigned.
        counted = disputed or (ending is not None and ending.finished)
        resigns = self.options.resign and not counted and endgame.is_hopeless(game, choices)
        chance = win_rate(choice.value) if choice.visits else None
        return Decision(game.move_at(choice.action), resigns, chance, made)

    def _on_a_whim(self, choices: list[Choice]) -> list[Choice]:
        """A low level's order of preference. Gumbel noise draws it by a power of the priors."""
        if not (whim := self.options.strength.whim):
            return choices
        noise = np.random.default_rng([self._seed, len(self.game.moves)]).gumbel(size=len(choices))
        merit = np.log([choice.prior for choice in choices]) + whim * noise
        return [choices[i] for i in np.argsort(-merit)]

    def _new_search(self) -> None:
        self._go = Go(self.game.size, self.options.rollouts == Policy.HEAVY, self.options.weights)
        settings = pinned(SETTINGS, self.options)
        self._search = UCT(self._go.shape, settings=settings, memory=self.options.memory)

    def _follow(self, side: Side) -> None:
        """Bring the tree's root to the game's position, with `side` to move."""
        game, now = self.game, _Root(self.game.copy(), side)
        steps = _steps_between(self._root, now) if self._root and not game.over else None
        if game.size != self._go.size:
            self._new_search()
        elif steps is None:
            self._search.clear()
        else:
            for move in steps:
                self._search.advance(game.point_of(move))
        self._root = self._searched = now
        self._search.reseed(self._seed, len(game.moves))


def _steps_between(old: _Root, new: _Root) -> list[Move] | None:
    """The alternating moves that lead from one root to the other, or None if none do."""
    terms = [(r.game.rules, r.game.edits, area_komi(r.game, r.side)) for r in (old, new)]
    known = len(old.game.moves)
    if terms[0] != terms[1] or new.game.moves[:known] != old.game.moves:
        return None
    steps = new.game.moves[known:]
    turns = [old.side] + [other(side) for side, _ in steps]
    return [move for _, move in steps] if turns == [s for s, _ in steps] + [new.side] else None


@contextlib.contextmanager
def open_player(
    options: GoOptions, game: Game | None = None, failed: Callable[[], None] | None = None
) -> Iterator[Player]:
    """A player with workers of its own, which stop when the block is left.

    With `failed`, Ray starts in the background, and that is called if it cannot. Leaving the block
    then raises the error.
    """
    try:
        load_weights(options.weights or SHIPPED)
    except ValueError as error:
        raise UserError(error) from None
    with start_go_pool(options) as starting:
        if failed is None:
            starting.result()
        else:
            starting.add_done_callback(lambda started: started.exception() and failed())
        player = Player(options, starting, game or Game(19, rules=options.rule_set))
        try:
            yield player
        finally:
            player.stop_pondering()
