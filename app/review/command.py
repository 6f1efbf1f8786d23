"""`optimistree review`, from the file to the report."""

import itertools
import json
from dataclasses import asdict
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from optimistree.app.errors import UserError
from optimistree.app.files import write_whole
from optimistree.app.options import GoOptions
from optimistree.app.player import open_player
from optimistree.app.plurals import counted
from optimistree.app.progress import progress_bar
from optimistree.app.records import BadMoveError, record_of
from optimistree.app.review.evaluation import Reviewer
from optimistree.app.review.graph import draw
from optimistree.app.review.mistakes import Evaluations, Mistake, worst_mistakes
from optimistree.app.review.notes import annotate
from optimistree.app.sgf_files import SgfFile, parse_sgf, read_bytes
from optimistree.app.startup import load_kernels
from optimistree.games.go.game import Game
from optimistree.games.go.notation import SIDE_NAMES, parse_side


def run_review(
    options: GoOptions,
    path: Path,
    output: Path | None,
    *,
    colour: str | None,
    most: int,
    until: int | None,
    as_json: bool,
) -> None:
    """Interrupted, it reports on the moves that it has seen."""
    file = parse_sgf(read_bytes(path), str(path))
    output, picture = _outputs(path, output)
    load_kernels()
    game, side = _game_of(file, path, until, options), parse_side(colour) if colour else None
    with open_player(options) as player:
        reviewer = Reviewer(player, game)
        try:
            with progress_bar() as bar:
                for _ in bar.track(reviewer.run(side), reviewer.steps, description="Reviewing"):
                    pass
        finally:
            if evaluations := reviewer.evaluations:
                mistakes = worst_mistakes(game, evaluations, side, most)
                _write(file, evaluations, mistakes, output, picture)
                (_print_json if as_json else _print_table)(evaluations, mistakes, output, picture)


def _game_of(file: SgfFile, path: Path, until: int | None, options: GoOptions) -> Game:
    try:
        game = record_of(file, str(path), until).game
    except BadMoveError as error:
        advice = f". Review the game up to there with --until {error.sound}" * bool(error.sound)
        raise UserError(f"{error}{advice}") from None
    if not game.moves:
        raise UserError(f"{path} has no moves to review")
    if options.rules:
        game.rules = options.rule_set
    return game


def _outputs(path: Path, output: Path | None) -> tuple[Path, Path]:
    """The review and its graph. A name of our own choosing is one that no file has."""
    if output is None:
        ends = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        names = (path.with_name(f"{path.stem}-review{end}.sgf") for end in ends)
        output = next(n for n in names if not n.exists() and not n.with_suffix(".png").exists())
    picture = output.with_suffix(".png")
    if picture == output:
        raise UserError(f"{output} is the graph's name; give --output a name that ends in .sgf")
    for target in (output, picture):
        if target.exists() and target.samefile(path):
            raise UserError(f"{target} is the game itself; give --output another name")
    try:
        # Better to find out now than after a minute's work.
        write_whole(probe := output.with_name(f".{output.name}.probe"), b"")
        probe.unlink()
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}; choose an --output") from None
    return output, picture


def _write(
    file: SgfFile, evaluations: Evaluations, mistakes: list[Mistake], output: Path, picture: Path
) -> None:
    annotate(file, evaluations, mistakes)
    write_whole(output, file.to_bytes())
    write_whole(picture, draw(evaluations, mistakes))


def _print_json(evaluations: Evaluations, mistakes: list[Mistake], *files: Path) -> None:
    report = {
        "mistakes": list(map(asdict, mistakes)),
        "positions": [{"number": n, **asdict(each)} for n, each in sorted(evaluations.items())],
        "sgf": str(files[0]),
        "graph": str(files[1]),
    }
    print(json.dumps(report, indent=2))


def _print_table(evaluations: Evaluations, mistakes: list[Mistake], *files: Path) -> None:
    console = Console(markup=False, highlight=False)
    number, rate, points = (
        Column(n, justify="right") for n in ("move", "win rate lost", "points lost")
    )
    table = Table(number, "played", rate, points, "better", box=box.SIMPLE_HEAD)
    for each in mistakes:
        played, losses = f"{SIDE_NAMES[each.side]} {each.move}", f"{each.win_rate_lost:.0%}"
        better = " ".join(each.better[:6])
        table.add_row(str(each.number), played, losses, f"{each.points_lost:.1f}", better)
    console.print(table if mistakes else "No move lost enough to be sure of.")
    moves = counted(max(evaluations), "move")
    print(f"The review of {moves} is {files[0]}, and its graph is {files[1]}")
