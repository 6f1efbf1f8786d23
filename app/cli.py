"""The `optimistree` command. Each subcommand imports its work late, so that start-up is quick."""

import enum
import sys
from pathlib import Path
from typing import Annotated, Any

import loky
import typer
from typer import Argument, BadParameter, Option

from optimistree.app.bench.cli import bench
from optimistree.app.errors import UserError
from optimistree.app.options import (
    DEFAULT_MISTAKES,
    GoOptions,
    GtpOptions,
    Json,
    PlanOptions,
    ReviewOptions,
    positive,
    valid_komi,
    with_options,
)
from optimistree.app.signals import stopping_on_signals

app = typer.Typer(
    help="A distributed Monte Carlo tree search engine that plays Go, and plans.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


class Colour(enum.StrEnum):
    BLACK = "black"
    WHITE = "white"


class GameName(enum.StrEnum):
    GO = "go"
    CONNECT_FOUR = "connect-four"
    HEX = "hex"


@app.command()
@with_options
def play(
    options: GoOptions,
    file: Annotated[
        Path | None, Argument(exists=True, dir_okay=False, help="An SGF game to go on with.")
    ] = None,
    game: Annotated[GameName, Option(help="What to play.")] = GameName.GO,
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
    if game != GameName.GO:
        if file or resume or handicap or komi is not None or (size and game != GameName.HEX):
            raise BadParameter(f"{game} has no saved games, handicap or komi; only hex has a size")
        from optimistree.app.terminal.command import run_other
        from optimistree.app.terminal.others import ConnectFourTable, HexTable

        table = HexTable(size or 9) if game == GameName.HEX else ConnectFourTable()
        return run_other(options, table, human=int(colour == Colour.WHITE))
    if (file or resume) and (size or handicap or komi is not None):
        raise BadParameter("a saved game has its own size, handicap and komi")
    if handicap >= (size or 9) ** 2:
        raise BadParameter("that leaves no empty point", param_hint="--handicap")
    from optimistree.app.saves import new_sitting, resume_sitting
    from optimistree.app.startup import load_kernels
    from optimistree.app.terminal.command import run_go
    from optimistree.games.go.notation import parse_side

    load_kernels()
    human = parse_side(colour) if colour else None
    if file or resume:
        run_go(options, resume_sitting(file, human))
    else:
        run_go(options, new_sitting(size or 9, handicap, komi, human or "b", options.rule_set))


@app.command()
@with_options
def gtp(options: GtpOptions) -> None:
    """Be a GTP engine on standard input and output."""
    from optimistree.app.gtp.server import serve_standard_streams

    serve_standard_streams(options)


@app.command()
@with_options
def web(
    options: GoOptions,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8361,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback demands a token.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
) -> None:
    """Play and review Go in a browser."""
    from optimistree.app.web.command import run_web

    run_web(options, host, port, browser)


@app.command()
@with_options
def review(
    options: ReviewOptions,
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="An SGF game.")],
    output: Annotated[
        Path | None,
        Option(
            dir_okay=False,
            show_default="GAME-review.sgf, beside the game",
            help="The SGF file to write. The graph goes beside it, as PNG.",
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
    """Find the worst mistakes in a game of Go."""
    from optimistree.app.review.command import run_review

    run_review(options, file, output, colour=colour, most=mistakes, until=until, as_json=as_json)


@app.command()
@with_options
def plan(
    options: PlanOptions,
    environment: Annotated[
        str,
        Argument(help="pendulum, gridworld, chain, random-tree, random-mdp, or a Gymnasium id."),
    ],
    episodes: Annotated[int, Option(min=1, max=10**6, help="How many to run.")] = 5,
    steps: Annotated[
        int | None,
        Option(min=1, show_default="the environment's limit, or 100", help="In one episode."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a planner for some episodes, and report the return."""
    from optimistree.app.episodes import run_episodes

    run_episodes(options, environment, episodes=episodes, steps=steps, as_json=as_json)


@app.command()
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
    from optimistree.app.match.command import run_match
    from optimistree.app.match.folder import Terms

    run_match(
        Terms(command_a, command_b, size, komi, clock),
        games=games,
        parallel=parallel,
        timeout=timeout,
        sprt=sprt,
        output=output,
        as_json=as_json,
    )


@app.command()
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


app.add_typer(bench, name="bench")


@app.command()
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


def main() -> None:
    with stopping_on_signals():
        try:
            app(prog_name="optimistree")
        except (UserError, OSError) as error:
            sys.exit(f"error: {error}")
