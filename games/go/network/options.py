"""A leaf's moves as the search gets them: the likeliest first, each with its prior and key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.games.go.network.leaves import SYMMETRIES, Context, Leaf
from optimistree.games.go.network.position import key_for
from optimistree.games.go.rules.board import (
    BLACK,
    EMPTY,
    PASS,
    Point,
    meets_chain,
    neighbours,
    opponent,
)
from optimistree.games.go.rules.superko import hash_if_played

WIDTH = 64  # the most options below the root
PASS_ODDS = 19  # at most, against all other moves together, so that the search tries those too


@kernel
def key_after(leaf: Leaf, point: Point) -> Any:
    board, enemy = leaf.board, opponent(leaf.board.turn)
    black, white = leaf.captures[0], leaf.captures[1]
    if point == PASS:
        return key_for(board.hash, enemy, PASS, board.passes + 1, black, white)
    others, taken, ko, enclosed = neighbours(board, point), 0, PASS, True
    for i in range(4):
        chain, colour = board.chain[others[i]], board.colour[others[i]]
        enclosed &= (colour != EMPTY) & (colour != board.turn)
        if meets_chain(board, others, i, enemy) and board.liberties[chain] == 1:
            taken, ko = taken + board.stones[chain], others[i]
    black, white = (black + taken, white) if board.turn == BLACK else (black, white + taken)
    ko = ko if enclosed and taken == 1 else PASS
    return key_for(hash_if_played(board, point), enemy, ko, 0, black, white)


@kernel
def image_of(context: Context, point: Point, symmetry: int) -> Point:
    return Point(context.points[context.places[symmetry, point]])


@kernel
def is_symmetric(context: Context, leaf: Leaf, symmetry: int) -> bool:
    for point in context.points:
        if leaf.board.colour[point] != leaf.board.colour[image_of(context, point, symmetry)]:
            return False
    return True


@routine
def merge_symmetric(context: Context, leaf: Leaf, odds: NDArray[np.float32]) -> None:
    """Move the odds of equivalent moves to the one that is farthest right, and then highest."""
    kept, stride = 0, leaf.board.stride
    for symmetry in range(SYMMETRIES):
        kept |= is_symmetric(context, leaf, symmetry) << symmetry
    if not kept & (kept - 1):  # the identity alone
        return
    for point in context.points:
        best = point
        for symmetry in range(SYMMETRIES):
            image = image_of(context, point, symmetry)
            if kept >> symmetry & 1 and (image % stride, image) > (best % stride, best):
                best = image
        moved, odds[point] = odds[point], 0
        odds[best] += moved


@kernel
def insert(options: NDArray[Any], start: int, end: int, point: Point, prior: Any) -> None:
    """Put a move into the sorted options from `start`, which then reach to `end` inclusive."""
    while end > start and options[end - 1].prior < prior:
        options[end].action, options[end].prior = options[end - 1].action, options[end - 1].prior
        end -= 1
    options[end].action, options[end].prior = point, prior


@routine
def list_options(
    context: Context, leaf: Leaf, odds: NDArray[np.float32], options: NDArray[Any], start: int
) -> int:
    """Write the options from `start` on, and return their number."""
    barred, player = context.barred, leaf.board.turn - 1
    if not leaf.captures[0] + leaf.captures[1] and leaf.depth >= context.setup[0].barred_plies:
        merge_symmetric(context, leaf, odds)
    end, full = start, start + (WIDTH - 1 if leaf.depth else len(odds))
    for point in context.points:
        if odds[point] > 0 and leaf.depth >= barred[player, point]:
            insert(options, start, end, point, odds[point])  # if they are full, one falls off
            end = min(end + 1, full)
    total = 0.0
    for i in range(start, end):
        total += options[i].prior
    if end == start or leaf.depth >= barred[player, PASS]:
        passing = np.float32(min(odds[PASS], PASS_ODDS * total) if total else 1)
        insert(options, start, end, PASS, passing)
        end, total = end + 1, total + float(passing)
    for i in range(start, end):
        options[i].prior /= total
        options[i].key = key_after(leaf, Point(options[i].action))
    return as_int(end - start)
