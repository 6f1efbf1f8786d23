"""How the player is made weaker. It always chooses among natural moves."""

from typing import NamedTuple


class Level(NamedTuple):
    playouts: int | None  # the most for a move
    temperature: float  # above 0, it draws a move by its prior to the power 1 / temperature
    rank: str  # roughly, from the 9x9 ladder in docs/benchmarks.md
    network: bool = False


LEVELS = (
    Level(4, 1.6, "about 20 kyu"),
    Level(4, 1.2, "about 19 kyu"),
    Level(4, 0.8, "about 16 kyu"),
    Level(4, 0, "about 14 kyu"),
    Level(30, 0, "about 11 kyu"),
    Level(100, 0, "about 9 kyu"),
    Level(400, 0, "about 6 kyu"),
    Level(1500, 0, "about 3 kyu"),
    Level(8000, 0, "about 1 kyu"),
    Level(None, 0, "the full strength of rollouts"),
    Level(None, 0, "the network's full strength", network=True),
)
NETWORK_LEVEL = len(LEVELS)


def top_level(network: object) -> int:
    return NETWORK_LEVEL if network else NETWORK_LEVEL - 1
