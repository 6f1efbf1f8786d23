"""`optimistree train`, from a folder of games to a file of weights."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.progress import Progress

from optimistree.app.common.compiling import compile_progress
from optimistree.app.common.errors import UserError
from optimistree.app.common.files import check_output, write_new
from optimistree.app.common.gtp_client import running
from optimistree.app.common.progress import progress_bar
from optimistree.app.train import priors
from optimistree.app.train.corpus import read_games
from optimistree.app.train.teacher import Taught, labelled, self_play
from optimistree.games.go.priors.weights import weights_to_bytes

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 1000
KEY_GAMES = 6000  # that choose the features
TEACHER_SIZE, TEACHER_ROUNDS, TEACHER_TIMEOUT = 9, 6, 120


def run_train(
    folder: Path,
    output: Path,
    *,
    most: int | None,
    teacher: str | None,
    teacher_games: int,
    seed: int,
    as_json: bool,
) -> None:
    """Interrupted while it learns, it writes the weights as they stand."""
    check_output(output)
    dice = np.random.default_rng(seed)
    with progress_bar() as bar:
        games = list(bar.track(read_games(folder), description="Reading"))
        dice.shuffle(games)
        taught = list(_taught(teacher, teacher_games, dice, bar)) if teacher else []
    held = min(int(np.ceil(HELD_OUT_SHARE * len(games))), MOST_HELD_OUT)
    held_out, games = games[:held], games[held:]
    if not games:
        raise UserError(f"{folder} needs two or more games of Go, in .sgf or .sgf.xz files")
    with compile_progress():
        priors.compile_kernels()
    # Features that are chosen on the very games that they then learn from look too good.
    key_games = games[-KEY_GAMES:] + [labelled(game, dice) for game in taught]
    lessons = games[:most] + [labelled(game, dice) for game in taught * TEACHER_ROUNDS]
    with progress_bar() as bar:
        fit = priors.new_fit(priors.choose_keys(bar.track(key_games, description="Choosing")), seed)
        dice.shuffle(lessons)
        try:
            for done, game in enumerate(bar.track(lessons, description="Learning")):
                priors.learn(fit, game, 1 - done / len(lessons))
        finally:
            output = write_new(output, weights_to_bytes(model := priors.rounded(fit.model)))
        hits, moves = priors.count_hits(model, bar.track(held_out, description="Testing"))
    report = {"games": len(lessons), "held_out": held, "moves": moves, "hits": hits}
    text = (
        f"It names {hits / max(moves, 1):.1%} of {moves:,} moves in {held:,} games "
        f"that it did not learn from.\nTo play with it, add: --weights {output}"
    )
    print(json.dumps(report | {"weights": str(output)}, indent=2) if as_json else text)


def _taught(command: str, games: int, dice: np.random.Generator, bar: Progress) -> Iterator[Taught]:
    with running(command, TEACHER_TIMEOUT, "the teacher") as program:
        for _ in bar.track(range(games), description="The teacher plays"):
            yield self_play(program, TEACHER_SIZE, dice)
