"""`bench scaling`: what more cores do for the quality of moves."""

import statistics
from typing import Any

from optimistree.app.bench.strength.duels import play_out
from optimistree.app.bench.studies.cluster import slowed
from optimistree.app.bench.studies.options import ScalingGame, SweepOptions
from optimistree.app.bench.studies.report import Layout, Plot, Point, with_interval
from optimistree.app.bench.studies.sweep import Study, pinned
from optimistree.app.common.compiling import exercise
from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.problems.compiled_game import CompiledRoot
from optimistree.games.go.player.evaluator import SETTINGS
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.player import Player
from optimistree.games.go.player.search import Techniques
from optimistree.games.go.player.values import wilson_interval
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, other
from optimistree.games.random_game import RandomGame
from optimistree.workers import SimulatedPool


class ScalingStudy(Study):
    NAME = "scaling"

    def __init__(self, options: SweepOptions, against: int | None) -> None:
        super().__init__(options)
        self._against = against

    def terms(self) -> dict[str, Any]:
        return super().terms() | {"against": self._against}

    def layout(self, series: list[str]) -> Layout:
        names = {"tree": "perfect moves", "go": "games won"}
        score = " or ".join(names[name] for name in series)
        columns = {"runs": "{0[runs]}".format, score: with_interval("score", ".1%")}
        columns["rollouts a move"] = "{0[rollouts]:,.0f}".format
        return Layout("Strength against cores", columns, [Plot("", {"score": score})])

    def warm_up(self, series: str, pool: Pool) -> None:
        if series == ScalingGame.GO:
            exercise(pool)
        else:
            self._solve(RandomGame(), pool, Budget(rollouts=64 * pool.workers), None)

    def run(self, series: str, pool: Pool, repeat: int) -> dict[str, Any]:
        if series == ScalingGame.GO:
            return self._play(pool, repeat)
        # Each worker count meets the same positions, so their luck does not blur the comparison.
        game = RandomGame(seed=(self.options.seed or 0) + repeat)
        action, rollouts = self._solve(game, pool, self.budget, self.seed(repeat))
        game.play(action)
        return {"score": float(game.value() > 0), "rollouts": rollouts}

    def summarise(self, runs: list[dict[str, Any]]) -> Point:
        points = sum(run["score"] for run in runs)
        low, high = wilson_interval(points, len(runs))
        rollouts = statistics.fmean(run["rollouts"] for run in runs)
        score = {"score": points / len(runs), "score_low": low, "score_high": high}
        return score | {"rollouts": rollouts}

    def _solve(
        self, game: RandomGame, pool: Pool, budget: Budget, seed: int | None
    ) -> tuple[int, int]:
        root = CompiledRoot(game, pinned(game.settings, self.options))
        search = UCT(root.shape, settings=root.settings, memory=self.options.memory, seed=seed)
        task = search, slowed(root.problem, self.options), root.position, pool
        made = drive(*task, Budget(rollouts=1))
        made += drive(*task, budget.after(made))
        return search.choices()[0].action, made

    def _play(self, pool: Pool, repeat: int) -> dict[str, Any]:
        game, ours = Game(self.options.size), list(SIDE_NAMES)[repeat % 2]
        players = self._players(game, pool, ours, repeat)
        winner, decisions = play_out(game, players)
        rollouts = statistics.fmean(decision.rollouts for decision in decisions[ours])
        return {"score": float(winner == ours), "rollouts": rollouts}

    def _players(self, game: Game, pool: Pool, ours: Side, repeat: int) -> dict[Side, Player]:
        options, budget = self.options, self.budget
        same: dict[str, Any] = {"memory": options.memory, "seed": self.seed(repeat)}
        limits: dict[str, Any] = {"playouts": budget.rollouts, "seconds": budget.seconds}
        serial: Pool = InlinePool()
        if options.simulate and not self._against:
            serial = SimulatedPool(1, costs=self.costs)
        theirs: dict[str, Any] = {"playouts": self._against} if self._against else limits
        techniques = Techniques(settings=pinned(SETTINGS, options))
        return {
            ours: Player(game, PlayerOptions(**same, **limits), pool=pool, techniques=techniques),
            other(ours): Player(game, PlayerOptions(**same, **theirs), pool=serial),
        }
