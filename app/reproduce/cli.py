"""The options of `optimistree reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from optimistree.app.common.parsing import Json


def reproduce(
    name: Annotated[
        str | None, Argument(show_default="all", help="One result; a wrong name lists them.")
    ] = None,
    output: Annotated[Path, Option(file_okay=False, help="The folder for the plots.")] = Path(
        "reproduced"
    ),
    seed: Annotated[int, Option(min=0, help="For the random experiments.")] = 0,
    as_json: Json = False,
) -> None:
    """Print the tutorial's figures beside ours, and draw its plots."""
    from optimistree.app.reproduce.command import run_reproduce

    run_reproduce(name, output=output, seed=seed, as_json=as_json)
