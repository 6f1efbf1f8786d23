"""The options of `optimistree bench` and its suites."""

import enum
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import BadParameter, Option

from optimistree.app.options import (
    MAX_PLAYOUTS,
    MAX_WORKERS,
    GoOptions,
    Json,
    SearchOptions,
    fraction,
    positive,
    with_options,
)

bench = typer.Typer(rich_markup_mode=None)

Sizes = Annotated[
    list[int] | None, Option("--size", min=2, max=19, show_default="9 and 19", help="Repeatable.")
]
Repeats = Annotated[int, Option(min=1, max=100_000, help="Runs of each measurement.")]
Peer = Annotated[
    str | None,
    Option(
        metavar="COMMAND",
        help="A program to time side by side; {size} and {playouts} are filled in.",
    ),
]


class Subject(enum.StrEnum):
    GO = "go"
    OLOP = "olop"
    TREE = "tree"


class Arena(enum.StrEnum):
    TREE = "tree"
    GO = "go"


class Technique(enum.StrEnum):
    HEAVY_ROLLOUTS = "heavy-rollouts"
    PRIORS = "priors"
    RAVE = "rave"
    WIDENING = "widening"
    TREE_REUSE = "tree-reuse"
    DYNAMIC_KOMI = "dynamic-komi"


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions:
    games: Annotated[int, Option(min=1, max=10**7, help="How many to play.")] = 100
    size: Annotated[int, Option(min=2, max=19, help="The board size.")] = 9
    seconds: Annotated[float, Option(callback=positive, help="Time a move, on one core.")] = 0.05
    in_flight: Annotated[
        int, Option(min=1, max=1024, help="The rollouts chosen before any is backed up.")
    ] = 1
    seed: Annotated[int | None, Option(min=0, show_default="random", help="For the games.")] = None

    @property
    def player(self) -> GoOptions:
        return GoOptions(seconds=self.seconds, in_flight=self.in_flight, seed=self.seed)


def _counts(text: str | None) -> str | None:
    words = text.replace(",", " ").split() if text is not None else ["1"]
    if not words or not all(w.isdecimal() and 1 <= float(w) <= MAX_WORKERS for w in words):
        raise BadParameter(f"list numbers from 1 to {MAX_WORKERS}, like 1,4,16")
    return text and ",".join(words)


