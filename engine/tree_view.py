"""`result.tree`: the most visited part of a search's tree, as it was when the search ended."""

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from optimistree.engine.tree_picture import picture


class Rows(NamedTuple):
    """The root is row 0."""

    visits: NDArray[Any]
    value: NDArray[Any]  # NaN if unknown
    prior: NDArray[Any]
    children: NDArray[Any]  # [row, 2] their first row, and the one after their last
    action: Callable[[tuple[int, ...]], Any]  # at the end of these rows


class Node:
    """A position in `result.tree`. In a notebook it shows as a picture."""

    def __init__(self, rows: Rows, path: tuple[int, ...] = ()) -> None:
        self._rows, self._path, self._row = rows, path, path[-1] if path else 0

    @property
    def action(self) -> Any:
        """The action that leads here; None at the root."""
        return self._rows.action(self._path) if self._path else None

    @property
    def visits(self) -> int:
        """The playouts that took that action."""
        return int(self._rows.visits[self._row])

    @property
    def value(self) -> float | None:
        """The payoff for the player who took it; after chance, for player 0."""
        return None if math.isnan(value := float(self._rows.value[self._row])) else value

    @property
    def prior(self) -> float:
        """The action's prior, or its probability."""
        return float(self._rows.prior[self._row])

    @property
    def children(self) -> tuple["Node", ...]:
        """The most visited first. There are none at a position that its own path has repeated."""
        return self._children

    @functools.cached_property
    def _children(self) -> tuple["Node", ...]:
        rows = range(*self._rows.children[self._row])
        if any(row in rows for row in self._path):
            return ()
        below = (Node(self._rows, (*self._path, row)) for row in rows)
        return tuple(sorted(below, key=lambda node: (-node.visits, -node.prior)))

    def svg(self, nodes: int = 40) -> str:
        """A picture of the most visited nodes from here on."""
        return picture(self, nodes)

    def save(self, path: str | os.PathLike[str], nodes: int = 40) -> None:
        """Write that picture to an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(f"the picture is SVG, so its file's name must end in .svg: {path}")
        Path(path).write_text(self.svg(nodes), "utf-8")

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"Node(action={self.action!r}, visits={self.visits}, value={self.value})"
