"""The games that a review reads, and the files that it writes."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.files import check_output, numbered, write_new
from optimistree.app.common.options import GoOptions
from optimistree.app.review.graph import draw
from optimistree.games.go.records.record import BadMoveError, record_of
from optimistree.games.go.records.sgf_files import SgfError, SgfFile, parse_sgf, read_bytes
from optimistree.games.go.review.mistakes import Evaluations, Mistake
from optimistree.games.go.review.notes import annotate
from optimistree.games.go.rules.game import Game

_REVIEW = re.compile(r".*-review(-\d+)?")


class Source(NamedTuple):
    path: Path
    file: SgfFile
    game: Game
    output: Path


def games_in(folder: Path) -> list[Path]:
    """Its SGF files, but for earlier reviews."""
    files = (path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".sgf")
    if not (games := [path for path in files if not _REVIEW.fullmatch(path.stem)]):
        raise UserError(f"{folder} has no .sgf files to review")
    return games


def review_name(path: Path, folder: Path) -> Path:
    return _first_free(folder / f"{path.stem}-review.sgf")


def read_source(path: Path, output: Path, until: int | None, options: GoOptions) -> Source:
    try:
        file = parse_sgf(read_bytes(path), str(path))
        _check_output(path, output)
        record = record_of(file, str(path), until)
    except BadMoveError as error:
        advice = f". Review the game up to there with --until {error.sound}" * bool(error.sound)
        raise UserError(f"{error}{advice}") from None
    except SgfError as error:
        raise UserError(error) from None
    if record.notice:
        print(printable(record.notice), file=sys.stderr)
    if not (game := record.game).moves:
        raise UserError(f"{path} has no moves to review")
    if options.rules:
        game.rules = options.rule_set
    return Source(path, file, game, output)


def write_review(
    source: Source, evaluations: Evaluations, mistakes: list[Mistake]
) -> tuple[Path, Path]:
    """The review and its graph, under other names if theirs were taken during the search."""
    annotate(source.file, evaluations, mistakes)
    output = write_new(_first_free(source.output), source.file.to_bytes())
    return output, write_new(output.with_suffix(".png"), draw(evaluations, mistakes))


def _check_output(path: Path, output: Path) -> None:
    """No file may have the review's name, nor that of its graph."""
    picture = output.with_suffix(".png")
    if picture == output:
        raise UserError(f"{output} is the graph's name; give --output a name that ends in .sgf")
    for target in (output, picture):
        if target.exists() and target.samefile(path):
            raise UserError(f"{target} is the game itself; give --output another name")
        check_output(target)


def _first_free(output: Path) -> Path:
    pairs = ((name, name.with_suffix(".png")) for name in numbered(output))
    return next(pair[0] for pair in pairs if not any(map(os.path.lexists, pair)))
