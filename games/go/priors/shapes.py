"""A hash of the stones around every point, for shapes of several sizes, in all eight orientations.

A shape's hash is the sum over its cells of the cell's state times a random number. So a larger
shape only adds to a smaller one, and a whole board's hashes are a few vectorised loops.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy import uint32, uint64

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.games.go.rules.board import EDGE, EMPTY, MAX_SIZE, Board, Point

Shapes: TypeAlias = Any  # a record of SHAPES
Cells = list[tuple[int, int]]

REACH = 5  # of the largest shape, and so the width of the margin around the board
OWN, ENEMY = 1, 2
STONES, LIBERTIES = 0, 1  # what a shape sees: colours alone, or also 1, 2 or more liberties


def _ring(inner: int, outer: int) -> Cells:
    """By the distance dx + dy + max(dx, dy), whose balls are nearly round (Stern et al. 2006)."""
    square = [(x, y) for x in range(-REACH, REACH + 1) for y in range(-REACH, REACH + 1)]
    return [(x, y) for x, y in square if inner < abs(x) + abs(y) + max(abs(x), abs(y)) <= outer]


def _drawn(picture: str, mark: str) -> Cells:
    symbols = np.array([line.split() for line in picture.strip().splitlines()])[::-1]
    cells = np.argwhere(symbols == mark) - np.argwhere(symbols == "*")
    return [(x, y) for y, x in cells.tolist()]


# Parts of the surroundings of the move at `*`, which are known more often than the whole is.
# The small one has the cells marked 1, and the large one all.
_SIDE = """
    2 2 . . .
    1 1 1 2 .
    * 1 1 2 2
    1 1 1 2 .
    2 2 . . .
"""
_CORNER = """
    . 2 2 . .
    . 1 1 1 .
    2 1 1 1 2
    2 * 1 1 2
    . 2 2 . .
"""
# Each shape's layer, whether it extends the one before, and its new cells, in fours.
_DEFINED = [
    (STONES, False, _ring(0, 3)),
    *((STONES, True, _ring(*radii)) for radii in ((3, 4), (4, 5), (5, 6), (6, 7), (7, 9), (9, 11))),
    (LIBERTIES, False, _ring(0, 3)),
    (LIBERTIES, True, _ring(3, 4)),
    *((STONES, mark == "2", _drawn(part, mark)) for part in (_SIDE, _CORNER) for mark in "12"),
]
SQUARE, DIAMOND, DISC, DIAMOND_WITH_LIBERTIES = 0, 1, 3, 8
FIRST_SIDE, FIRST_CORNER, COUNT = 9, 11, len(_DEFINED)

_LAYER, _EXTENDS = (np.array([shape[i] for shape in _DEFINED], np.int64) for i in (0, 1))
_FIRST_CELL = np.cumsum([0, *(len(shape[2]) for shape in _DEFINED)])
# Four quarter turns, each without and with a flip of y before it.
_TURNS = np.array(
    [np.linalg.matrix_power([[0, -1], [1, 0]], i // 2) * [1, (-1) ** i] for i in range(8)]
)
_CELLS = np.einsum("tij,cj->tci", _TURNS, [cell for shape in _DEFINED for cell in shape[2]]).copy()
# The legacy generator's stream is frozen, which stored weights rely on.
_RANDOM = np.random.RandomState(0).randint(2**32, size=_FIRST_CELL[-1] + 2, dtype=uint32) | 1

PLACES = (MAX_SIZE + REACH) * (MAX_SIZE + 2 * REACH + 2)
SHAPES = np.dtype(
    [("state", uint32, (2, PLACES)), ("hash", uint32, (COUNT, 8, PLACES))], align=True
)


@kernel
def coordinates(board: Board, point: Point) -> tuple[int, int]:
    """x and y, from 1."""
    y = as_int(uint32(point) // uint32(board.stride))
    return as_int(point) - y * as_int(board.stride), y


@kernel
def row_width(board: Board) -> int:
    return as_int(board.size) + REACH


@kernel
def place_at(board: Board, x: int, y: int) -> uint64:
    """An index into the board with its margin. Rows share the margin between them."""
    return uint64((y + REACH) * row_width(board) + x)


@kernel
def _fill_states(shapes: Shapes, board: Board) -> None:
    shapes.state[:] = EDGE
    for y in range(1, board.size + 1):
        for x in range(1, board.size + 1):
            point, place = Point(y * board.stride + x), place_at(board, x, y)
            colour, liberties = board.colour[point], board.liberties[board.chain[point]]
            state = (colour != EMPTY) * (OWN if colour == board.turn else ENEMY)
            shapes.state[STONES, place] = state
            shapes.state[LIBERTIES, place] = state + 4 * min(liberties, 3) * (colour != EMPTY)


@kernel
def _add_four_cells(shapes: Shapes, board: Board, shape: int, turn: int, cell: int) -> None:
    states, hashes = shapes.state[_LAYER[shape]], shapes.hash[shape, turn]
    first, cells = place_at(board, 1, 1), _CELLS[turn]
    a = place_at(board, 1 + cells[cell, 0], 1 + cells[cell, 1])
    b = place_at(board, 1 + cells[cell + 1, 0], 1 + cells[cell + 1, 1])
    c = place_at(board, 1 + cells[cell + 2, 0], 1 + cells[cell + 2, 1])
    d = place_at(board, 1 + cells[cell + 3, 0], 1 + cells[cell + 3, 1])
    ra, rb, rc, rd = _RANDOM[cell], _RANDOM[cell + 1], _RANDOM[cell + 2], _RANDOM[cell + 3]
    for i in range(_span(board)):
        hashes[first + i] += (
            ra * states[a + i] + rb * states[b + i] + rc * states[c + i] + rd * states[d + i]
        )


@kernel
def _span(board: Board) -> uint64:
    """The places from the first point to the last, rounded up to whole vectors."""
    return uint64((board.size * row_width(board) - REACH + 31) & ~31)


@routine
def hash_shapes(shapes: Shapes, board: Board) -> None:
    """As the player to move sees them."""
    _fill_states(shapes, board)
    first = place_at(board, 1, 1)
    for shape in range(COUNT):
        base, keep = shape - _EXTENDS[shape], uint32(-_EXTENDS[shape])
        for turn in range(8):
            hashes, smaller = shapes.hash[shape, turn], shapes.hash[base, turn]
            for i in range(_span(board)):
                hashes[first + i] = smaller[first + i] & keep
            for cell in range(_FIRST_CELL[shape], _FIRST_CELL[shape + 1], 4):
                _add_four_cells(shapes, board, shape, turn, cell)


@kernel
def round_shape(shapes: Shapes, shape: int, place: uint64, dx: int, dy: int) -> uint32:
    """One number for all orientations of a shape, together with a point at (dx, dy) from it."""
    least = uint32(2**32 - 1)
    for turn in range(8):
        x = _TURNS[turn, 0, 0] * dx + _TURNS[turn, 1, 0] * dy
        y = _TURNS[turn, 0, 1] * dx + _TURNS[turn, 1, 1] * dy
        least = min(
            least, uint32(shapes.hash[shape, turn, place] + x * _RANDOM[-1] + y * _RANDOM[-2])
        )
    return least


@kernel
def partial_shape(shapes: Shapes, shape: int, place: uint64, quarter: int) -> uint32:
    """One number for a side or a corner and its mirror image, in one of four directions."""
    mirrored = (2 * (quarter + (shape >= FIRST_CORNER)) + 1) & 7
    return uint32(min(shapes.hash[shape, 2 * quarter, place], shapes.hash[shape, mirrored, place]))
