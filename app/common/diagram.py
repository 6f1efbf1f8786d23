"""The board as plain text."""

import numpy as np

from optimistree.games.go.player.scoring import Mask
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import COLUMNS, Vertex


def last_stone(game: Game) -> Vertex | None:
    return game.moves[-1][1] if game.moves else None


def diagram(game: Game, dead: Mask | None = None) -> str:
    """X is Black and O is White, in lower case if dead. The last move is in brackets."""
    symbols = np.array(list(".XO"))[game.stones]
    if dead is not None:
        symbols[dead] = np.char.lower(symbols[dead])
    letters = "   " + " ".join(COLUMNS[: game.size])
    lines, last = [], last_stone(game)
    for row in reversed(range(game.size)):
        cells = list(f" {' '.join(symbols[row])} ")
        if last is not None and last[0] == row:
            cells[2 * last[1]], cells[2 * last[1] + 2] = "(", ")"
        lines.append(f"{row + 1:2}{''.join(cells)}{row + 1}")
    return "\n".join([letters, *lines, letters])
