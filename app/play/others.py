"""Connect Four and Hex with a person in the terminal."""

import re
import string
from typing import TypeAlias

from rich.text import Text

from optimistree.app.common.compiling import compile_progress
from optimistree.app.common.options import GoOptions
from optimistree.app.play.dialogue import Dialogue
from optimistree.app.play.view import LAST_MOVE, LINES, STONES, WOOD, bracket, has_colour
from optimistree.engine import Candidate, GameSearch
from optimistree.engine.loop.protocol import Pool
from optimistree.games import ConnectFour, Hex

NAMES = ("Black", "White")


class ConnectFourLayout:
    example, pattern = "4", r"[0-9]{1,3}"
    goals = ("make four in a line",) * 2
    labels, slant = "1234567", 0

    def game(self, moves: list[int]) -> ConnectFour:
        return ConnectFour(moves)

    def name(self, action: int) -> str:
        return str(action + 1)

    def cell(self, game: ConnectFour | Hex, action: int) -> tuple[int, int]:
        return int(game.grid()[:, action].nonzero()[0][0]), action


class HexLayout:
    pattern = r"[A-Za-z][0-9]{1,3}"
    goals = ("join the top and the bottom", "join the left and the right")
    slant = 1

    def __init__(self, size: int) -> None:
        self._size, self.labels = size, string.ascii_uppercase[:size]
        self.example = self.name(size // 2 * (size + 1))

    def game(self, moves: list[int]) -> Hex:
        return Hex(self._size, moves)

    def name(self, action: int) -> str:
        row, column = divmod(action, self._size)
        return f"{self.labels[column]}{row + 1}"

    def cell(self, game: ConnectFour | Hex, action: int) -> tuple[int, int]:
        return divmod(action, self._size)


Layout: TypeAlias = ConnectFourLayout | HexLayout


class OtherDialogue(Dialogue):
    def __init__(self, layout: Layout, human: int, options: GoOptions, pool: Pool) -> None:
        super().__init__(NAMES[human], layout.example)
        self._layout, self._human, self._options, self._pool = layout, human, options, pool
        with compile_progress():
            self._set_up([])
            GameSearch(self._game, pool=pool, memory=options.memory).run(playouts=2)

    def _set_up(self, moves: list[int]) -> None:
        self._moves, self._game, options = moves, self._layout.game(moves), self._options
        self._search = GameSearch(
            self._game, pool=self._pool, seed=options.seed, memory=options.memory
        )

    def _over(self) -> bool:
        return self._game.outcome() is not None

    def _move(self, text: str) -> bool:
        if not re.fullmatch(self._layout.pattern, text):
            return False
        legal = {self._layout.name(action): action for action in self._game.actions()}
        if text.upper() not in legal:
            raise ValueError("The game is over" if self._over() else f"{text} is not free to play")
        self._play(legal[text.upper()])
        self._reply()
        return True

    def _play(self, action: int) -> None:
        self._game.play(action)
        self._search.advance(action)
        self._moves.append(action)

    def _think(self) -> Candidate:
        playouts, seconds = self._options.for_player().limits()
        with self._console.status("Thinking"):
            return self._search.run(playouts=playouts, seconds=seconds).candidates[0]

    def _reply(self) -> None:
        news = f"You are {NAMES[self._human]}: {self._layout.goals[self._human]}."
        if self._game.player() != self._human and not self._over():
            if self._console.is_terminal:
                self._show()
            self._play((best := self._think()).action)
            news = f"{NAMES[1 - self._human]} plays {self._describe(best, 'its')}."
        self._show()
        self._say(news, "bold")
        if (outcome := self._game.outcome()) is not None:
            winner = "You win!" if (outcome < 0) == self._human else "The engine wins."
            self._say(f"{winner if outcome else 'A draw.'} Press Enter to leave, or undo.", "bold")

    def _describe(self, best: Candidate, whose: str) -> str:
        name = self._layout.name(best.action)
        if best.value is None:
            return name
        if best.proven:
            return f"{name} (a proven {('loss', 'draw', 'win')[round(best.value) + 1]})"
        return f"{name} ({whose} win rate: {(best.value + 1) / 2:.0%})"

    def _undo(self) -> None:
        if len(self._moves) <= self._human:
            raise ValueError("You have no move to undo")
        self._set_up(self._moves[: -2 if self._game.player() == self._human else -1])
        self._show()

    def _hint(self) -> None:
        self._say(f"Hint: {self._describe(self._think(), 'your')}.", "bold")

    def _resign(self) -> None:
        self._say("You resign. The engine wins.", "bold")
        self._quit()

    def _show(self) -> None:
        layout, grid, coloured = self._layout, self._game.grid(), has_colour(self._console)
        last = layout.cell(self._game, self._moves[-1]) if self._moves else None
        lines = [Text("   " + " ".join(layout.labels))]
        for row, stones in enumerate(grid.tolist()):
            cells = [Text(" ")]
            for stone in stones:
                symbol = "·●●"[stone] if coloured else ".XO"[stone]
                cells += [Text(symbol, STONES.get(stone, "")), Text(" ")]
            bracket(cells, row, last, LAST_MOVE)
            label = f"{' ' * row}{row + 1:2}" if layout.slant else "  "
            lines.append(Text.assemble(label, *cells))
        width = max(map(len, lines)) + 2
        for line in lines:
            line.pad_right(width - len(line))
            line.stylize_before(f"{LINES} {WOOD}")
        self._draw(Text("\n").join(lines))
