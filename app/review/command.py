"""`optimistree review`, from the file to the report."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.files import check_output, numbered, write_new
from optimistree.app.common.go_startup import open_player
from optimistree.app.common.options import GoOptions
from optimistree.app.common.plurals import counted
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.tables import print_table
from optimistree.app.review.graph import draw
from optimistree.games.go.records.record import BadMoveError, record_of
from optimistree.games.go.records.sgf_files import SgfError, SgfFile, parse_sgf, read_bytes
from optimistree.games.go.review.mistakes import Evaluations, Mistake, worst_mistakes
from optimistree.games.go.review.notes import annotate
from optimistree.games.go.review.reviewer import Reviewer
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import SIDE_NAMES, parse_side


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
    try:
        file = parse_sgf(read_bytes(path), str(path))
    except SgfError as error:
        raise UserError(error) from None
    output = _output(path, output)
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
                files = _write(file, evaluations, mistakes, output)
                (_print_json if as_json else _print_table)(evaluations, mistakes, *files)


def _game_of(file: SgfFile, path: Path, until: int | None, options: GoOptions) -> Game:
    try:
        record = record_of(file, str(path), until)
    except BadMoveError as error:
        advice = f". Review the game up to there with --until {error.sound}" * bool(error.sound)
        raise UserError(f"{error}{advice}") from None
    except SgfError as error:
        raise UserError(error) from None
    if record.notice:
        print(record.notice, file=sys.stderr)
    if not (game := record.game).moves:
        raise UserError(f"{path} has no moves to review")
    if options.rules:
        game.rules = options.rule_set
    return game


def _output(path: Path, output: Path | None) -> Path:
    """The review's name, which no file has. Nor has any the name of its graph."""
    output = output or _first_free(path.with_name(f"{path.stem}-review.sgf"))
    picture = output.with_suffix(".png")
    if picture == output:
        raise UserError(f"{output} is the graph's name; give --output a name that ends in .sgf")
    for target in (output, picture):
        if target.exists() and target.samefile(path):
            raise UserError(f"{target} is the game itself; give --output another name")
        check_output(target)
    return output


def _first_free(output: Path) -> Path:
    pairs = ((name, name.with_suffix(".png")) for name in numbered(output))
    return next(pair[0] for pair in pairs if not any(map(os.path.lexists, pair)))


def _write(
    file: SgfFile, evaluations: Evaluations, mistakes: list[Mistake], output: Path
) -> tuple[Path, Path]:
    """The review and its graph, under other names if theirs were taken during the search."""
    annotate(file, evaluations, mistakes)
    output = write_new(_first_free(output), file.to_bytes())
    return output, write_new(output.with_suffix(".png"), draw(evaluations, mistakes))


def _print_json(evaluations: Evaluations, mistakes: list[Mistake], *files: Path) -> None:
    report = {
        "mistakes": list(map(asdict, mistakes)),
        "positions": [{"number": n, **asdict(each)} for n, each in sorted(evaluations.items())],
        "sgf": str(files[0]),
        "graph": str(files[1]),
    }
    print(json.dumps(report, indent=2))


def _print_table(evaluations: Evaluations, mistakes: list[Mistake], *files: Path) -> None:
    rows = []
    for each in mistakes:
        played, better = f"{SIDE_NAMES[each.side]} {each.move}", " ".join(each.better[:6])
        losses = f"{each.win_rate_lost:.0%}", f"{each.points_lost:.1f}"
        rows.append((str(each.number), played, *losses, better))
    if rows:
        heads = "move", "played", "win rate lost", "points lost", "better"
        print_table(heads, rows, left=("played", "better"))
    else:
        print("No move lost enough to be sure of.")
    moves = counted(max(evaluations), "move")
    print(printable(f"The review of {moves} is {files[0]}, and its graph is {files[1]}"))
