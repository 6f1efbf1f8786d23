"""`bench positions`: a GTP program on positions with known answers, in GNU Go's `.tst` format."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from optimistree.app.bench.measure import PEER_TIMEOUT
from optimistree.app.common.errors import UserError
from optimistree.app.common.gtp_client import GtpClient, RefusalError, running
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.saves import read_game
from optimistree.app.common.tables import print_table
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move, parse_move, parse_side

# What we send for each kind of test. Few programs have `reg_genmove`, and we set up each anew.
ASKED = {"reg_genmove": "genmove"} | {
    name: name for name in ("genmove", "kgs-genmove_cleanup", "final_status_list", "final_score")
}


@dataclass(frozen=True)
class Question:
    number: int
    game: Game
    command: str
    answer: str  # a regular expression, which a leading ! inverts

    def accepts(self, reply: str) -> bool:
        if self.command.startswith("final_status_list"):
            return set(reply.upper().split()) == set(self.answer.upper().split())
        matches = re.fullmatch(self.answer.removeprefix("!"), reply, re.IGNORECASE)
        return bool(matches) != self.answer.startswith("!")


def read_questions(path: Path) -> Iterator[Question]:
    game, asked = Game(19), None
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        try:
            match line.partition("#")[0].split():
                case ["loadsgf", file, *before]:
                    until = int(before[0]) - 1 if before else None
                    game = read_game(path.parent / file, until)
                case ["play", side, move]:
                    game.play(parse_side(side), parse_move(move, game.size), recorded=True)
                case ["undo"]:
                    game.undo()
                case [name, command, *words] if name.isdecimal():
                    asked = command in ASKED and (int(name), " ".join([ASKED[command], *words]))
                case [] if asked and (answer := re.match(r"\s*#\?\s*\[(.*)\](?!&)", line)):
                    re.compile(answer[1])
                    yield Question(asked[0], game.copy(), asked[1], answer[1])
                    asked = None
        except (ValueError, OSError, re.error) as error:
            raise UserError(f"{path}, line {number}: {error}") from None


def _set_up(program: GtpClient, game: Game) -> None:
    """By `play` alone, which every program has."""
    known = max(game.edits, default=0)
    stones = game.at(known).stones
    placed = [("b" if stones[r, c] > 0 else "w", (r, c)) for r, c in np.argwhere(stones).tolist()]
    program.new_game(game.size, game.compensation)
    for side, move in placed + game.moves[known:]:
        program.send(f"play {side} {format_move(move)}")


def _ask(program: GtpClient, question: Question) -> tuple[str, float]:
    """The reply, and the CPU time that it took."""
    with contextlib.suppress(RefusalError):
        program.send(f"kgs-rules {question.game.rules.name.lower()}")
    try:
        _set_up(program, question.game)
        began = program.cpu_seconds()
        return program.send(question.command), program.cpu_seconds() - began
    except RefusalError as error:
        return str(error), 0.0


def run_positions(command: str, files: list[Path], sizes: list[int] | None, as_json: bool) -> None:
    questions = [(file, question) for file in files for question in read_questions(file)]
    questions = [(f, q) for f, q in questions if not sizes or q.game.size in sizes]
    if not questions:
        raise UserError("there is no test to run in those files")
    rows: dict[str, dict[str, Any]] = {}
    try:
        with running(command, PEER_TIMEOUT, "the program") as program, progress_bar() as bar:
            _ask(program, questions[0][1])  # so that its start is not timed
            for file, question in bar.track(questions, description="positions"):
                reply, seconds = _ask(program, question)
                row = rows.setdefault(str(file), {"tests": 0, "cpu_seconds": 0.0, "failed": []})
                row["tests"], row["cpu_seconds"] = row["tests"] + 1, row["cpu_seconds"] + seconds
                if not question.accepts(reply):
                    row["failed"].append({"test": question.number, "reply": reply})
    finally:
        if rows:
            print(json.dumps(rows, indent=2)) if as_json else _print_table(rows)


def _print_table(rows: dict[str, dict[str, Any]]) -> None:
    sums = np.array([(r["tests"], len(r["failed"]), r["cpu_seconds"]) for r in rows.values()])
    cells = [
        (name, f"{tests - failed:.0f} of {tests:.0f}", f"{seconds / tests:.3f}")
        for name, (tests, failed, seconds) in zip([*rows, "all"], [*sums, sums.sum(0)], strict=True)
    ]
    print_table(("file", "passed", "CPU s a test"), cells, left=["file"])
