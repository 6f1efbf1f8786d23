"""The command line of `bench cluster` and `bench scaling`."""

from typing import Annotated

from typer import Option

from optimistree.app.bench.studies.options import ScalingOptions, SweepOptions
from optimistree.app.common.parsing import Json, Repeats, with_options


@with_options
def cluster(
    options: SweepOptions,
    problem: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            show_default="go and olop, or tree with --simulate or --rollout-ms",
            help="go, olop (on a pendulum), tree (a random game), or your game as MODULE:NAME. "
            "Repeatable.",
        ),
    ] = None,
    repeats: Repeats = 5,
    as_json: Json = False,
) -> None:
    """Rollouts a second against the number of cores, and where the time goes."""
    from optimistree.app.bench.studies.cluster import ClusterStudy
    from optimistree.app.bench.studies.sweep import run_sweep

    stand_in = options.simulate or options.rollout_ms
    series = problem or (["tree"] if stand_in else ["go", "olop"])
    run_sweep(ClusterStudy(options, series), repeats, as_json)


@with_options
def scaling(
    options: ScalingOptions,
    repeats: Annotated[int, Option(min=1, max=100_000, help="Positions or games a point.")] = 100,
    as_json: Json = False,
) -> None:
    """Strength against the number of cores, and how much longer one core needs for it."""
    from optimistree.app.bench.studies.scaling import ScalingStudy
    from optimistree.app.bench.studies.sweep import run_sweep

    run_sweep(ScalingStudy(options), repeats, as_json)
