"""The options of `optimistree reproduce`."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, Option

from optimistree.app.common.parsing import Json

Name = Literal[  # in the tutorial's order
    "regret", "many-arms", "collapse", "trees", "losses", "envelopes", "smoothness", "planning"
]


def reproduce(
    name: Annotated[Name | None, Argument(show_default="all", help="One result.")] = None,
    output: Annotated[Path, Option(file_okay=False, help="The folder for the plots.")] = Path(
        "reproduced"
    ),
    seed: Annotated[int, Option(min=0, help="For the random experiments.")] = 0,
    as_json: Json = False,
) -> None:
    """Print the tutorial's figures beside ours, and draw its plots."""
    from optimistree.app.reproduce.command import run_reproduce

    run_reproduce([name] if name else get_args(Name), output=output, seed=seed, as_json=as_json)
