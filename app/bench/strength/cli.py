"""The command line of `bench positions`, `bench techniques` and `bench tune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from optimistree.app.bench.strength.options import SelfPlayOptions, Technique
from optimistree.app.common.parsing import Json, with_options


def positions(
    program: Annotated[str, Argument(help="The command that starts a GTP program.")],
    files: Annotated[
        list[Path], Argument(exists=True, dir_okay=False, help="In GNU Go's .tst format.")
    ],
    sizes: Annotated[
        list[int] | None, Option("--size", show_default="all", help="Only these boards.")
    ] = None,
    as_json: Json = False,
) -> None:
    """A Go program's answers in positions where the right ones are known."""
    from optimistree.app.bench.strength.positions import run_positions

    run_positions(program, files, sizes, as_json)


@with_options
def techniques(
    options: SelfPlayOptions,
    technique: Annotated[
        list[Technique] | None, Option(show_default="all", help="Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """What each of Go's techniques is worth, in games against the same player without it."""
    from optimistree.app.bench.strength.techniques import run_techniques

    chosen = technique or list(Technique)
    run_techniques(options, chosen, as_json)


@with_options
def tune(options: SelfPlayOptions, as_json: Json = False) -> None:
    """Look for better constants for Go's search, by self-play."""
    from optimistree.app.bench.strength.tuning import run_tuning

    run_tuning(options, as_json)
