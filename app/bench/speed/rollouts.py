"""Rollouts alone: from the empty board to the count, on one core."""

import subprocess
import time
from typing import Any

from optimistree.app.bench.measure import KOMI, Row, fill_in
from optimistree.app.common.errors import UserError
from optimistree.app.common.options import SearchOptions
from optimistree.app.common.processes import split_command
from optimistree.games.go.rollouts.survey import survey
from optimistree.games.go.rules.board import new_board

SLICE = 3000  # rollouts in one call of a kernel, which Ctrl-C cannot stop
COLUMNS = {
    "light_per_second": ("light rollouts/s", ",.0f"),
    "light_moves": ("  moves in one", ".0f"),
    "light_black_wins": ("  Black wins", ".1%"),
    "heavy_per_second": ("heavy rollouts/s", ",.0f"),
    "heavy_moves": ("  moves in one", ".0f"),
    "heavy_black_wins": ("  Black wins", ".1%"),
    "peer_per_second": ("peer's rollouts/s", ",.0f"),
    "ratio": ("light rollouts against the peer's", ".2f"),
}


def measure(size: int, options: SearchOptions, seconds: float, peer: str | None) -> Row:
    row: dict[str, Any] = {}
    for policy, heavy in (("heavy", True), ("light", False)):
        count = options.playouts or max(
            100, int(seconds * _time(size, heavy, 100, 0)["per_second"])
        )
        figures = _time(size, heavy, count, options.seed or time.time_ns())
        row |= {f"{policy}_{name}": value for name, value in figures.items()}
        if peer and not heavy:
            row["peer_per_second"] = count / _time_peer(fill_in(peer, size, count))
            row["ratio"] = figures["per_second"] / row["peer_per_second"]
    return row


def _time(size: int, heavy: bool, count: int, seed: int) -> Row:
    start, moves, wins = time.perf_counter(), 0.0, 0
    for done in range(0, count, SLICE):
        rollouts = min(SLICE, count - done)
        found = survey(new_board(size), rollouts, heavy=heavy, seed=(seed + done) % 2**64)
        moves, wins = moves + rollouts * found.moves, wins + int((found.leads > KOMI).sum())
    rate = count / (time.perf_counter() - start)
    return {"per_second": rate, "moves": moves / count, "black_wins": wins / count}


def _time_peer(command: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(
        split_command(command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    if done.returncode:
        message = done.stderr[-200:].decode(errors="replace").strip()
        raise UserError(f"the peer {command!r} ended with status {done.returncode}: {message!r}")
    return time.perf_counter() - start
