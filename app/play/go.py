"""A game of Go with a person in the terminal."""

import re
from concurrent import futures
from pathlib import Path

from rich.text import Text

from optimistree.app.common.files import write_own
from optimistree.app.common.go_startup import COMPILING, Startup
from optimistree.app.common.saves import SavedGame
from optimistree.app.play.dialogue import Dialogue
from optimistree.app.play.view import board_with_panel, has_colour, win_rate_bar
from optimistree.games.go import Verdict, format_move, parse_move
from optimistree.games.go.rules.notation import SIDE_NAMES, Move, Vertex, format_score, other


class GoDialogue(Dialogue):
    def __init__(self, saved: SavedGame, startup: Startup) -> None:
        example = format_move((saved.record.game.size // 2, saved.record.game.size // 2))
        super().__init__(SIDE_NAMES[saved.human], example)
        self._commands |= {
            "pass": (lambda: self._play(None), "make no move; two passes end the game"),
            "save": (self._save, "say where the game is kept; `save FILE` writes a copy"),
        }
        self._saved, self._startup, self._player = saved, startup, startup.player
        self._record, self._game = saved.record, saved.record.game
        self._human, self._engine = saved.human, other(saved.human)
        self._win_rates: dict[int, float | None] = {}  # the engine's, by the number of moves
        self._copies: dict[Path, bytes] = {}
        self._notice = saved.record.notice  # to be said under the next board

    def run(self) -> None:
        try:
            super().run()
        finally:
            self._say_notice()
            if self._saved.path.exists():
                self._say(f"The game is saved in {self._saved.path}")
                if not self._record.result:
                    self._saved.path.touch()  # --resume takes the latest
                    self._say("To go on with it: optimistree play --resume")

    def _over(self) -> bool:
        return bool(self._record.result)

    def _move(self, text: str) -> bool:
        if is_point := bool(re.fullmatch(r"[A-Za-z][0-9]{1,3}", text)):
            self._play(parse_move(text, self._game.size))
        return is_point

    def _play(self, move: Move) -> None:
        self._game.play(self._human, move)
        self._record.result = ""
        self._keep()
        self._reply()

    def _reply(self) -> None:
        """Let the engine move if it is its turn, and show where that leaves the game."""
        game, news, verdict = self._game, "", None
        if game.to_move == self._engine and not game.over:
            if self._console.is_terminal or not self._startup.wait_briefly():
                self._show()
            self._wait_for_engine()
            with self._console.status("Thinking"):
                decision = self._player.move(self._engine)
            if not decision.resigns:
                self._player.ponder()
            self._win_rates[len(game.moves)] = decision.win_rate
            name = SIDE_NAMES[self._engine]
            if decision.resigns:
                self._record.result, news = f"{self._human.upper()}+R", f"{name} resigns. You win!"
            elif decision.move is None:
                news = f"{name} passes." + ("" if game.over else " Pass too, to end the game.")
            else:
                news = f"{name} plays {format_move(decision.move)}."
        if game.over:
            self._wait_for_engine()
            verdict = self._player.count()
            self._record.result = format_score(verdict.lead)
            news = f"{news} {self._announce(verdict.lead)}".strip()
        if game.moves:
            self._keep()
        self._show(verdict)
        self._say_notice()
        if news:
            self._say(news, "bold")
        if self._record.result:
            self._say("Press Enter to leave. To go on instead, undo or play a move.")
        elif not self._startup.wait_briefly():
            self._say(COMPILING, "yellow")

    def _wait_for_engine(self) -> None:
        if not self._startup.wait_briefly():
            with self._console.status("Compiling the engine, this once"):
                futures.wait([self._startup.ready])
        self._startup.ready.result()

    def _announce(self, lead: float) -> str:
        if not lead:
            return "The game is a draw."
        winner = "You win" if (lead > 0) == (self._human == "b") else "The engine wins"
        return f"{winner} by {abs(lead):g} ({format_score(lead)})."

    def _undo(self) -> None:
        sides = [side for side, _ in self._game.moves]
        if self._human not in sides:
            raise ValueError("You have no move to undo")
        for _ in range(sides[::-1].index(self._human) + 1):
            self._win_rates.pop(len(self._game.moves), None)
            self._game.undo()
        self._record.result = ""
        self._keep()
        self._show()
        self._say_notice()

    def _hint(self) -> None:
        self._wait_for_engine()
        with self._console.status("Thinking"):
            decision = self._player.think(self._human)
        if decision.move is not None and self._console.is_terminal:
            self._show(hint=decision.move)
        chance = "" if decision.win_rate is None else f" (your win rate: {decision.win_rate:.0%})"
        self._say(f"Hint: {format_move(decision.move)}{chance}.", "bold")

    def _resign(self) -> None:
        if not self._record.result:
            self._record.result = f"{self._engine.upper()}+R"
            self._keep()
            self._say("You resign. The engine wins.", "bold")
        self._quit()

    def _save(self, name: str = "") -> None:
        if not name:
            self._keep()
            self._say(f"Saved in {self._saved.path}, as it is after every move.")
            return
        path, content = Path(name.strip("\"'")).expanduser(), self._record.to_sgf()
        try:
            write_own(path, content, self._copies.get(path))
        except FileExistsError:
            raise ValueError(f"{path} exists already; choose another name") from None
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}") from None
        self._copies[path] = content
        self._say(f"Saved a copy as {path}")

    def _keep(self) -> None:
        self._notice = self._saved.save() or self._notice

    def _say_notice(self) -> None:
        if self._notice:
            self._say(self._notice, "yellow")
        self._notice = ""

    def _show(self, verdict: Verdict | None = None, hint: Vertex | None = None) -> None:
        self._draw(board_with_panel(self._console, self._game, self._panel(), verdict, hint))

    def _panel(self) -> Text:
        game, panel = self._game, Text("\n")
        for side, name in SIDE_NAMES.items():
            who = "you" if side == self._human else f"engine, level {self._saved.level}"
            rank = "" if side == self._human else f"; {self._player.options.strength.rank}"
            letter = "" if has_colour(self._console) else " (X)" if side == "b" else " (O)"
            panel.append(f"{name}{letter}", "bold").append(f": {who}\n")
            panel.append(f"  captures {game.captures[side]}{rank}\n")
        handicap = f", handicap {game.handicap}" if game.handicap else ""
        panel.append(f"Komi {game.komi:g}{handicap}, {game.rules.name} rules\n")
        if game.moves:
            side, move = game.moves[-1]
            panel.append(f"Move {len(game.moves)}: {SIDE_NAMES[side]} {format_move(move)}\n")
        if self._win_rates and (rate := self._win_rates[max(self._win_rates)]) is not None:
            panel.append(f"Engine's win rate: {rate:.0%}\n")
            if has_colour(self._console):
                panel.append(win_rate_bar(rate))
        return panel
