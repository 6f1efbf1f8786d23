"""How the player is made weaker. It always chooses among natural moves."""

from typing import NamedTuple


class Level(NamedTuple):
    playouts: int | None  # the most for a move
    whim: float  # above 0, it draws a move by its prior to the power 1 / whim


LEVELS = (
    Level(4, 1.6),
    Level(4, 1.2),
    Level(4, 0.8),
    Level(4, 0),
    Level(30, 0),
    Level(100, 0),
    Level(300, 0),
    Level(1500, 0),
    Level(8000, 0),
    Level(None, 0),
)
TOP_LEVEL = len(LEVELS)
