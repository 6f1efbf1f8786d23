"""The options of `optimistree play`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from optimistree.app.common.options import Colour, GoOptions
from optimistree.app.common.parsing import valid_komi, with_options

GameName = Literal["go", "connect-four", "hex"]


@with_options
def play(
    options: GoOptions,
    file: Annotated[
        Path | None, Argument(exists=True, dir_okay=False, help="An SGF game to go on with.")
    ] = None,
    game: Annotated[GameName, Option(help="What to play.")] = "go",
    resume: Annotated[bool, Option("--resume", help="Go on with your unfinished game.")] = False,
    size: Annotated[int | None, Option(min=2, max=19, show_default="9", help="Board size.")] = None,
    colour: Annotated[
        Colour | None,
        Option("--colour", "--color", case_sensitive=False, show_default="black", help="Yours."),
    ] = None,
    handicap: Annotated[int, Option(min=0, help="Black's stones at the start.")] = 0,
    komi: Annotated[
        float | None,
        Option(
            callback=valid_komi,
            show_default="7.5; 6.5 if Japanese; 0.5 with a handicap",
            help="For White.",
        ),
    ] = None,
) -> None:
    """Play Go, Connect Four or Hex in the terminal. Black moves first."""
    if game != "go":
        if file or resume or handicap or komi is not None or (size and game != "hex"):
            raise BadParameter(f"{game} has no saved games, handicap or komi; only hex has a size")
        if options.network not in (None, "none"):
            raise BadParameter("only Go has networks", param_hint="--network")
        from optimistree.app.play.command import run_other
        from optimistree.app.play.others import ConnectFourLayout, HexLayout

        layout = HexLayout(size or 9) if game == "hex" else ConnectFourLayout()
        return run_other(options, layout, human=int(colour == "white"))
    if (file or resume) and (size or handicap or komi is not None):
        raise BadParameter("a saved game has its own size, handicap and komi")
    if handicap >= (size or 9) ** 2:
        raise BadParameter("that leaves no empty point", param_hint="--handicap")
    from optimistree.app.common.saves import new_game, resume_game
    from optimistree.app.play.command import run_go
    from optimistree.games.go.rules.notation import parse_side

    human = parse_side(colour) if colour else None
    if file or resume:
        run_go(options, resume_game(file, human))
    else:
        run_go(options, new_game(size or 9, handicap, komi, human or "b", options.rule_set))
