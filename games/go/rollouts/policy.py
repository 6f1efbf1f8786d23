"""The two rollout policies. Each returns a legal move, or PASS when it sees none worth making."""

import numpy as np

from optimistree.engine.dice import Dice, roll
from optimistree.engine.kernels.intrinsics import count_bits, lowest_bit
from optimistree.engine.kernels.jit import generic, kernel, routine
from optimistree.games.go.rollouts.shapes import is_good_shape
from optimistree.games.go.rollouts.tactics import (
    counter_capture,
    is_own_eye,
    is_pointless_sacrifice,
    is_sound,
    last_liberty,
    liberties_if_played,
    vital_point,
)
from optimistree.games.go.rules.board import (
    EMPTY,
    PASS,
    Board,
    Point,
    around,
    empty_neighbours,
    is_legal,
    liberty_after,
    neighbours,
    opponent,
    swap_empties,
)

# The tactical rules are skipped now and then, so that none of their errors is certain.
CAPTURE_PERCENT, RESCUE_PERCENT, CHASE_PERCENT = 85, 90, 90


@kernel
def chance(dice: Dice, percent: int) -> bool:
    return bool(roll(dice, 100) < percent)


@kernel
def random_move(board: Board, dice: Dice, careful: bool) -> Point:
    """Uniform over the legal moves that fill no own eye and, if `careful`, waste no chain."""
    for left in range(board.empties, 0, -1):
        drawn = roll(dice, left)
        point = board.empty[drawn]
        if (
            not is_own_eye(board, point)
            and is_legal(board, point)
            and not (careful and is_pointless_sacrifice(board, point))
        ):
            return Point(point)
        swap_empties(board, drawn, np.uint32(left - 1))
    return PASS


@kernel
def rescue(board: Board, chain: Point) -> Point:
    """A move that gets an own chain out of atari, or PASS."""
    point = counter_capture(board, chain)
    if point != PASS:
        return point
    point = last_liberty(board, chain)
    return point if liberties_if_played(board, point, board.turn) >= 2 else PASS


@kernel
def answer_atari(board: Board, dice: Dice) -> Point:
    """Save the largest chain that the last move put in atari, or capture the last move."""
    largest, stones = PASS, 0
    for neighbour in neighbours(board, board.last):
        chain = board.chain[neighbour]
        in_atari = (board.colour[neighbour] == board.turn) & (board.liberties[chain] == 1)
        if in_atari & (board.stones[chain] > stones):
            largest, stones = chain, board.stones[chain]
    point = rescue(board, largest) if largest != PASS and chance(dice, RESCUE_PERCENT) else PASS
    theirs = board.chain[board.last]
    if point == PASS and board.liberties[theirs] == 1 and chance(dice, CAPTURE_PERCENT):
        point = last_liberty(board, theirs)
    return PASS if point == board.ko else point


@routine
def chase(board: Board, chain: Point) -> Point:
    """An atari on an enemy chain with two liberties that leaves it no room to run, or PASS."""
    first = liberty_after(board, chain, PASS)
    second = liberty_after(board, chain, first)
    room_at_first = liberties_if_played(board, first, opponent(board.turn))
    room_at_second = liberties_if_played(board, second, opponent(board.turn))
    # Block the roomier side. The block also costs the chain one liberty on the other.
    if room_at_first < room_at_second:
        first, room_at_second = second, room_at_first
    return first if room_at_second <= 2 and is_sound(board, first) else PASS


@kernel
def kill_eye_space(board: Board) -> Point:
    """The vital point of a small eye space that the last move closed, or PASS."""
    if empty_neighbours(board, board.last) == 4:
        return PASS
    for neighbour in neighbours(board, board.last):
        shape = (
            board.shape[neighbour] >> (board.turn - 1),
            board.shape[neighbour] >> (2 - board.turn),
        )
        touches_mine = shape[0] & ~shape[1] & 0x55 != 0
        arms = empty_neighbours(board, neighbour)
        if (board.colour[neighbour] == EMPTY) & (not touches_mine) & (arms > 0):
            point = vital_point(board, neighbour)
            if point != PASS:
                return point
    return PASS


@kernel
def answer_with_shape(board: Board, dice: Dice) -> Point:
    """One of the good shapes next to the last move, or PASS."""
    points, found = around(board, board.last), 0
    for i in range(8):
        found |= ((board.colour[points[i]] == EMPTY) & is_good_shape(board, points[i])) << i
    while found:
        rest = found
        for _ in range(roll(dice, count_bits(found))):
            rest &= rest - 1
        point = points[lowest_bit(rest)]
        if is_sound(board, point):
            return Point(point)
        found ^= rest & -rest
    return PASS


@generic
def local_answer(board: Board, dice: Dice) -> Point:
    """The first of the heavy policy's rules that has an answer to the last move, or PASS."""
    point, theirs = answer_atari(board, dice), board.chain[board.last]
    if point == PASS and board.liberties[theirs] == 2 and chance(dice, CHASE_PERCENT):
        point = chase(board, theirs)
    if point == PASS:
        point = kill_eye_space(board)
    if point == PASS:
        point = answer_with_shape(board, dice)
    return point


@generic
def choose_move(board: Board, dice: Dice, heavy: bool) -> Point:
    point = local_answer(board, dice) if heavy and board.last != PASS else PASS
    return random_move(board, dice, heavy) if point == PASS else point
