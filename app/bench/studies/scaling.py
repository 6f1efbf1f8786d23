"""`bench scaling`: what more cores do for the quality of moves."""

import functools
import statistics
from typing import Any

from optimistree.app.bench.studies import contests, speed_up
from optimistree.app.bench.studies.contests import Contestant, Outcome
from optimistree.app.bench.studies.options import ScalingOptions
from optimistree.app.bench.studies.report import Layout, Plot, Point, with_interval
from optimistree.app.bench.studies.subjects import long_trial
from optimistree.app.bench.studies.sweep import Study
from optimistree.app.bench.studies.watched import WatchedPool
from optimistree.app.common.compiling import exercise, exercise_network
from optimistree.app.common.errors import UserError
from optimistree.app.common.networks import resolve_network
from optimistree.app.common.plurals import counted
from optimistree.engine import Budget, InlinePool
from optimistree.engine.loop.protocol import Pool
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.values import wilson_interval

PUZZLES = {"tree": contests.tree_puzzle, "olop": contests.olop_puzzle}
OPPONENTS = 4  # games are costly, so they take turns at only the longest multiples
MOST_TRIES = 500  # for a position that one core gets wrong
SMALL_LOSS = 0.1
REMEDIES = {  # by where the most of the cores' time goes
    "idle": "idle cores. `bench cluster` names their cause and its remedy.",
    "repeated": "repeated work. Search for longer, so that the tree has more leaves to hand out.",
    "stale": "stale choices. Search for longer, or use larger actors (--threads), for more rounds.",
}

# How many times as long one core had, and the pool's lead over it.
Leads = list[tuple[float, float]]


