"""`bench cluster`: the rate of rollouts at each worker count, and what holds it back."""

import statistics
from collections import Counter
from typing import Any

import numpy as np

from optimistree.app.bench.studies.options import Subject, SweepOptions
from optimistree.app.bench.studies.report import Layout, Plot, Point, with_interval
from optimistree.app.bench.studies.sweep import Study, pinned
from optimistree.app.bench.studies.watched import Sleepy, WatchedPool
from optimistree.app.common.intervals import mean_error
from optimistree.engine import OLOP, UCT, Budget, InlinePool, drive
from optimistree.engine.loop.protocol import Arrays, Pool, Problem, Search
from optimistree.engine.planning.episodes import EpisodeEvaluator
from optimistree.engine.problems.compiled_game import CompiledRoot
from optimistree.engine.problems.environment import Task, examine
from optimistree.games import Pendulum
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.games.random_game import RandomGame

WARM_UP_SECONDS = 0.5
OLOP_HORIZON, OLOP_GAMMA, OLOP_EPISODES = 30, 0.9, 10**7
ENDLESS = 40  # the depth of a random tree that no search will solve
SATURATED, MUCH_WASTE = 0.85, 0.1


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
        )

    def warm_up(self, series: str, pool: Pool) -> None:
        search, problem, position = _task(series, self.options, None)
        drive(search, problem, position, InlinePool(), Budget(rollouts=1))
        drive(search, problem, position, pool, Budget(rollouts=64 * pool.workers))
        drive(search, problem, position, pool, Budget(seconds=WARM_UP_SECONDS))

    def run(self, series: str, pool: Pool, repeat: int) -> dict[str, Any]:
        watched = WatchedPool(pool)
        ideal = pool.workers * self._serial_rate(series)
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
        for key in ("rate", "efficiency"):
            point[f"{key}_low"] = point[f"{key}_high"] = None
            if len(runs) > 1:
                error = mean_error([run[key] for run in runs])
                point[f"{key}_low"] = max(0.0, float(point[key] - error))
                point[f"{key}_high"] = float(point[key] + error)
        return point | {"bottleneck": Counter(r["bottleneck"] for r in runs).most_common(1)[0][0]}

    def _serial_rate(self, series: str) -> float:
        """Of one core with no messages: by the stated cost, or else measured beside each run."""
        if self.options.simulate or self.options.rollout_ms:
            return 1 / self.costs.rollout
        search, problem, position = _task(series, self.options, None)
        pool, moment = InlinePool(), Budget(seconds=WARM_UP_SECONDS)
        drive(search, problem, position, pool, Budget(rollouts=2))
        start = pool.now()
        return drive(search, problem, position, pool, moment) / (pool.now() - start)

    def _time(self, series: str, pool: Pool, repeat: int) -> tuple[int, float]:
        """A search from an empty tree. One that stops short of its deadline pays for all of it."""
        search, problem, position = _task(series, self.options, self.seed(repeat))
        budget, start = self.budget, pool.now()
        made = drive(search, problem, position, pool, budget)
        seconds, exhausted = pool.now() - start, made == budget.rollouts or not search.ask(1)
        return made, seconds if exhausted else max(seconds, budget.seconds or 0)


def bottleneck(figures: dict[str, float]) -> str:
    if figures["worker_load"] > SATURATED:
        slowed = figures["efficiency"] < SATURATED * figures["worker_load"]
        return "workers, sharing cores or memory" if slowed else "rollouts"
    if figures["root_load"] > SATURATED:
        return "root's calls" if figures["call_load"] > figures["root_load"] / 2 else "root's tree"
    return "late or lost batches" if figures["wasted"] > MUCH_WASTE else "round trips"


def _task(series: str, options: SweepOptions, seed: int | None) -> tuple[Search, Problem, Arrays]:
    search: Search
    problem: Problem
    position: Arrays
    terms: dict[str, Any] = {"memory": options.memory, "seed": seed}
    if series == Subject.GO:
        problem = go = Go(options.size)
        search = UCT(go.shape, settings=pinned(SETTINGS, options), **terms)
        position = position_of(Game(options.size), "b")
    elif series == Subject.OLOP:
        recipe, state, actions = examine(Pendulum())
        problem, position = Task(recipe, EpisodeEvaluator), (state,)
        budget = OLOP_HORIZON * (options.playouts or OLOP_EPISODES)
        search = OLOP(len(actions), budget=budget, gamma=OLOP_GAMMA, horizon=OLOP_HORIZON, **terms)
    else:
        root = CompiledRoot(RandomGame(depth=ENDLESS, seed=seed), None)
        problem, position = root.problem, root.position
        search = UCT(root.shape, settings=pinned(root.settings, options), **terms)
    return search, slowed(problem, options), position


def slowed(problem: Problem, options: SweepOptions) -> Problem:
    if options.rollout_ms and not options.simulate:
        return Sleepy(problem, options.rollout_ms / 1000)
    return problem
