"""Confining a search to a region of the board, as for a problem of life and death.

Barring the other points is not enough on an empty board, for they would still decide the game. So
a problem gets a frame: living groups that fill the rest of the board, and a komi under which the
attacker wins by taking the whole region, and the defender by living in it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import scipy  # which loads `ndimage` only when it is used
from numpy.typing import NDArray

from optimistree.games.go.player.position import Restriction
from optimistree.games.go.player.scoring import Mask
from optimistree.games.go.player.search import Root
from optimistree.games.go.rules.game import MAX_MOVES, Game
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, Vertex
from optimistree.games.go.rules.rule_sets import CHINESE

Region = Collection[Vertex]
Signs = NDArray[np.int8]  # [row, column]: 1 for Black, -1 for White

MARGIN = 2  # lines around a problem's stones
NEAR_EDGE = 2  # lines; a region that would leave so few takes them in
LARGEST_SHARE = 0.6  # of the board; a position that needs more is about the whole of it
WALL = 3  # lines of the attacker's around the region, which leave room for its eyes
SPARED = 3.5  # the points of the region that a winning attacker may leave; no group lives on them
AROUND = np.ones((3, 3), np.bool_)


def region_around(game: Game) -> set[Vertex] | None:
    """A rectangle around the stones of a problem. None for a game, or a whole-board problem."""
    stones, last = np.argwhere(game.stones), game.size - 1
    if not _is_set_up(game) or not len(stones):
        return None
    rows, columns = (
        range(low if low > NEAR_EDGE else 0, (high if high < last - NEAR_EDGE else last) + 1)
        for low, high in zip(stones.min(0) - MARGIN, stones.max(0) + MARGIN, strict=True)
    )
    region = {(row, column) for row in rows for column in columns}
    return region if len(region) <= LARGEST_SHARE * game.size**2 else None


def root_in(
    region: Region | None, game: Game, side: Side, restrictions: Sequence[Restriction] = ()
) -> Root:
    """Where to search from, if both sides may play only in the region, or pass."""
    if region is None:
        return Root(game.copy(), side, restrictions)
    inside = np.isin(game.points, [game.point_of(vertex) for vertex in region])
    only = [Restriction(each, [*region, None], MAX_MOVES, only=True) for each in SIDE_NAMES]
    framed = _framed(game, inside)
    return Root(framed or game.copy(), side, [*restrictions, *only], region=inside)


def _is_set_up(game: Game) -> bool:
    """Stones of both colours were put down, and so no mere handicap."""
    return {1, -1} <= {sign for edit in game.edits.values() for sign in edit.stones.values()}


def _framed(game: Game, inside: Mask) -> Game | None:
    """None if the region is part of a larger position, or if the board has no room for a frame."""
    if not _is_set_up(game):
        return None
    start, border = (
        game.at(max(game.edits)),
        scipy.ndimage.binary_dilation(inside, AROUND) & ~inside,
    )
    stones = start.stones * inside
    if not border.any() or not stones.any() or (start.stones | game.stones)[border].any():
        return None
    nearest = scipy.ndimage.distance_transform_edt(
        stones == 0, return_distances=False, return_indices=True
    )
    attacker = 1 if stones[tuple(nearest)][border].sum() >= 0 else -1
    owners = _divide(inside) * attacker
    if _lifeless(owners).any():
        return None
    komi = float(owners.sum() + attacker * (inside.sum() - 2 * SPARED - 0.5))
    framed = Game(game.size, komi, replace(CHINESE, ko=game.rules.ko, suicide=game.rules.suicide))
    stones = stones + owners * ~_eyes(owners)
    try:
        framed.edit({(r, c): int(stones[r, c]) for r, c in np.argwhere(stones)}, start.to_move)
        for side, move in game.moves[len(start.moves) :]:
            framed.play(side, move if move and inside[move] else None, recorded=True)
    except ValueError:  # the frame took the last liberty of some stones
        return None
    return framed


def _divide(inside: Mask) -> Signs:
    """The outside, as 1 for the attacker, and -1 for the defender's far half of the board."""
    distance = scipy.ndimage.distance_transform_cdt(~inside, "chessboard")
    rank = distance.argsort(None, "stable").argsort().reshape(inside.shape)
    owners = np.where((distance <= WALL) | (rank < inside.size / 2 + SPARED), 1, -1) * ~inside
    return np.where(_lifeless(owners), 1, owners).astype(np.int8)


def _eyes(owners: Signs) -> Mask:
    """Every second point of every second line, where all around it has one owner."""
    eyes = np.zeros(owners.shape, np.bool_)
    eyes[::2, ::2] = True
    alike = scipy.ndimage.minimum_filter(owners, 3) == scipy.ndimage.maximum_filter(owners, 3)
    return np.asarray(eyes & alike & (owners != 0))


def _lifeless(owners: Signs) -> Mask:
    """The parts of a frame that have fewer than two eyes."""
    found, eyes = np.zeros(owners.shape, np.bool_), _eyes(owners)
    for sign in (1, -1):
        parts, count = scipy.ndimage.label(owners == sign)
        found |= (parts > 0) & (np.bincount(parts[eyes], minlength=count + 1)[parts] < 2)
    return found
