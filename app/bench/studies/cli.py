"""The command line of `bench cluster` and `bench scaling`."""

from typing import Annotated

from typer import BadParameter, Option

from optimistree.app.bench.studies.options import ScalingGame, Subject, SweepOptions
from optimistree.app.common.options import MAX_PLAYOUTS
from optimistree.app.common.parsing import Json, Repeats, with_options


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
    from optimistree.app.bench.studies.cluster import ClusterStudy
    from optimistree.app.bench.studies.sweep import run_sweep

    stand_in = options.simulate or options.rollout_ms
    series = problem or ([Subject.TREE] if stand_in else [Subject.GO, Subject.OLOP])
    run_sweep(ClusterStudy(options), list(map(str, series)), repeats, as_json)


@with_options
def scaling(
    options: SweepOptions,
    game: Annotated[
        ScalingGame, Option(help="Positions of a random tree with known values, or games of Go.")
    ] = ScalingGame.TREE,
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
    if game == ScalingGame.GO and options.rollout_ms and not options.simulate:
        raise BadParameter("in Go it needs --simulate", param_hint="--rollout-ms")
    if against and game != ScalingGame.GO:
        raise BadParameter("it needs --game go", param_hint="--against")
    from optimistree.app.bench.studies.scaling import ScalingStudy
    from optimistree.app.bench.studies.sweep import run_sweep

    run_sweep(ScalingStudy(options, against), [str(game)], repeats, as_json)
