"""Bent four in the corner, which territory rules call dead and rollouts leave as a seki.

O O X X      Black can add a fourth stone whenever it likes. White must capture, and then
. O O X      needs a ko to live. Once the game is over there are no ko threats, so Black wins
X O O O      that ko.
X X . O
"""

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.games.go.rules.board import (
    EDGE,
    EMPTY,
    PASS,
    Board,
    Point,
    has_liberty,
    liberty_after,
    neighbours,
    opponent,
    toggle_stone,
)


@routine
def award_bent_fours(board: Board) -> None:
    """Give each such group's points to its attacker. The board is then fit only to be counted."""
    size, stride = as_int(board.size), as_int(board.stride)
    for row, up in ((1, stride), (size, -stride)):
        for column, along in ((1, 1), (size, -1)):
            corner = row * stride + column
            chain = board.chain[corner]
            if chain == PASS or board.stones[chain] != 3 or board.liberties[chain] != 2:
                continue
            bends = _can_bend(board, corner, along, up) or _can_bend(board, corner, up, along)
            if bends and _fills_the_only_eye(board, chain):
                _take_neighbours(board, chain)


@kernel
def _can_bend(board: Board, corner: int, long_side: int, short_side: int) -> bool:
    """Whether one more stone would make the corner's three a bent four."""
    stones = empties = 0
    for point in (corner + short_side, corner, corner + long_side, corner + 2 * long_side):
        stones += board.chain[point] == board.chain[corner]
        empties += board.colour[point] == EMPTY
    return stones == 3 and empties == 1


@routine
def _fills_the_only_eye(board: Board, chain: Point) -> bool:
    """Whether all around a chain and its two liberties are enemies with just those liberties."""
    first = liberty_after(board, chain, PASS)
    second, middle = liberty_after(board, chain, first), board.next[chain]
    for point in (first, second, chain, middle, board.next[middle]):
        for neighbour in neighbours(board, point):
            other, colour = board.chain[neighbour], board.colour[neighbour]
            if other == chain or colour == EDGE or neighbour in (first, second):
                continue
            shares = has_liberty(board, other, first) and has_liberty(board, other, second)
            if not (shares and board.liberties[other] == 2 and colour != board.colour[chain]):
                return False
    return True


@routine
def _take_neighbours(board: Board, chain: Point) -> None:
    """Change the colour of the enemy chains at a chain's first liberty."""
    attacker = board.colour[chain]
    for stone in neighbours(board, liberty_after(board, chain, PASS)):
        while board.colour[stone] == opponent(attacker):
            toggle_stone(board, stone, opponent(attacker))
            toggle_stone(board, stone, attacker)
            stone = board.next[stone]
