"""The options of `bench cluster` and `bench scaling`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from optimistree.app.common.options import MAX_PLAYOUTS, MAX_WORKERS, SearchOptions
from optimistree.app.common.parsing import fraction, positive


def _counts(text: str | None) -> str | None:
    words = text.replace(",", " ").split() if text is not None else ["1"]
    if not words or not all(w.isdecimal() and 1 <= float(w) <= MAX_WORKERS for w in words):
        raise BadParameter(f"list numbers from 1 to {MAX_WORKERS}, like 1,4,16")
    return text and ",".join(words)


def _pin(what: str) -> Any:
    return Option(min=1, max=MAX_PLAYOUTS, show_default="by measure", help=f"Pin {what}.")


def _cost(default: str, what: str) -> Any:
    text = f"If simulated: the root's time for {what}."
    return Option(callback=positive, show_default=default, help=text)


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
            show_default="if simulated, 0.15, or measured for your own game",
            help="A rollout's virtual time, or on real workers the time that it sleeps.",
        ),
    ] = None
    round_trip_ms: Annotated[float, Option(callback=positive, help="If simulated.")] = 1.0
    call_ms: Annotated[float | None, _cost("0.2", "a batch")] = None
    job_ms: Annotated[float | None, _cost("0.002, or measured for your own game", "a job")] = None
    handover_ms: Annotated[
        float | None,
        Option(
            callback=positive,
            show_default="0.06",
            help="If simulated: an actor's time to give one thread its part of a batch.",
        ),
    ] = None
    stragglers: Annotated[
        float, Option(callback=fraction, help="If simulated: the share of batches 5x slower.")
    ] = 0.0
    batch: Annotated[int | None, _pin("the rollouts in a batch")] = None
    in_flight: Annotated[int | None, _pin("the rollouts in flight")] = None
    job: Annotated[int | None, _pin("a job's rollouts; 1 keeps the whole tree in the root")] = None
    virtual_loss: Annotated[
        float | None,
        Option(
            callback=fraction,
            show_default="the game's own",
            help="Pin the share of a move's value that a rollout in flight forfeits.",
        ),
    ] = None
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


@dataclass(frozen=True, kw_only=True)
class ScalingOptions(SweepOptions):
    problem: Annotated[
        str,
        Option(
            "--problem",
            "--game",
            metavar="NAME",
            help="Positions with known values: tree (UCT) or olop. Games: go, or your MODULE:NAME.",
        ),
    ] = "tree"
    moves: Annotated[
        int,
        Option(min=2, max=64, help="In a known position. More are harder: try 8, 12 and 16."),
    ] = 6
    missed_at: Annotated[
        int | None,
        Option(
            min=2,
            max=MAX_PLAYOUTS,
            show_default="all positions",
            help="Use only known positions that one core gets wrong with this many rollouts.",
        ),
    ] = None
    longest: Annotated[
        int | None,
        Option(
            min=0,
            max=MAX_WORKERS,
            show_default="twice the cores, or 0 in games",
            help="For the speed-up, one core searches up to this many times as long.",
        ),
    ] = None
    against: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default="one core, on the same budget",
            help="In games, the playouts of the serial opponent.",
        ),
    ] = None
    against_cores: Annotated[
        int, Option(min=1, max=MAX_WORKERS, help="In simulated games, the opponent's cores.")
    ] = 1
    network: Annotated[
        str | None,
        Option(metavar="FILE|NAME", show_default="rollouts", help="In Go, both sides' network."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.problem == "go" and self.rollout_ms and not self.simulate:
            raise BadParameter("in Go it needs --simulate", param_hint="--rollout-ms")
        if (self.against or self.against_cores > 1) and self.problem in ("tree", "olop"):
            raise BadParameter("it needs --game go, or your own game", param_hint="--against")
        if self.network and self.problem != "go":
            raise BadParameter("it needs --game go", param_hint="--network")
        if self.network and self.longest and not self.simulate:
            raise BadParameter("with a network it needs --simulate", param_hint="--longest")
        if self.missed_at and self.problem not in ("tree", "olop"):
            raise BadParameter("it needs --problem tree or olop", param_hint="--missed-at")
        if self.against_cores > 1 and (self.against or not self.simulate):
            raise BadParameter(
                "it needs --simulate, and no --against", param_hint="--against-cores"
            )