@dataclass(frozen=True, kw_only=True)
class SweepOptions(SearchOptions):
    cores: Annotated[
        str | None,
        Option(
            callback=_counts,
            metavar="N,N,...",
            show_default="powers of 2, up to --workers",
            help="The worker counts to measure.",
        ),
    ] = None
    threads: Annotated[
        int | None, Option(min=1, max=1024, show_default="up to 32", help="Cores for each actor.")
    ] = None
    size: Annotated[int, Option(min=2, max=19, help="Go's board size.")] = 9
    simulate: Annotated[bool, Option("--simulate", help="Use a cluster in virtual time.")] = False
    rollout_ms: Annotated[
        float | None,
        Option(
            callback=positive,
            show_default="0.15 if simulated",
            help="A rollout's virtual time, or on real workers the time that it sleeps.",
        ),
    ] = None
    round_trip_ms: Annotated[float, Option(callback=positive, help="If simulated.")] = 1.0
    call_ms: Annotated[
        float, Option(callback=positive, help="If simulated: the root's time for a call.")
    ] = 0.7
    stragglers: Annotated[
        float, Option(callback=fraction, help="If simulated: the share of batches 5x slower.")
    ] = 0.0
    output: Annotated[
        Path | None,
        Option(
            file_okay=False,
            show_default="a new folder among your data",
            help="For JSON, CSV and HTML. A study that is already there resumes.",
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.simulate and self.on_ray:
            raise BadParameter("a simulated cluster needs no Ray", param_hint="--simulate")


@bench.callback(invoke_without_command=True)
@with_options
def both(
    options: SearchOptions,
    context: typer.Context,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    as_json: Json = False,
) -> None:
    """Measure speed and scaling. With no suite, it runs rollouts and search."""
    if context.invoked_subcommand is None:
        _time(options, ["rollouts", "search"], sizes, repeats, None, as_json)
    elif (options, sizes or None, repeats, as_json) != (SearchOptions(), None, 3, False):
        raise BadParameter(f"put the options after {context.invoked_subcommand}")


@bench.command()
@with_options
def rollouts(
    options: SearchOptions,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    peer: Peer = None,
    as_json: Json = False,
) -> None:
    """Go's rollouts alone, on one core."""
    _time(options, ["rollouts"], sizes, repeats, peer, as_json)


@bench.command()
@with_options
def search(
    options: SearchOptions,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    peer: Peer = None,
    as_json: Json = False,
) -> None:
    """Go's whole search, on one worker and on all."""
    _time(options, ["search"], sizes, repeats, peer, as_json)


@bench.command()
@with_options
def library(options: SearchOptions, repeats: Repeats = 3, as_json: Json = False) -> None:
    """The Python library, beside the peers that are installed."""
    _time(options, ["library"], None, repeats, None, as_json)


@bench.command()
@with_options
def tutorial(options: SearchOptions, repeats: Repeats = 3, as_json: Json = False) -> None:
    """The part of the library suite that times the optimisers and the bandits."""
    _time(options, ["tutorial"], None, repeats, None, as_json)


@bench.command()
@with_options
def cluster(
    options: SweepOptions,
    problem: Annotated[
        list[Subject] | None,
        Option(
            show_default="go and olop, or tree with --simulate or --rollout-ms",
            help="UCT on Go, OLOP on a pendulum, or UCT on a random game tree. Repeatable.",
        ),
    ] = None,
    repeats: Repeats = 5,
    as_json: Json = False,
) -> None:
    """Rollouts a second against the number of cores, and where the time goes."""
    from optimistree.app.bench.cluster import ClusterStudy
    from optimistree.app.bench.sweep import run_sweep

    stand_in = options.simulate or options.rollout_ms
    series = problem or ([Subject.TREE] if stand_in else [Subject.GO, Subject.OLOP])
    run_sweep(ClusterStudy(options), list(map(str, series)), repeats, as_json)


@bench.command()
@with_options
def scaling(
    options: SweepOptions,
    game: Annotated[
        Arena, Option(help="Positions of a random tree with known values, or games of Go.")
    ] = Arena.TREE,
    against: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default="one core, on the same budget",
            help="In Go, the playouts of the serial opponent.",
        ),
    ] = None,
    repeats: Annotated[int, Option(min=1, max=100_000, help="Positions or games a point.")] = 100,
    as_json: Json = False,
) -> None:
    """Strength against the number of cores."""
    if game == Arena.GO and options.rollout_ms and not options.simulate:
        raise BadParameter("in Go it needs --simulate", param_hint="--rollout-ms")
    if against and game != Arena.GO:
        raise BadParameter("it needs --game go", param_hint="--against")
    from optimistree.app.bench.scaling import ScalingStudy
    from optimistree.app.bench.sweep import run_sweep

    run_sweep(ScalingStudy(options, against), [str(game)], repeats, as_json)


@bench.command()
def positions(
    program: Annotated[str, typer.Argument(help="The command that starts a GTP program.")],
    files: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="In GNU Go's .tst format.")
    ],
    sizes: Annotated[
        list[int] | None, Option("--size", show_default="all", help="Only these boards.")
    ] = None,
    as_json: Json = False,
) -> None:
    """A Go program's answers in positions where the right ones are known."""
    from optimistree.app.bench.positions import run_positions

    run_positions(program, files, sizes, as_json)


@bench.command()
@with_options
def techniques(
    options: SelfPlayOptions,
    technique: Annotated[
        list[Technique] | None, Option(show_default="all", help="Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """What each of Go's techniques is worth, in games against the same player without it."""
    from optimistree.app.bench.techniques import run_techniques

    chosen = technique or list(Technique)
    run_techniques(options.player, chosen, options.size, options.games, as_json)


@bench.command()
@with_options
def tune(options: SelfPlayOptions, as_json: Json = False) -> None:
    """Look for better constants for Go's search, by self-play."""
    from optimistree.app.bench.tuning import run_tuning

    run_tuning(options.player, options.size, options.games, as_json)


def _time(
    options: SearchOptions,
    suites: list[str],
    sizes: list[int] | None,
    repeats: int,
    peer: str | None,
    as_json: bool,
) -> None:
    if peer and "{playouts}" not in peer:
        raise BadParameter("the command needs {playouts}", param_hint="--peer")
    from optimistree.app.bench.command import run_bench

    run_bench(options, suites, sizes=sizes or [9, 19], repeats=repeats, peer=peer, as_json=as_json)
