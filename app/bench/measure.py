"""What the suites share."""

from typing import TypeAlias

Row: TypeAlias = dict[str, float]  # one run's figures for one board size

KOMI = 7.5


def fill_in(command: str, size: int, playouts: int) -> str:
    return command.replace("{size}", str(size)).replace("{playouts}", str(playouts))
