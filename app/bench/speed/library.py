"""The engine as Python programs call it, beside the libraries that do the same."""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from optimistree.app.bench.speed import bbob, evaluators, in_flight, peers, tutorial
from optimistree.app.bench.speed.subjects import Cart, SlowCart
from optimistree.app.bench.speed.tutorial import Case, Work
from optimistree.app.common.compiling import compile_progress
from optimistree.app.common.options import SearchOptions
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.startup import open_pool
from optimistree.engine import UCT, Budget, InlinePool, Settings, drive, plan, search
from optimistree.games import ConnectFour, Hex, Pendulum, RandomMdp, from_openspiel
from optimistree.games.go.player.evaluator import Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game

PLAIN = Settings.plain(expand_after=1, solve=True)  # as in OpenSpiel
BUDGET, GAMMA = 10_000, 0.8
USUAL = 100_000  # playouts; the other sizes follow from it
HEADS = ("library", "a second", "against", "a second", "ratio")

Clock = Callable[[], float]


def run(report: dict[str, Any], suite: str, options: SearchOptions, repeats: int) -> None:
    """Add to the report case by case. On Ray, `library` has only the cases of a costly model."""
    rows = report.setdefault("library", [])
    if suite == "library":
        with open_pool(options, compiled=False) as pool:
            if options.on_ray:
                return _compare(rows, list(_on_ray(pool)), repeats)
            _compare(rows, _warmed(_on_one_core(options)), repeats)
        with_network = evaluators.cases((options.playouts or USUAL) / USUAL)
        _compare(rows, _warmed(with_network), repeats, time.process_time)
        report["in_flight"] = in_flight.measure(50 * repeats)
    tutorial.load_peers()
    _compare(rows, _warmed(tutorial.cases(options.playouts or USUAL)), repeats)
    report["bbob"] = bbob.measure(repeats)


def _warmed(cases: Iterator[Case]) -> list[Case]:
    listed = list(cases)
    with compile_progress():
        for _, ours, _, _ in listed:
            _rate(ours)
    return listed


def _compare(
    rows: list[dict[str, Any]], cases: list[Case], repeats: int, clock: Clock = time.perf_counter
) -> None:
    with progress_bar() as bar:
        for name, ours, other_name, other in bar.track(cases, description="library"):
            runs = [(_rate(ours, clock), _rate(other, clock)) for _ in range(repeats)]
            ratios = [a / b if a and b else None for a, b in runs]
            figures = map(_median, (*zip(*runs, strict=True), ratios))
            keys = "per_second", "other_per_second", "ratio"
            rows.append(
                {"case": name, "other": other_name, **dict(zip(keys, figures, strict=True))}
            )


def cells(row: dict[str, Any]) -> tuple[str, ...]:
    """For the columns of `HEADS`."""
    rates = row["per_second"], row["other_per_second"]
    ours, theirs = ("not installed" if rate is None else f"{rate:,.0f}" for rate in rates)
    return row["case"], ours, row["other"], theirs, f"{row['ratio']:.2f}" if row["ratio"] else ""


def _on_one_core(options: SearchOptions) -> Iterator[Case]:
    def searching(game: Callable[[], Any], playouts: int) -> Work:
        return lambda: search(game(), playouts=playouts, settings=PLAIN).spent

    def bot(name: str, playouts: int, **language: bool) -> Work:
        return functools.partial(peers.openspiel_bot, name, playouts, **language)

    many = options.playouts or USUAL
    few, native = max(1, many // 5), "OpenSpiel, C++"
    yield "Connect Four", searching(ConnectFour, many), native, bot("connect_four", many)
    yield "Hex 11", searching(Hex, few), native, bot("hex(board_size=11)", few)
    yield "Go 9x9, light", functools.partial(_light_go, few), native, bot("go(board_size=9)", few)
    adapted = searching(lambda: from_openspiel("connect_four"), few)
    yield (
        "OpenSpiel adapter",
        adapted,
        "OpenSpiel, Python",
        bot("connect_four", few, in_python=True),
    )
    for name in ("opd", "kl-olop"):
        theirs = functools.partial(peers.rl_agents, name, BUDGET, GAMMA)
        yield f"{name}, compiled", _planning(Pendulum, name, BUDGET), "rl-agents", theirs
        yield f"{name}, Python", _planning(Cart, name, BUDGET), "rl-agents", theirs
    for name in ("olop", "kl-olop", "hoo", "uniform", "opd", "op-mdp", "uct"):
        model = functools.partial(RandomMdp, branching=2, seed=1) if name == "op-mdp" else Pendulum
        large, small = (_planning(model, name, budget) for budget in (100 * BUDGET, BUDGET))
        yield f"{name}, budget 10⁶", large, "budget 10⁴", small


def _on_ray(pool: Any) -> Iterator[Case]:
    for name in ("kl-olop", "opd", "uct"):
        plan(Cart(), algorithm=name, budget=500, pool=pool)  # the actors load their modules
        parallel, inline = (_planning(SlowCart, name, BUDGET, pool=on) for on in (pool, None))
        yield f"{name}, 1 ms a step", parallel, "inline", inline


def _planning(model: Callable[[], Any], algorithm: str, budget: int, **options: Any) -> Work:
    return lambda: plan(model(), algorithm=algorithm, budget=budget, gamma=GAMMA, **options).spent


def _light_go(playouts: int) -> int:
    go, settings = Go(9, heavy=False, priors=False), PLAIN._replace(solve=False)
    task = go, position_of(Game(9), "b"), InlinePool()
    return drive(UCT(go.shape, settings=settings), *task, Budget(rollouts=playouts))


def _rate(work: Work, clock: Clock = time.perf_counter) -> float | None:
    """Short work is repeated, for a twentieth of a second."""
    start, done = clock(), 0
    try:
        while not done or clock() < start + 0.05:
            done += work()
    except ImportError:
        return None
    return done / (clock() - start)


def _median(figures: Any) -> float | None:
    return None if None in figures else float(statistics.median(figures))
