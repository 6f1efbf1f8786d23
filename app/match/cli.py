"""The options of `optimistree match`."""

from pathlib import Path
from typing import Annotated

import loky
from typer import Argument, BadParameter, Option

from optimistree.app.common.parsing import Json, positive, valid_komi

MAX_OPENING = 20


def match(
    command_a: Annotated[str, Argument(help="A GTP program; {game} becomes the game's number.")],
    command_b: Annotated[str, Argument(help="Its opponent.")],
    games: Annotated[int, Option(min=1, max=100_000, help="How many; colours alternate.")] = 100,
    size: Annotated[int, Option(min=2, max=19, help="Board size.")] = 9,
    komi: Annotated[float, Option(callback=valid_komi, help="For White.")] = 7.5,
    clock: Annotated[
        int | None,
        Option(min=1, max=10**6, show_default="none", help="Each side's seconds for a whole game."),
    ] = None,
    opening: Annotated[
        int,
        Option(min=0, max=MAX_OPENING, help="Random moves that start each pair of games."),
    ] = 0,
    parallel: Annotated[int, Option(min=1, max=1024, help="Games at once.")] = loky.cpu_count(),
    timeout: Annotated[
        float, Option(callback=positive, help="The seconds of silence that lose a game.")
    ] = 120,
    sprt: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="ELO0 ELO1",
            show_default="play all games",
            help="Stop once it is clear which of these is nearer to A's lead.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            file_okay=False,
            show_default="a new folder among your data",
            help="The folder for games and results. A match that is already there resumes.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Referee two GTP programs."""
    if sprt and not -2000 <= sprt[0] < sprt[1] <= 2000:
        raise BadParameter("give the lower Elo first, and both within ±2000", param_hint="--sprt")
    if opening > size * size // 4:
        raise BadParameter("it may fill a quarter of the board at most", param_hint="--opening")
    from optimistree.app.match.command import run_match
    from optimistree.app.match.folder import Terms

    run_match(
        Terms(command_a, command_b, size, komi, clock, opening),
        games=games,
        parallel=parallel,
        timeout=timeout,
        sprt=sprt,
        output=output,
        as_json=as_json,
    )
