"""The whole search with heavy rollouts, for the first move of a game."""

import time

from optimistree.app.bench.measure import KOMI, PEER_TIMEOUT, Row, fill_in
from optimistree.app.common.errors import UserError
from optimistree.app.common.gtp_client import running
from optimistree.app.common.options import SearchOptions
from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.engine.loop.protocol import Arrays, Batch, Pool
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game

COLUMNS = {
    "simulations": ("simulations in a search", ",.0f"),
    "per_cpu_second": ("one worker, simulations per CPU s", ",.0f"),
    "peer_per_cpu_second": ("the peer's", ",.0f"),
    "ratio": ("one worker against the peer", ".2f"),
    "pool_per_second": ("all workers, simulations/s", ",.0f"),
    "speed_up": ("all workers against one", ".2f"),
    "tree_microseconds": ("root's ask and tell, µs a simulation", ".2f"),
    "root_microseconds": ("root's CPU in all, µs a simulation", ".2f"),
    "megabytes_per_million": ("tree, MB per million simulations", ".0f"),
}


class _TimedUCT(UCT):
    seconds = 0.0

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        self.seconds -= time.thread_time()
        batch = super().ask(rollouts, each)
        self.seconds += time.thread_time()
        return batch

    def tell(self, batch: Batch, results: Arrays) -> int:
        self.seconds -= time.thread_time()
        rollouts = super().tell(batch, results)
        self.seconds += time.thread_time()
        return rollouts


def measure(size: int, options: SearchOptions, seconds: float, peer: str | None, pool: Pool) -> Row:
    go, position = Go(size), position_of(Game(size, KOMI), "b")

    # One tree serves both searches, as it does all the moves of a game.
    search = _TimedUCT(go.shape, settings=SETTINGS, memory=options.memory, seed=options.seed)

    def timed(on: Pool, budget: Budget) -> tuple[float, float]:
        search.clear()
        wall, cpu = time.perf_counter(), time.thread_time()
        drive(search, go, position, on, budget)
        return time.perf_counter() - wall, max(time.thread_time() - cpu, 1e-9)

    budget = Budget(rollouts=options.playouts, seconds=None if options.playouts else seconds)
    wall, cpu = timed(InlinePool(), budget)
    count = max(search.finished, 1)
    row = {"simulations": count, "per_cpu_second": count / cpu}
    row["megabytes_per_million"] = search.memory_used / count
    if not pool.synchronous:
        pool_wall, root_cpu = timed(pool, Budget(rollouts=count))
        row |= {"pool_per_second": count / pool_wall, "speed_up": wall / pool_wall}
        row["tree_microseconds"] = 1e6 * search.seconds / count
        row["root_microseconds"] = 1e6 * root_cpu / count
    if peer:
        row["peer_per_cpu_second"] = count / _time_peer(fill_in(peer, size, count), size)
        row["ratio"] = row["per_cpu_second"] / row["peer_per_cpu_second"]
    return row


def _time_peer(command: str, size: int) -> float:
    """The CPU time of a GTP program's first `genmove`."""
    with running(command, PEER_TIMEOUT, "the peer") as program:
        program.new_game(size, KOMI)
        start = program.cpu_seconds()
        program.send("genmove b")
        if (seconds := program.cpu_seconds() - start) <= 0:
            raise UserError("the peer's move took no measurable time; ask for more --playouts")
        return seconds