class ScalingStudy(Study):
    NAME = "scaling"
    options: ScalingOptions

    def __init__(self, options: ScalingOptions) -> None:
        super().__init__(options, [options.problem])
        self._hard_number = functools.cache(self._find_hard_number)

    def layout(self, series: list[str]) -> Layout:
        kinds = {"perfect moves" if name in PUZZLES else "games won" for name in series}
        score = " or ".join(sorted(kinds))
        columns = {"runs": "{0[runs]}".format, score: with_interval("score", ".1%")}
        columns |= {"rollouts a move": "{0[rollouts]:,.0f}".format, "speed-up": speed_up.describe}
        columns |= {name: functools.partial(_share, name) for name in REMEDIES}
        lines = {"speed_up": "measured", "cores": "ideal"}
        plots = [Plot("Quality", {"score": score}), Plot("Speed-up", lines, logarithmic=True)]
        return Layout("Strength against cores", columns, plots, advice)

    def warm_up(self, series: str, pool: Pool) -> None:
        if series == "go":
            exercise(pool)
            if network := resolve_network(self.options.network or "none"):
                exercise_network(PlayerOptions(network=network), pool)
        else:
            ours = Contestant(pool, Budget(rollouts=8 * pool.workers), self.sleep)
            ours.search(long_trial(series, self.options, None))

    def run(self, series: str, pool: Pool, repeat: int) -> dict[str, Any]:
        watched, began = WatchedPool(pool), pool.now()
        ours = Contestant(pool if pool.synchronous else watched, self.budget, self.sleep)
        outcome = (self._solve if series in PUZZLES else self._play)(series, ours, repeat)
        moves = max(outcome.moves, 1)
        seconds = (pool.now() - began if pool.synchronous else watched.seconds) / moves
        figures = {"score": outcome.score, "rollouts": outcome.rollouts / moves}
        if watched.seconds:
            busy = min(1, watched.working / watched.seconds / pool.workers)
            figures |= {"idle": 1 - busy, "repeated": busy * watched.repeated()}
        if not (tried := self._multiples(series, pool.workers)):
            return figures | {"leads": []}
        serial = (self.budget.seconds or seconds) * self.serial_rate(series)
        if series in PUZZLES:
            return figures | {"leads": self._solve_alone(series, repeat, outcome, tried, serial)}
        return figures | {"leads": self._play_slower(series, pool, repeat, tried, serial)}

    def summarise(self, runs: list[dict[str, Any]]) -> Point:
        points, cores = sum(run["score"] for run in runs), runs[0]["cores"]
        low, high = wilson_interval(points, len(runs))
        point: Point = {"score": points / len(runs), "score_low": low, "score_high": high}
        for key in ("rollouts", "idle", "repeated"):
            values = [run[key] for run in runs if key in run]
            point[key] = statistics.fmean(values) if values else None
        point |= speed_up.estimate(tuple(pair) for run in runs for pair in run.get("leads", ()))
        known = point["speed_up_low"] and point["speed_up"] and point["idle"] is not None
        rest = known and 1 - point["idle"] - point["repeated"] - point["speed_up"] / cores
        return point | {"stale": max(rest, 0.0) if known else None}

    def _multiples(self, series: str, cores: int) -> list[float]:
        longest = self.options.longest
        if series in PUZZLES:
            return speed_up.multiples(2 * cores if longest is None else longest)
        return speed_up.multiples(min(longest or 0, 2 * cores))[-OPPONENTS:]

    def _puzzle(self, series: str, repeat: int) -> contests.Puzzle:
        """Each worker count meets the same positions, so their luck does not blur a comparison."""
        number = (self.options.seed or 0) + repeat
        if self.options.missed_at:
            number = self._hard_number(series, number)
        return PUZZLES[series](self.options.moves, number, self.options, self.seed(repeat))

    def _find_hard_number(self, series: str, first: int) -> int:
        """The search that picks a position has luck of its own, and counts for nothing else."""
        options = self.options
        for number in range(first * MOST_TRIES, (first + 1) * MOST_TRIES):
            trial, solved = PUZZLES[series](options.moves, number, options, number + 1)
            trial.run(InlinePool(), Budget(rollouts=options.missed_at))
            if not solved():
                return number
        raise UserError(f"one core solved {MOST_TRIES} in a row; give more --moves")

    def _solve(self, series: str, ours: Contestant, repeat: int) -> Outcome:
        trial, solved = self._puzzle(series, repeat)
        made = ours.search(trial)
        return Outcome(float(solved()), 1, made)

    def _solve_alone(
        self, series: str, repeat: int, ours: Outcome, tried: list[float], serial: float
    ) -> Leads:
        """One search on one core, which makes `serial` rollouts in a move's time, and goes on."""
        (trial, solved), pool, leads = self._puzzle(series, repeat), InlinePool(), []
        for multiple in tried:
            more = max(2, round(multiple * serial)) - trial.search.finished
            trial.run(pool, Budget(rollouts=more))
            leads.append((multiple, ours.score - solved()))
        return leads

    def _play(
        self, series: str, ours: Contestant, repeat: int, playouts: int | None = None
    ) -> Outcome:
        theirs, options = Contestant(InlinePool(), self.budget, self.sleep), self.options
        if playouts := playouts or self.options.against:
            theirs = Contestant(InlinePool(), Budget(rollouts=playouts))
        elif options.simulate:
            pool = self.simulated_pool(self.options.against_cores)
            theirs = Contestant(pool, self.budget)
        play = contests.play_go if series == "go" else functools.partial(contests.play_own, series)
        return play(ours, theirs, repeat, options, self.seed(repeat))

    def _play_slower(
        self, series: str, pool: Pool, repeat: int, tried: list[float], serial: float
    ) -> Leads:
        multiple, ours = tried[repeat // 2 % len(tried)], Contestant(pool, self.budget, self.sleep)
        outcome = self._play(series, ours, repeat, max(2, round(multiple * serial)))
        return [(multiple, 2 * outcome.score - 1)]


def advice(points: list[Point]) -> str:
    """The fewest cores that are not clearly worse than the best, and what most of the rest lose."""
    bar, last = max(point["score_low"] for point in points), points[-1]
    enough = next(point for point in points if point["score"] >= bar)
    reason = " or more" if enough is last else "; more were not clearly better"
    text = f"Use {counted(enough['cores'], 'core')}{reason}."
    if losses := {name: last[name] for name in REMEDIES if (last[name] or 0) > SMALL_LOSS}:
        worst = max(losses, key=losses.__getitem__)
        text += f" With {last['cores']:,} the largest measured loss is {REMEDIES[worst]}"
    return text


def _share(name: str, point: Point) -> str:
    return "" if point[name] is None else f"{point[name]:.0%}"
