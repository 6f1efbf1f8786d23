"""`bench cluster`: the rate of rollouts at each worker count, and what holds it back."""

import statistics
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from optimistree.app.bench.studies.report import Layout, Plot, Point, with_interval
from optimistree.app.bench.studies.subjects import long_trial
from optimistree.app.bench.studies.sweep import TIMING_SECONDS, Study
from optimistree.app.bench.studies.watched import WatchedPool
from optimistree.app.common.intervals import mean_error
from optimistree.app.common.plurals import counted
from optimistree.engine import Budget, InlinePool
from optimistree.engine.loop.protocol import Pool

FEWEST_REPEATS = 5  # for an interval; the spread of fewer says next to nothing
SATURATED, FULL_ROOT, MUCH_WASTE = 0.8, 0.6, 0.1
REMEDIES = {  # by bottleneck
    "rollouts": "Add cores, or make a rollout cheaper.",
    "workers, sharing cores or memory": (
        "Give each worker a physical core. A plain Python game needs --backend ray, since threads "
        "share one interpreter."
    ),
    "root's calls": "Use fewer and larger actors (--threads), which needs a compiled game.",
    "root's tree": (
        "Give the root a faster core, or let jobs search below their leaves: leave out --job, and "
        "write a game as a CompiledGame."
    ),
    "late or lost batches": "Look for a slow or overloaded node, with `optimistree status`.",
    "round trips": "Search for longer, or keep the nodes on one fast network.",
}


class ClusterStudy(Study):
    NAME = "cluster"

    def layout(self, series: list[str]) -> Layout:
        return Layout(
            "Rollouts against cores",
            {
                "rollouts/s": with_interval("rate", ",.0f"),
                "efficiency": with_interval("efficiency", ".0%"),
                "root's load": "{0[root_load]:.0%}".format,
                "latency, ms: 50/90/99%": "{0[p50]:.0f}/{0[p90]:.0f}/{0[p99]:.0f}".format,
                "rollouts a job": "{0[rollouts_a_job]:,.0f}".format,
                "bytes a rollout": "{0[bytes_a_rollout]:,.0f}".format,
                "wasted": "{0[wasted]:.1%}".format,
                "bottleneck": "{0[bottleneck]}".format,
            },
            [
                Plot("Rollouts a second", {"rate": "measured", "ideal": "ideal"}, logarithmic=True),
                Plot("Use", {"efficiency": "efficiency", "root_load": "root's load"}),
                Plot("A batch's latency, ms", {"p50": "median", "p99": "99%"}, logarithmic=True),
            ],
            advice,
        )

    def warm_up(self, series: str, pool: Pool) -> None:
        trial = long_trial(series, self.options, None)
        trial.run(InlinePool(), Budget(rollouts=1))
        short = min(self.budget.seconds or TIMING_SECONDS, TIMING_SECONDS)
        for budget in Budget(rollouts=2 * pool.workers), replace(self.budget, seconds=short):
            trial.run(pool, budget, self.sleep)

    def run(self, series: str, pool: Pool, repeat: int) -> dict[str, Any]:
        watched = WatchedPool(pool)
        ideal = pool.workers * self.serial_rate(series)
        busy = pool.busy()
        made, seconds = self._time(series, pool if pool.synchronous else watched, repeat)
        latencies = np.percentile(watched.latencies or [0], (50, 90, 99)) * 1000
        figures = {
            "rate": made / seconds,
            "ideal": ideal,
            "efficiency": made / seconds / ideal,
            "root_load": (pool.busy() - busy) / seconds,
            "worker_load": watched.working / seconds / pool.workers if watched.jobs else 1.0,
            **dict(zip(("p50", "p90", "p99"), latencies.tolist(), strict=True)),
            "rollouts_a_job": watched.rollouts / watched.jobs if watched.jobs else 1.0,
            "bytes_a_rollout": watched.bytes / max(made, 1),
            "wasted": max(0.0, 1 - made / watched.rollouts) if watched.jobs else 0.0,
            "call_ms": 1000 * pool.pacer.call_seconds,
            "call_load": pool.pacer.call_seconds * len(watched.latencies) / seconds,
            "actors": len(pool.groups),
        }
        return figures | {"bottleneck": bottleneck(figures)}

    def summarise(self, runs: list[dict[str, Any]]) -> Point:
        numbers = [key for key in runs[0] if key not in ("series", "cores", "repeat", "bottleneck")]
        point: Point = {key: statistics.fmean(run[key] for run in runs) for key in numbers}
        for key, ideal in ("rate", point["ideal"]), ("efficiency", 1.0):
            values = [run[key] for run in runs]
            point[f"{key}_low"] = point[f"{key}_high"] = None
            if len(runs) >= FEWEST_REPEATS:
                error = mean_error(values)
                point[f"{key}_low"] = max(point[key] - error, 0.0)
                point[f"{key}_high"] = min(point[key] + error, max(ideal, *values))
        return point | {"bottleneck": Counter(r["bottleneck"] for r in runs).most_common(1)[0][0]}

    def _time(self, series: str, pool: Pool, repeat: int) -> tuple[int, float]:
        """A search from an empty tree. One that stops short of its deadline pays for all of it."""
        trial = long_trial(series, self.options, self.seed(repeat))
        budget, start = self.budget, pool.now()
        made = trial.run(pool, budget, self.sleep)
        seconds = pool.now() - start
        exhausted = made == budget.rollouts or not trial.search.ask(1)
        return made, seconds if exhausted else max(seconds, budget.seconds or 0)


def bottleneck(figures: dict[str, float]) -> str:
    if figures["worker_load"] > SATURATED:
        slowed = figures["efficiency"] < SATURATED * figures["worker_load"]
        return "workers, sharing cores or memory" if slowed else "rollouts"
    if figures["root_load"] > FULL_ROOT:
        return "root's calls" if figures["call_load"] > figures["root_load"] / 2 else "root's tree"
    return "late or lost batches" if figures["wasted"] > MUCH_WASTE else "round trips"


def advice(points: list[Point]) -> str:
    """The fewest cores that come near the best rate, and what holds back the largest pool."""
    best, last = max(point["rate"] for point in points), points[-1]
    enough = next(point for point in points if point["rate"] >= SATURATED * best)
    more = " or more" if enough is last and last["efficiency"] > 0.5 else ""
    return (
        f"Use {counted(enough['cores'], 'core')}{more}. With {last['cores']:,} the bottleneck is: "
        f"{last['bottleneck']}. {REMEDIES[last['bottleneck']]}"
    )
