"""`optimistree match`, from the terms to the report."""

import contextlib
import json
import sys
from pathlib import Path

from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.errors import UserError
from optimistree.app.common.files import new_name, own_folder
from optimistree.app.common.processes import split_command
from optimistree.app.common.progress import progress_bar
from optimistree.app.match.folder import MatchFolder, Outcome, Terms
from optimistree.app.match.report import describe, sequential_test, summarise
from optimistree.app.match.series import Series


def run_match(
    terms: Terms,
    *,
    games: int,
    parallel: int,
    timeout: float,
    sprt: tuple[float, float] | None,
    output: Path | None,
    as_json: bool,
) -> None:
    for command in (terms.a, terms.b):
        split_command(command)
    with own_folder(output or new_name("matches")) as path:
        folder = MatchFolder(path, terms)
        print(f"To resume after a stop, add: --output {path}", file=sys.stderr)
        load_kernels()
        try:
            _play(folder, games, parallel, timeout, sprt)
        finally:
            if folder.outcomes and not _failure_to_play(folder.outcomes):
                summary = summarise(folder, sprt)
                print(json.dumps(summary, indent=2) if as_json else describe(summary))


def _play(
    folder: MatchFolder, games: int, parallel: int, timeout: float, sprt: tuple[float, float] | None
) -> None:
    def decided() -> bool:
        return sprt is not None and sequential_test(folder.outcomes, *sprt)["accepted"] is not None

    outcomes = Series(folder, timeout).play(games, parallel)
    with progress_bar() as bar, contextlib.closing(outcomes):
        task = bar.add_task("Playing", total=games, completed=len(folder.outcomes))
        while not decided() and (outcome := next(outcomes, None)):
            if _failure_to_play(folder.outcomes):
                break
            points = sum(earlier.points for earlier in folder.outcomes)
            score = f"A {points:g} : {len(folder.outcomes) - points:g} B"
            bar.update(task, advance=1, description=score)
            if bar.disable or outcome.note:
                line = f"Game {outcome.number}: {outcome.result}; {score}. {outcome.note}"
                bar.console.print(line.strip(), soft_wrap=True)
    if failure := _failure_to_play(folder.outcomes):
        raise UserError(f"{failure}, and has not made a move in any game; check its command")


def _failure_to_play(outcomes: list[Outcome]) -> str | None:
    """Some programs read their options only when they first think."""
    for name in "ab":
        crashed = f"{name.upper()} crashed"
        if outcomes[1:] and all(o.note.startswith(crashed) and not o.moves[name] for o in outcomes):
            return outcomes[-1].note
    return None
