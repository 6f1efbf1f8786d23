"""What a node draws on the board. A mark that cannot be read is left out, and stays in the file."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.games.go.records.sgf_files import Node

SHAPES = {"TR": "triangle", "SQ": "square", "CR": "circle", "MA": "cross", "SL": "selected"}
STROKES = {"AR": "arrow", "LN": "line"}
TERRITORY = {"TB": 1, "TW": -1}


def marks_of(node: Node) -> list[dict[str, Any]]:
    """Each has a `kind`, and is `at` a point. A label has a `text`; a stroke goes `to` another."""
    return [
        *({"kind": kind, "at": at} for name, kind in SHAPES.items() for at in _read(node, name)),
        *({"kind": "label", "at": at, "text": text} for at, text in _read(node, "LB")),
        *(
            {"kind": kind, "at": at, "to": to}
            for name, kind in STROKES.items()
            for at, to in _read(node, name)
        ),
    ]


def territory_of(node: Node) -> NDArray[np.int8]:
    """[row, column]: 1 where it is marked as Black's, and -1 as White's."""
    owners = np.zeros((node.get_size(), node.get_size()), np.int8)
    for name, sign in TERRITORY.items():
        for at in _read(node, name):
            owners[at] = sign
    return owners


def mark_territory(node: Node, owners: NDArray[np.int8]) -> None:
    for name, sign in TERRITORY.items():
        node.set(name, {(row, column) for row, column in np.argwhere(owners == sign).tolist()})


def _read(node: Node, name: str) -> Iterator[Any]:
    for raw in node.get_raw_list(name) if node.has_property(name) else ():
        with contextlib.suppress(ValueError, TypeError):
            yield from node.get_presenter().interpret(name, [raw])
