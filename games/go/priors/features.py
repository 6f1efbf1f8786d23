"""What the model knows about a move: some forty features, each named by a 32-bit key."""

from typing import Any, TypeAlias

import numpy as np
from numpy import uint32

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.games.go.priors import shapes
from optimistree.games.go.priors.influence import INFLUENCE, influence_at, spread_influence
from optimistree.games.go.priors.shapes import coordinates, partial_shape, place_at, round_shape
from optimistree.games.go.rollouts.ladders import is_caught
from optimistree.games.go.rollouts.tactics import liberties_if_played
from optimistree.games.go.rules.board import (
    BOARD,
    MAX_POINTS,
    PASS,
    Board,
    Colour,
    Point,
    meets_chain,
    neighbours,
    opponent,
)

View: TypeAlias = Any  # a record of VIEW

MOST_FEATURES = 48
NEAR = 9  # within this distance of an earlier move, shapes are also seen with that move marked
VIEW = np.dtype(
    [
        ("shapes", shapes.SHAPES),
        ("influence", INFLUENCE),
        ("ladder", BOARD),
        ("fight", np.uint8, MAX_POINTS),  # [chain] 1 for the last move's, 2 beside it, 4 beyond
        ("keys", uint32, MOST_FEATURES),
        ("count", np.int64),
    ],
    align=True,
)


@routine
def look_at(view: View, board: Board) -> None:
    """Work out what all moves of a position share."""
    shapes.hash_shapes(view.shapes, board)
    spread_influence(view.influence, view.shapes.state[shapes.STONES], board)
    view.fight[:] = 0
    view.fight[board.chain[board.last]] = board.last != PASS
    for mark in (1, 2):
        for stone in range(board.points):
            if view.fight[board.chain[stone]] == mark:
                for neighbour in neighbours(board, Point(stone)):
                    chain = board.chain[neighbour]
                    if chain != PASS and not view.fight[chain]:
                        view.fight[chain] = 2 * mark


@kernel
def add(view: View, value: Any) -> None:
    """Features come in a fixed order, which keeps equal values of different ones apart."""
    view.keys[view.count] = uint32(value + (view.count + 1) * 0x9E3779B9)
    view.count += 1


@kernel
def add_small(view: View, values: tuple[int, ...]) -> None:
    """A feature made of several numbers from 0 to 15."""
    packed = 0
    for value in values:
        packed = 16 * packed + value
    add(view, packed)


@kernel
def capped(value: Any, most: int) -> int:
    return min(as_int(value), most)


@kernel
def add_setting(view: View, board: Board, x: int, y: int) -> None:
    """The state of the game, and where on the board the move is."""
    large, stage = as_int(board.size > 11), as_int(8 * board.empties // (board.size * board.size))
    add_small(view, (large, stage))
    theirs = capped(board.liberties[board.chain[board.last]], 5)
    add_small(view, (as_int(board.ko != PASS), capped(board.last_captured, 3), theirs))
    lines = capped(min(x, board.stride - x), 10), capped(min(y, board.stride - y), 10)
    add_small(view, (large, min(lines), max(lines)))
    place = place_at(board, x, y)
    add_small(
        view, (influence_at(view.influence, 0, place), influence_at(view.influence, 1, place))
    )
    for earlier in (board.last, board.second_last, board.third_last):
        its_x, its_y = coordinates(board, earlier)
        gaps = (capped(abs(its_x - x), 9), capped(abs(its_y - y), 9)) if earlier else (15, 15)
        add_small(view, (large, min(gaps), max(gaps)))


@kernel
def size_class(board: Board, chain: Point) -> int:
    """0 for one stone, 1 for two, 2 for up to five, and 3 for more."""
    stones = board.stones[chain]
    return as_int(stones > 1) + as_int(stones > 2) + as_int(stones > 5)


@kernel
def danger(board: Board, chain: Point) -> int:
    """Fewer liberties come first, and then more stones."""
    return as_int(board.stones[chain]) - MAX_POINTS * as_int(board.liberties[chain])


@kernel
def touched(board: Board, point: Point, colour: Colour) -> tuple[Point, int]:
    """The weakest chain of a colour beside a point, or PASS, and how many there are."""
    weakest, count, others = PASS, 0, neighbours(board, point)
    for i in range(4):
        chain, fresh = board.chain[others[i]], meets_chain(board, others, i, colour)
        if fresh and (not count or danger(board, chain) > danger(board, weakest)):
            weakest = chain
        count += fresh
    return weakest, count


@kernel
def add_tactics(view: View, board: Board, point: Point) -> None:
    """Captures, ataris, escapes, ladders, cuts and connections all follow from liberties."""
    mine, joined = touched(board, point, board.turn)
    theirs, parted = touched(board, point, opponent(board.turn))
    own, enemy = capped(board.liberties[mine], 6), capped(board.liberties[theirs], 6)
    after = capped(liberties_if_played(board, point, board.turn), 7)
    denied = capped(liberties_if_played(board, point, opponent(board.turn)), 7)
    doomed = as_int(own == 1 and after == 2 and is_caught(board, view.ladder, point, mine))
    catches = as_int(enemy == 2 and is_caught(board, view.ladder, point, theirs))
    add_small(view, (own, after, size_class(board, mine), joined, doomed, as_int(enemy == 1)))
    add_small(view, (enemy, denied, size_class(board, theirs), parted, catches))
    add_small(view, (as_int(view.fight[mine]), own, as_int(view.fight[theirs]), enemy))


@kernel
def add_shapes(view: View, board: Board, x: int, y: int) -> None:
    place = place_at(board, x, y)
    for shape in range(shapes.FIRST_SIDE):
        add(view, round_shape(view.shapes, shape, place, 0, 0))
    for shape in range(shapes.FIRST_SIDE, shapes.COUNT):
        for quarter in range(4):
            # The four directions must share their keys, so this undoes what `add` does.
            add(view, partial_shape(view.shapes, shape, place, quarter) - quarter * 0x9E3779B9)


@kernel
def add_answers(view: View, board: Board, x: int, y: int) -> None:
    """The shapes around the move with the last move marked, and the other way round."""
    last_x, last_y = coordinates(board, board.last)
    dx, dy = last_x - x, last_y - y
    if board.last != PASS and abs(dx) + abs(dy) + max(abs(dx), abs(dy)) <= NEAR:
        here, there = place_at(board, x, y), place_at(board, last_x, last_y)
        for shape in (shapes.SQUARE, shapes.DIAMOND, shapes.DISC):
            add(view, round_shape(view.shapes, shape, here, dx, dy))
        for shape in (shapes.SQUARE, shapes.DIAMOND_WITH_LIBERTIES, shapes.DISC):
            add(view, round_shape(view.shapes, shape, there, -dx, -dy))


@routine
def list_features(view: View, board: Board, point: Point) -> None:
    """Leave a legal move's keys in `view.keys`. `look_at` must have seen the position."""
    x, y = coordinates(board, point)
    view.count = 0
    add_setting(view, board, x, y)
    add_tactics(view, board, point)
    add_shapes(view, board, x, y)
    add_answers(view, board, x, y)
