"""The Go player behind every interface: a game, a search that follows it, and the decisions."""

import contextlib
import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from optimistree.app.options import GoOptions, Policy
from optimistree.app.startup import open_go_pool, pinned
from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.engine.protocol import Pool
from optimistree.games.go import endgame
from optimistree.games.go.evaluator import SETTINGS, Go, position_of, win_rate
from optimistree.games.go.game import Game
from optimistree.games.go.notation import Move, Side, other

PONDER_SECONDS = 60.0  # an opponent who has left should not keep the cores busy


@dataclass(frozen=True)
class Decision:
    move: Move
    resigns: bool
    win_rate: float | None  # for the side that moves; None if no rollout tried the move
    rollouts: int


@dataclass(frozen=True)
class _Root:
    """The position that the tree stands at."""

    game: Game
    compensation: float
    setup: object
    moves: list[tuple[Side, Move]]
    side: Side


class Player:
    """Change `game` freely between calls: the tree is kept for as long as it still applies."""

    def __init__(self, options: GoOptions, pool: Pool, game: Game) -> None:
        self.options, self.game = options, game
        self._pool, self._inline = pool, InlinePool()
        self._seed = secrets.randbits(64) if options.seed is None else options.seed
        self._root: _Root | None = None
        self._pondering: tuple[Future[int], threading.Event] | None = None
        self._new_search()

    def think(self, side: Side) -> Decision:
        """Choose a move, and do not play it."""
        start, game = self._pool.now(), self.game
        self.stop_pondering()
        ending = endgame.assess(game, side)
        if ending is not None:
            self._root = None  # priors are set at expansion, and these are different
        self._follow(side)
        position = position_of(game, side, ending.focus if ending else None)
        rollouts, seconds = self.options.limits()
        if seconds is not None:
            seconds -= self._pool.now() - start
        # The root lists the moves itself, so that there is one to make whatever the workers do.
        task = self._search, self._go, position
        made = drive(*task, self._inline, Budget(rollouts=1))
        made += drive(*task, self._pool, Budget(rollouts=rollouts, seconds=seconds).after(made))
        choices = self._search.choices()
        choice = endgame.pick(choices, ending)
        # A game that has reached its end is counted, not resigned.
        finished = ending is not None and ending.finished
        resigns = self.options.resign and not finished and endgame.is_hopeless(game, choices)
        chance = win_rate(choice.value) if choice.visits else None
        return Decision(game.move_at(choice.action), resigns, chance, made)

    def move(self, side: Side) -> Decision:
        """Choose a move and, unless it is to resign, play it."""
        decision = self.think(side)
        if not decision.resigns:
            self.game.play(side, decision.move)
            if self.options.ponder and not self.game.over:
                self._ponder(other(side))
        return decision

    def stop_pondering(self) -> None:
        if self._pondering is not None:
            (running, stop), self._pondering = self._pondering, None
            stop.set()
            running.result()

    def _ponder(self, side: Side) -> None:
        self._follow(side)
        budget = Budget(rollouts=self.options.limits()[0], seconds=PONDER_SECONDS)
        position, executor = position_of(self.game, side), ThreadPoolExecutor(1)
        running = executor.submit(drive, self._search, self._go, position, self._pool, budget)
        executor.shutdown(wait=False)
        self._pondering = running, budget.stop

    def _new_search(self) -> None:
        self._go = Go(self.game.size, heavy=self.options.rollouts == Policy.HEAVY)
        self._search = UCT(
            self._go.shape, settings=pinned(SETTINGS, self.options), memory=self.options.memory
        )

    def _follow(self, side: Side) -> None:
        """Bring the tree's root to the game's position, with `side` to move."""
        game = self.game
        now = _Root(game, game.compensation, game.setup, list(game.moves), side)
        steps = _steps_between(self._root, now) if self._root and not game.over else None
        if game.size != self._go.size:
            self._new_search()
        elif steps is None:
            self._search.clear()
        else:
            for move in steps:
                self._search.advance(game.point_of(move))
        self._root = now
        self._search.reseed(self._seed, len(game.moves))


def _steps_between(old: _Root, new: _Root) -> list[Move] | None:
    """The alternating moves that lead from one root to the other, or None if none do."""
    same_start = (old.game, old.compensation, old.setup) == (new.game, new.compensation, new.setup)
    if not same_start or new.moves[: len(old.moves)] != old.moves:
        return None
    steps = new.moves[len(old.moves) :]
    turns = [old.side] + [other(side) for side, _ in steps]
    return [move for _, move in steps] if turns == [s for s, _ in steps] + [new.side] else None


@contextlib.contextmanager
def open_player(options: GoOptions, game: Game | None = None) -> Iterator[Player]:
    """A player with workers of its own, which stop when the block is left."""
    with open_go_pool(options) as pool:
        player = Player(options, pool, game or Game(19))
        try:
            yield player
        finally:
            player.stop_pondering()
