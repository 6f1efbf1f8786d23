"""`self_play`: whole games, with the search's policy at each move, to train an evaluator on."""

import contextlib
import math
import pickle
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.checks import whole
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Arrays, Batch, Costly, Flag, Pool, Search, new_flag
from optimistree.engine.loop.splitting import spans
from optimistree.engine.problems.contract import Game
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.evaluated.choice import evaluated
from optimistree.engine.problems.evaluated.many_games import ManyGames, Record
from optimistree.engine.problems.evaluated.tree import EvaluatedGame, Tree
from optimistree.engine.puct.options import PUCTSettings
from optimistree.engine.search_progress import progress_bar

GUMBEL = PUCTSettings(gumbel=16)
USUAL_BATCH = 64
GAMES_A_SLOT = 4  # in one job; with fewer, the batches of its last games would often be short


@dataclass(frozen=True)
class PlayedGame:
    """What `self_play` yields. Each list has an entry for each move, chance's too."""

    actions: list[Any]
    policies: list[NDArray[np.float64]]  # in the layout of `evaluate`'s priors
    outcome: Any  # as the game gives it, plus any rewards on the way
    positions: Any  # before each move, as `evaluate` takes them
    players: list[int]  # who moved


@dataclass(frozen=True, eq=False)
class _Problem(Costly):
    """A job is a number of games, and a seed."""

    game: EvaluatedGame
    options: PUCTSettings
    playouts: int
    memory: int
    batch: int

    def player(self) -> ManyGames:
        return ManyGames(self.game, self.options, self.playouts, self.memory, self.batch)

    def evaluator(self) -> "_Evaluator":
        return _Evaluator(self.player())


@dataclass(frozen=True)
class _Evaluator:
    player: ManyGames

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        played = (list(self.player.play(games, seed, stop)) for games, seed in jobs[0].tolist())
        return (np.array([pickle.dumps(records) for records in played]),)


class _Jobs(Search):
    """It hands out each job until it is told its games."""

    largest_batch, room = sys.maxsize, sys.maxsize  # so that the pace keeps every worker busy

    def __init__(self, jobs: list[tuple[int, int]], deliver: Callable[[Record], None]) -> None:
        self._waiting, self._deliver, self.finished = deque(jobs), deliver, 0
        self._ledger: Ledger[list[tuple[int, int]]] = Ledger()

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        jobs = [self._waiting.popleft() for _ in range(min(rollouts, len(self._waiting)))]
        return self._ledger.open(len(jobs), (np.array(jobs),), jobs) if jobs else None

    def tell(self, batch: Batch, results: Arrays) -> int:
        if (jobs := self._ledger.close(batch)) is None:
            return 0
        for (games, seed), pickled in zip(jobs, results[0].tolist(), strict=True):
            for record in (records := pickle.loads(pickled)):
                self._deliver(record)
            if len(records) < games:
                self._waiting.append((games - len(records), seed + 1))
        return len(jobs)

    def cancel(self, batch: Batch) -> None:
        self._waiting += self._ledger.close(batch) or ()


def self_play(
    game: Game | Simulator,
    *,
    games: int,
    playouts: int,
    pool: Pool | None = None,
    seed: int | None = None,
    settings: PUCTSettings | None = None,
    attempts: Attempts | None = None,
    memory: int = 2**28,
    progress: bool = False,
) -> Generator[PlayedGame, None, None]:
    """Play `games` games from this position, with `playouts` visits a move, and yield each.

    Each worker plays `batch_size` games at once, in a tree of up to `memory` bytes. The default
    `settings` are Gumbel search among 16 actions. Each call sends the workers the game's `evaluate`
    anew, and so its latest weights.
    """
    games, options = whole("games", games), GUMBEL if settings is None else settings
    rules = evaluated(game, options, attempts)
    if rules.shape.widest:
        raise ValueError("a policy needs all of a position's actions, and so no `more_actions`")
    batch = rules.wanted_batch or USUAL_BATCH
    problem = _Problem(rules, options, whole("playouts", playouts), whole("memory", memory), batch)
    if pool is None or pool.synchronous:
        records = problem.player().play(games, seed, new_flag())
    else:
        records = _on_pool(problem, games, pool, np.random.default_rng(seed))
    return _for_the_user(records, rules.tree(options, memory, 1, None), games * progress)


def _for_the_user(
    records: Generator[Record, None, None], tree: Tree, shown: int
) -> Generator[PlayedGame, None, None]:
    bar = progress_bar(shown) if shown else contextlib.nullcontext()
    with contextlib.closing(records), bar as show:
        for done, record in enumerate(records, 1):
            positions, actions = tree.restore(record.snapshots, record.numbers)
            outcome = record.outcome if record.outcome[1:] else record.outcome[0]
            if show:
                show(done, f"{done:,} games")
            yield PlayedGame(actions, record.policies, outcome, positions, record.movers)


def _on_pool(
    problem: _Problem, games: int, pool: Pool, dice: np.random.Generator
) -> Generator[Record, None, None]:
    """A thread drives the pool, so that the workers go on while the caller is busy with a game."""
    pool.check()
    workers = max(pool.workers, 1)
    parts = spans(games, workers * math.ceil(games / (workers * GAMES_A_SLOT * problem.batch)))
    jobs = [(part.stop - part.start, int(dice.integers(2**62))) for part in parts]
    done: queue.SimpleQueue[Record | BaseException | None] = queue.SimpleQueue()
    budget = Budget()

    def run() -> None:
        try:
            drive(_Jobs(jobs, done.put), problem, (), pool, budget)
            done.put(None)
        except BaseException as error:
            done.put(error)

    thread = threading.Thread(target=run, name="self-play", daemon=True)
    thread.start()
    try:
        while (record := done.get()) is not None:
            if isinstance(record, BaseException):
                raise record
            yield record
    finally:
        budget.stop.set()
        thread.join()
