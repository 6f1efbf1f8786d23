"""Each side's area, with the stones removed that Benson's algorithm (1976) proves dead.

A region is a connected set of points without a stone of one side. It is vital to a chain of that
side if all its empty points are the chain's liberties. Chains are pass-alive, and cannot be
captured even if their side always passes, if each has two vital regions that only they enclose.
"""

from typing import Any

import numpy as np

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.rules.board import (
    BLACK,
    EDGE,
    EMPTY,
    MAX_POINTS,
    PASS,
    WHITE,
    Board,
    Colour,
    Point,
    meets_chain,
    neighbours,
)

AREAS = np.dtype(
    [
        ("owner", np.uint8, MAX_POINTS),  # the result: a colour for each point
        ("region", np.uint16, MAX_POINTS),  # each point's, numbered from 1, or 0 for none
        ("queue", np.uint16, MAX_POINTS),
        ("eyes", np.uint16, MAX_POINTS),  # for each chain, its vital regions that are safe
        # For each region:
        ("vital", np.uint16, (MAX_POINTS, 4)),  # the chains that it is vital to, or PASS
        ("inner", np.uint16, MAX_POINTS),  # its points that touch none of the side's stones
        ("invaded", np.uint8, MAX_POINTS),  # whether the other side has a stone in it
        ("safe", np.uint8, MAX_POINTS),  # whether all the chains around it may be pass-alive
    ],
    align=True,
)


@kernel
def narrow_vital(areas: Any, board: Board, region: int, point: Point) -> bool:
    """Drop the chains that a point of the region does not touch. Return whether any is left."""
    left = False
    for i in range(4):
        touches = False
        for neighbour in neighbours(board, point):
            touches |= board.chain[neighbour] == areas.vital[region, i]
        areas.vital[region, i] *= touches
        left |= areas.vital[region, i] != PASS
    return left


@kernel
def fill_region(
    areas: Any, board: Board, side: Colour, start: Point, region: int, suicide: bool
) -> None:
    """Where suicide is legal, the other side's stones can vanish, and so count as empty points."""
    others = neighbours(board, start)
    for i in range(4):
        areas.vital[region, i] = board.chain[others[i]] * meets_chain(board, others, i, side)
    areas.queue[0], areas.region[start] = start, region
    waiting, inner, invaded, vital = 1, 0, False, True
    while waiting:
        waiting -= 1
        point, touches = areas.queue[waiting], False
        invaded |= board.colour[point] != EMPTY
        if vital and (suicide or board.colour[point] == EMPTY):
            vital = narrow_vital(areas, board, region, point)
        for neighbour in neighbours(board, point):
            colour = board.colour[neighbour]
            touches |= colour == side
            if (colour != side) & (colour != EDGE) & (areas.region[neighbour] == 0):
                areas.queue[waiting], areas.region[neighbour] = neighbour, region
                waiting += 1
        inner += not touches
    areas.inner[region], areas.invaded[region] = inner, invaded


@kernel
def drop_unsafe(areas: Any, board: Board, side: Colour, regions: int) -> bool:
    """One round of Benson's algorithm. Return whether it changed anything."""
    for point in range(board.points):
        areas.eyes[point] = 0
    for region in range(1, regions + 1):
        for i in range(4):
            areas.eyes[areas.vital[region, i]] += areas.safe[region]
    changed = False
    for point in range(board.points):
        if board.colour[point] == side and areas.eyes[board.chain[point]] < 2:
            for neighbour in neighbours(board, Point(point)):
                changed |= bool(areas.safe[areas.region[neighbour]])
                areas.safe[areas.region[neighbour]] = False
    return changed


@routine
def claim_regions(areas: Any, board: Board, side: Colour, benson: bool, suicide: bool) -> None:
    regions, present = 0, False
    for point in range(board.points):
        areas.region[point] = 0
        present |= board.colour[point] == side
    for i in range(present * board.empties):
        if not areas.region[board.empty[i]]:
            regions += 1
            fill_region(areas, board, side, board.empty[i], regions, suicide)
            areas.safe[regions] = benson
    while drop_unsafe(areas, board, side, regions):
        pass
    for point in range(board.points):
        region = areas.region[point]
        if region:
            clear = not areas.invaded[region]
            settled = areas.safe[region] and (clear or areas.inner[region] <= 1)
            if settled or (clear and areas.owner[point] == EMPTY):
                areas.owner[point] = side


@routine
def find_areas(areas: Any, board: Board, benson: bool, suicide: bool) -> int:
    """Fill `areas.owner`, and return Black's lead. Without `benson`, this is Tromp-Taylor's."""
    for point in range(board.points):
        areas.owner[point] = board.colour[point]
    for side in (BLACK, WHITE):
        claim_regions(areas, board, side, benson, suicide)
    lead = 0
    for point in range(board.points):
        lead += (areas.owner[point] == BLACK) - (areas.owner[point] == WHITE)
    return lead
