"""The options of `optimistree train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from optimistree.app.common.parsing import Json


def train(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="With .sgf or .sgf.xz files below it.")
    ],
    output: Annotated[Path, Option(help="A new file for the weights.")] = Path("weights.npz"),
    games: Annotated[
        int | None, Option(min=1, show_default="all", help="The most to learn from.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="COMMAND", help="KataGo's GTP command, to add games on 9x9.")
    ] = None,
    teacher_games: Annotated[int, Option(min=1, max=100_000, help="How many it plays.")] = 1000,
    seed: Annotated[int, Option(min=0, max=2**63, help="For the split and the sampling.")] = 0,
    as_json: Json = False,
) -> None:
    """Learn Go's priors from game records."""
    from optimistree.app.train.command import run_train

    terms: dict[str, Any] = {"teacher": teacher, "teacher_games": teacher_games, "seed": seed}
    run_train(folder, output, most=games, as_json=as_json, **terms)
