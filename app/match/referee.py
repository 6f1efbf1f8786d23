"""One game between two programs."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from optimistree.app.common.gtp_client import GtpClient, ProgramError, RefusalError
from optimistree.app.common.options import MOVES_PER_POINT
from optimistree.games.go import Game, Verdict, format_move, judge, parse_move
from optimistree.games.go.player.scoring import recount
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, format_score, other


@dataclass(frozen=True)
class Ending:
    winner: Side | None
    result: str  # as SGF writes it
    how: str  # "count", "rollouts", "dispute", "resignation" or "forfeit"
    note: str = ""


class _ForfeitError(Exception):
    def __init__(self, side: Side, reason: str, mark: str = "F") -> None:
        self.ending = Ending(other(side), f"{other(side).upper()}+{mark}", "forfeit", reason)


class Referee:
    def __init__(self, game: Game, programs: dict[Side, GtpClient], clock: int | None) -> None:
        self.game, self._programs, self._clock = game, programs, clock
        self.thinking: dict[Side, float] = {"b": 0.0, "w": 0.0}
        self.cpu: dict[Side, float] = {"b": 0.0, "w": 0.0}  # from the first move to the last

    def prepare(self, side: Side) -> str:
        """Set up one program, and return its name."""
        program = self._programs[side]
        name = program.name()
        program.new_game(self.game.size, self.game.komi)
        for mover, move in self.game.moves:
            program.send(f"play {mover} {format_move(move)}")
        if self._clock:
            program.send(f"time_settings {self._clock} 0 0")
        return name

    def run(self) -> Ending:
        started = {side: program.cpu_seconds() for side, program in self._programs.items()}
        try:
            try:
                resigned = self._play()
            finally:
                for side, program in self._programs.items():
                    self.cpu[side] = max(0.0, program.cpu_seconds() - started[side])
            if resigned:
                return Ending(other(resigned), f"{other(resigned).upper()}+R", "resignation")
            return self._count()
        except _ForfeitError as forfeit:
            return forfeit.ending

    @contextlib.contextmanager
    def _blaming(self, side: Side) -> Iterator[GtpClient]:
        try:
            yield self._programs[side]
        except ProgramError as error:
            raise _ForfeitError(side, str(error)) from None
        except ValueError as error:
            move = len(self.game.moves) + 1
            raise _ForfeitError(side, f"made an illegal move {move}: {str(error)[:200]}") from None

    def _play(self) -> Side | None:
        """Play to the end, and return the side that resigned, if one did."""
        game = self.game
        while not game.over and len(game.moves) < MOVES_PER_POINT * game.size**2:
            side = game.to_move
            with self._blaming(side) as program:
                reply = self._ask_for_move(side, program)
                if reply.lower() == "resign":
                    return side
                move = parse_move(reply, game.size)
                game.play(side, move)
            with self._blaming(other(side)) as program:
                program.send(f"play {side} {format_move(move)}")
        return None

    def _ask_for_move(self, side: Side, program: GtpClient) -> str:
        if self._clock:
            program.send(f"time_left {side} {int(self._clock - self.thinking[side])} 0")
        began = time.perf_counter()
        reply = program.send(f"genmove {side}")
        self.thinking[side] += time.perf_counter() - began
        if self._clock and self.thinking[side] > self._clock:
            raise _ForfeitError(side, f"ran out of time at move {len(self.game.moves) + 1}", "T")
        return reply

    def _count(self) -> Ending:
        """By the players' own dead stones if those name one winner, and else by rollouts."""
        verdict = judge(self.game)
        named = {side: self._claim(side, verdict) for side in self._programs}
        claims = [claim for claim in named.values() if claim is not None]
        if len(claims) == 2 and np.sign(claims[0]) == np.sign(claims[1]):
            score, how, note = min(claims, key=abs), "count", ""
        else:
            score = verdict.lead
            disputed = any(np.sign(claim) != np.sign(score) for claim in claims)
            how = "dispute" if disputed else "rollouts"
            counts = ", ".join(_describe_claim(side, claim) for side, claim in named.items())
            note = f"the referee's rollouts counted {format_score(score)}; {counts}"
        winner: Side | None = "b" if score > 0 else "w" if score < 0 else None
        return Ending(winner, format_score(score), how, note)

    def _claim(self, side: Side, verdict: Verdict) -> float | None:
        """Black's lead by one program's dead stones, or None if it names none that can be read."""
        with self._blaming(side) as program:
            try:
                words = program.send("final_status_list dead").split()
                moves = [parse_move(word, self.game.size) for word in words]
            except (RefusalError, ValueError):
                return None
        dead = np.isin(self.game.points, [self.game.point_of(move) for move in moves])
        return recount(self.game, verdict, dead).lead


def _describe_claim(side: Side, claim: float | None) -> str:
    if claim is None:
        return f"{SIDE_NAMES[side]} gave no list of dead stones"
    return f"{SIDE_NAMES[side]}'s dead stones give {format_score(claim)}"
