"""The options of `optimistree review`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from optimistree.app.common.options import DEFAULT_MISTAKES, MAX_PLAYOUTS, Colour, GoOptions
from optimistree.app.common.parsing import Json, positive, with_options


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(GoOptions):
    seconds: Annotated[
        float | None,
        Option(callback=positive, show_default="no limit", help="Time for each position."),
    ] = None
    playouts: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default="about a minute's worth for a game, on two cores",
            help="Rollouts or visits for each position.",
        ),
    ] = None
    seed: Annotated[int, Option(min=0, help="Another one gives a second opinion.")] = 0
    # These are for playing. Without their `Option`, the command line does not offer them.
    level: int | None = None
    ponder: bool = False
    resign: bool = True


@with_options
def review(
    options: ReviewOptions,
    file: Annotated[Path, Argument(exists=True, help="An SGF game, or a folder of them.")],
    output: Annotated[
        Path | None,
        Option(
            show_default="GAME-review.sgf, beside the game",
            help="A new SGF file. The graph goes beside it, as PNG. For a folder, a folder.",
        ),
    ] = None,
    colour: Annotated[
        Colour | None,
        Option("--colour", "--color", case_sensitive=False, show_default="both", help="Whose."),
    ] = None,
    mistakes: Annotated[int, Option(min=1, max=1000, help="How many to show.")] = DEFAULT_MISTAKES,
    until: Annotated[
        int | None, Option(min=1, show_default="the end", help="The last move to look at.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the worst mistakes in a game of Go, or in each of a folder's."""
    from optimistree.app.review.command import run_review

    run_review(options, file, output, colour=colour, most=mistakes, until=until, as_json=as_json)
