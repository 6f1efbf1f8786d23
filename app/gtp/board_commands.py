"""The commands that set up, change or count the game. One that fails has changed nothing."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from optimistree.app.common.diagram import diagram
from optimistree.app.common.files import write_own
from optimistree.app.common.kata_rules import change_rule, format_rules, parse_rules
from optimistree.app.common.saves import read_game
from optimistree.app.gtp.arguments import GtpError, count, number, refusing, whole_number
from optimistree.app.gtp.session import Session, side_named
from optimistree.games.go import RULES, Game, format_move, parse_move
from optimistree.games.go.player.scoring import vertices
from optimistree.games.go.rules.handicap import fixed_handicap, free_handicap
from optimistree.games.go.rules.notation import SIDE_NAMES, Vertex, format_score
from optimistree.games.go.rules.rule_sets import rules_named


class BoardCommands:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rules = session.options.rule_set  # for new games; a record's own end with it
        self._printed: dict[Path, bytes] = {}

    @property
    def _game(self) -> Game:
        return self._session.game

    def boardsize(self, size: str) -> None:
        with refusing("unacceptable size"):
            self._session.start(Game(whole_number(size), self._game.komi, self._rules))

    def clear_board(self) -> None:
        self._session.start(Game(self._game.size, self._game.komi, self._rules))

    def komi(self, points: str) -> None:
        with refusing("unacceptable komi"):
            self._game.komi = number(points)

    def kgs_rules(self, name: str) -> None:
        if (rules := rules_named(name)) is None:
            raise GtpError(f"unknown rules: {name!r} is not one of {', '.join(RULES)}")
        self._game.rules = self._rules = rules

    def kata_set_rules(self, rules: str, *more: str) -> None:
        with refusing("unacceptable rules"):
            self._game.rules = self._rules = parse_rules(" ".join([rules, *more]))

    def kata_set_rule(self, rule: str, value: str) -> None:
        with refusing("unacceptable rules"):
            self._game.rules = self._rules = change_rule(self._game.rules, rule, value)

    def kata_get_rules(self) -> str:
        return format_rules(self._game.rules)

    def kgs_game_over(self) -> None:
        self._session.player.stop_pondering()

    def play(self, colour: str, vertex: str) -> None:
        side = side_named(colour)
        if vertex.lower() == "resign":  # some referees pass it on
            self._session.resignation = self._game.moves.copy(), f"{'W' if side == 'b' else 'B'}+R"
            return
        with refusing("illegal move"):
            self._game.play(side, parse_move(vertex, self._game.size))

    def undo(self) -> None:
        with refusing("cannot undo"):
            self._game.undo()

    def loadsgf(self, file: str, *more: str) -> str:
        """The position before a move, if the last word is its number. The reply is who moves."""
        words, until = [file, *more], None
        if more and more[-1].isdecimal():
            until = max(0, count(words.pop()) - 1)
        with refusing("cannot load file"):
            game = read_game(Path(" ".join(words)), until, self._rules)
        if self._session.options.rules:
            game.rules = self._rules
        self._session.start(game)
        return SIDE_NAMES[game.to_move].lower()

    def printsgf(self, *file: str) -> str | None:
        content = self._session.record().to_sgf()
        if file in ((), ("-",)):
            return content.decode().strip()
        with refusing("cannot write file"):
            path = Path(" ".join(file))
            try:  # a client may have made an empty file for it
                write_own(path, content, self._printed.get(path, b""))
            except FileExistsError:
                raise ValueError(f"{path} exists already; choose another name") from None
        self._printed[path] = content
        return None

    def showboard(self) -> str:
        captures = "Captures: Black (X) {b}, White (O) {w}".format(**self._game.captures)
        return f"\n{diagram(self._game)}\n{captures}"

    def final_score(self) -> str:
        return format_score(self._session.player.count().lead)

    def final_status_list(self, status: str) -> str:
        verdict, chains = self._session.player.count(), self._game.chains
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
        with refusing("bad vertex list"):
            moves = [parse_move(vertex, self._game.size) for vertex in vertices]
            stones = [move for move in moves if move is not None]
            if len(set(stones)) != len(moves) or not 2 <= len(stones) < self._game.size**2:
                raise ValueError("give two or more different points, no pass, and leave one empty")
        self._place_handicap(stones)

    def _choose_handicap(self, layout: Callable[[int, int], list[Vertex]], text: str) -> str:
        with refusing("invalid number of stones"):
            stones = layout(self._game.size, whole_number(text))
        self._place_handicap(stones)
        return " ".join(map(format_move, stones))

    def _place_handicap(self, stones: list[Vertex]) -> None:
        try:
            self._game.place_handicap(stones)
        except ValueError as error:
            raise GtpError(error) from None
