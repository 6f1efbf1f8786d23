"""`optimistree review`, from the files to the report."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.go_startup import open_player
from optimistree.app.common.options import GoOptions
from optimistree.app.common.plurals import counted
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.tables import print_table
from optimistree.app.review.files import Source, games_in, read_source, review_name, write_review
from optimistree.games.go.review.mistakes import Evaluations, Mistake, worst_mistakes
from optimistree.games.go.review.reviewer import Reviewer, run_reviews
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, parse_side

STOPPED = "The review of {} was stopped, so it names only the mistakes that it had confirmed."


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
    side, reports = parse_side(colour) if colour else None, list[dict[str, Any]]()

    def report(source: Source, evaluations: Evaluations) -> None:
        mistakes = worst_mistakes(source.game, evaluations, side, most)
        files = write_review(source, evaluations, mistakes)
        if as_json:
            reports.append(_as_json(source, evaluations, mistakes, *files))
        else:
            _print_table(evaluations, mistakes, *files)

    load_kernels()
    if path.is_dir():
        sources, skipped = _read_folder(path, output or path, until, options)
    else:
        output = output or review_name(path, path.parent)
        sources, skipped = [read_source(path, output, until, options)], 0
    try:
        _review(sources, options, side, most, report)
    finally:
        if reports:
            print(json.dumps(reports if path.is_dir() else reports[0], indent=2))
    if skipped:
        raise UserError(f"{counted(skipped, 'file')} of {path} could not be reviewed")


def _read_folder(
    folder: Path, output: Path, until: int | None, options: GoOptions
) -> tuple[list[Source], int]:
    """The games, and the number of files that are skipped."""
    paths, sources = games_in(folder), []
    output.mkdir(parents=True, exist_ok=True)
    for path in paths:
        try:
            sources.append(read_source(path, review_name(path, output), until, options))
        except (UserError, OSError) as error:
            print(printable(f"skipped: {error}"), file=sys.stderr)
    return sources, len(paths) - len(sources)


def _review(
    sources: list[Source],
    options: GoOptions,
    side: Side | None,
    most: int,
    report: Callable[[Source, Evaluations], None],
) -> None:
    """Report each game as soon as it is done."""
    with open_player(options) as player:
        left = {Reviewer(player, source.game, most=most): source for source in sources}
        steps = run_reviews(player, list(left), side)
        try:
            with contextlib.closing(steps):
                for reviewer in _finished(steps, sum(each.steps for each in left)):
                    report(left.pop(reviewer), reviewer.evaluations)
        finally:
            for reviewer, source in left.items():
                if reviewer.evaluations:
                    print(printable(STOPPED.format(source.path)), file=sys.stderr)
                    report(source, reviewer.evaluations)


def _finished(steps: Iterator[tuple[Reviewer, int]], total: int) -> Iterator[Reviewer]:
    """The progress bar makes way for each report."""
    with progress_bar() as bar:
        task = bar.add_task("Reviewing", total=total)
        for reviewer, _ in steps:
            bar.advance(task)
            if reviewer.finished:
                bar.stop()
                yield reviewer
                bar.start()


def _as_json(
    source: Source, evaluations: Evaluations, mistakes: list[Mistake], *files: Path
) -> dict[str, Any]:
    return {
        "game": str(source.path),
        "mistakes": list(map(asdict, mistakes)),
        "positions": [{"number": n, **asdict(each)} for n, each in sorted(evaluations.items())],
        "sgf": str(files[0]),
        "graph": str(files[1]),
    }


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
    moves = counted(len(evaluations) - 1, "move")
    print(printable(f"The review of {moves} is {files[0]}, and its graph is {files[1]}"))
