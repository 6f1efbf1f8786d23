"""The GTP commands that touch the game. One that fails has changed nothing."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from optimistree.app.diagram import diagram
from optimistree.app.gtp.commands import GtpError
from optimistree.app.player import Decision, Player
from optimistree.games.go.game import Game
from optimistree.games.go.handicap import fixed_handicap, free_handicap
from optimistree.games.go.notation import Vertex, format_move, format_score, parse_move, parse_side
from optimistree.games.go.scoring import judge, vertices


@contextlib.contextmanager
def _refusing(phrase: str) -> Iterator[None]:
    """Reply to a ValueError with the phrase that clients look for, and then the reason."""
    try:
        yield
    except ValueError as error:
        raise GtpError(f"{phrase}: {error}") from None


def _number(text: str, kind: Callable[[str], float]) -> float:
    try:
        return kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise GtpError(f"syntax error: {text!r} is not {wanted}") from None


def _reply(decision: Decision) -> str:
    return "resign" if decision.resigns else format_move(decision.move)


class GoCommands:
    def __init__(self, player: Player) -> None:
        self._player = player

    @property
    def _game(self) -> Game:
        self._player.stop_pondering()
        return self._player.game

    def boardsize(self, size: str) -> None:
        with _refusing("unacceptable size"):
            self._player.game = Game(int(_number(size, int)), self._game.komi)

    def clear_board(self) -> None:
        self._player.game = Game(self._game.size, self._game.komi)

    def komi(self, points: str) -> None:
        with _refusing("unacceptable komi"):
            self._game.komi = _number(points, float)

    def play(self, colour: str, vertex: str) -> None:
        with _refusing("syntax error"):
            side = parse_side(colour)
        with _refusing("illegal move"):
            self._game.play(side, parse_move(vertex, self._game.size))

    def genmove(self, colour: str) -> str:
        with _refusing("syntax error"):
            side = parse_side(colour)
        with _refusing("cannot move"):
            return _reply(self._player.move(side))

    def reg_genmove(self, colour: str) -> str:
        with _refusing("syntax error"):
            side = parse_side(colour)
        return _reply(self._player.think(side))

    def undo(self) -> None:
        with _refusing("cannot undo"):
            self._game.undo()

    def showboard(self) -> str:
        captures = "Captures: Black (X) {b}, White (O) {w}".format(**self._game.captures)
        return f"\n{diagram(self._game)}\n{captures}"

    def final_score(self) -> str:
        return format_score(judge(self._game).lead)

    def final_status_list(self, status: str) -> str:
        verdict, chains = judge(self._game), self._game.chains
        alive = (chains != 0) & ~verdict.dead & ~verdict.seki
        stones = {"alive": alive, "dead": verdict.dead, "seki": verdict.seki}.get(status.lower())
        if stones is None:
            raise GtpError(f"syntax error: {status!r} is not alive, dead or seki")
        groups = sorted(vertices(chains == chain) for chain in np.unique(chains[stones]))
        return "\n".join(" ".join(map(format_move, group)) for group in groups)

    def fixed_handicap(self, stones: str) -> str:
        return self._choose_handicap(fixed_handicap, stones)

    def place_free_handicap(self, stones: str) -> str:
        return self._choose_handicap(free_handicap, stones)

    def set_free_handicap(self, *vertices: str) -> None:
        with _refusing("bad vertex list"):
            moves = [parse_move(vertex, self._game.size) for vertex in vertices]
            stones = [move for move in moves if move is not None]
            if len(set(stones)) != len(moves) or not 2 <= len(stones) < self._game.size**2:
                raise ValueError("give two or more different points, no pass, and leave one empty")
        self._place_handicap(stones)

    def _choose_handicap(self, layout: Callable[[int, int], list[Vertex]], count: str) -> str:
        with _refusing("invalid number of stones"):
            stones = layout(self._game.size, int(_number(count, int)))
        self._place_handicap(stones)
        return " ".join(map(format_move, stones))

    def _place_handicap(self, stones: list[Vertex]) -> None:
        try:
            self._game.place_handicap(stones)
        except ValueError as error:
            raise GtpError(error) from None
