"""A network's evaluations a second, with its inputs, its heads and the search around it."""

import shlex
import time

from optimistree.app.bench.measure import KOMI, PEER_TIMEOUT, Row
from optimistree.app.common.gtp_client import running
from optimistree.app.common.openings import play_opening
from optimistree.app.common.options import GoOptions
from optimistree.engine import Budget, InlinePool
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go import Game, format_move
from optimistree.games.go.player.network_search import NetworkSearch
from optimistree.games.go.player.search import Techniques

COLUMNS = {
    "per_cpu_second": ("one worker, evaluations per CPU s", ",.1f"),
    "peer_per_cpu_second": ("the peer's", ",.1f"),
    "ratio": ("one worker against the peer", ".2f"),
    "pool_per_second": ("all workers, evaluations/s", ",.1f"),
    "speed_up": ("all workers against one", ".2f"),
}
FEWEST = 4  # evaluations in a timing
STONES = 0.25  # of the board; ladders and areas cost nothing on an empty one


def measure(size: int, options: GoOptions, seconds: float, peer: str | None, pool: Pool) -> Row:
    play_opening(game := Game(size, KOMI), int(STONES * size * size), seed=0)

    def timed(on: Pool, budget: Budget) -> tuple[int, float, float]:
        search = NetworkSearch(options.for_player(), Techniques(), game, options.seed or 0)
        search.warm_up(on)
        wall, cpu = time.perf_counter(), time.process_time()
        search.run(on, budget)
        search.run(on, Budget(rollouts=FEWEST))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return int((search.tree.graph.nodes["visits"] > 0).sum()), wall, cpu

    count, wall, cpu = timed(InlinePool(), Budget(seconds=seconds))
    row = {"per_cpu_second": count / cpu}
    if not pool.synchronous:
        pool_count, pool_wall, _ = timed(pool, Budget(seconds=seconds))
        row["pool_per_second"] = pool_count / pool_wall
        row["speed_up"] = row["pool_per_second"] * wall / count
    if peer:
        command = peer.replace("{network}", shlex.quote(str(options.network_file)))
        row["peer_per_cpu_second"] = _peer_rate(command, game, seconds)
        row["ratio"] = row["per_cpu_second"] / row["peer_per_cpu_second"]
    return row


def _peer_rate(command: str, game: Game, seconds: float) -> float:
    """`kata-raw-nn` evaluates afresh each time, where a search would count its cache's hits."""
    with running(command, PEER_TIMEOUT, "the peer") as program:
        program.new_game(game.size, game.komi)
        for side, move in game.moves:
            program.send(f"play {side} {format_move(move)}")
        program.send("kata-raw-nn 0")
        start, count = program.cpu_seconds(), 0
        while (spent := program.cpu_seconds() - start) < seconds or count < FEWEST:
            program.send(f"kata-raw-nn {count % 8}")
            count += 1
        return count / spent
