"""Which chains a ladder captures, as KataGo's networks were taught to expect.

The attacker keeps the chain in atari. The defender extends, or captures a neighbour, and escapes
with three liberties or with a ko. The search plays on in place, and copies a board only where it
leaves another move to try.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.intrinsics import count_bits
from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.rules.board import (
    BOARD,
    EDGE,
    EMPTY,
    MAX_POINTS,
    PASS,
    Board,
    Point,
    copy_board,
    count_words,
    empty_neighbours,
    is_legal,
    liberty_after,
    neighbours,
    opponent,
    play,
    stone_hash,
    word_of,
)

# A point's marks are bits. BLACK or WHITE means that this side starts a ladder by playing there.
LADDERED = 4
MARKS = np.dtype([("key", np.uint64), ("marks", np.uint8, MAX_POINTS)], align=True)
BRANCH = np.dtype(
    [
        ("board", BOARD),
        ("depth", np.int64),
        ("untried", np.int64),
        ("moves", np.uint16, MAX_POINTS),  # tried from the last to the first
    ],
    align=True,
)
CACHED = 4096  # boards; a leaf needs the ladders of its parent and its grandparent too
MAX_MOVES = 25_000  # in one search, after which the chain counts as safe


class Ladders(NamedTuple):
    branches: NDArray[Any]  # a stack of BRANCH
    cache: NDArray[Any]  # of MARKS. A blank entry is that of the empty board.


def new_ladders(size: int) -> Ladders:
    return Ladders(np.zeros(size * size * 3 // 2 + 1, BRANCH), np.zeros(CACHED, MARKS))


@kernel
def two_liberties(board: Board, chain: Point) -> tuple[Point, Point]:
    first = liberty_after(board, chain, PASS)
    return first, liberty_after(board, chain, first)


@kernel
def runs_free(board: Board, exit: Point, blocked: Point) -> bool:
    """Whether extending at one liberty gains three more, even once the other is filled."""
    free = empty_neighbours(board, exit)
    for neighbour in neighbours(board, exit):
        free -= neighbour == blocked
    return free >= 3


@routine
def add_move(branch: Any, point: Point) -> None:
    wanted = is_legal(branch.board, point)
    for i in range(branch.untried):
        wanted &= branch.moves[i] != point
    branch.moves[branch.untried] = point
    branch.untried += wanted


@routine
def add_captures(branch: Any, chain: Point) -> bool:
    """List the moves that capture a neighbour of the chain. Return whether any is in atari."""
    board, stone, found = branch.board, chain, False
    enemy = opponent(board.colour[chain])
    for _ in range(board.stones[chain]):
        for neighbour in neighbours(board, stone):
            if board.colour[neighbour] == enemy and board.liberties[board.chain[neighbour]] == 1:
                add_move(branch, liberty_after(board, board.chain[neighbour], PASS))
                found = True
        stone = board.next[stone]
    return found


@routine
def is_futile_ko(board: Board, point: Point) -> bool:
    """Whether the attacker can take a ko here, and filling it leaves two liberties at most."""
    ataris = stones = liberties = 0
    for neighbour in neighbours(board, point):
        colour, chain = board.colour[neighbour], board.chain[neighbour]
        if colour != EDGE and colour != opponent(board.turn):
            return False
        if colour != EDGE and board.liberties[chain] == 1:
            ataris, stones = ataris + 1, stones + board.stones[chain]
    for word in range(count_words(board)):
        bits = np.uint64(0)
        for neighbour in neighbours(board, point):
            bits |= board.liberty_bits[word_of(board, board.chain[neighbour], word)]
        liberties += count_bits(bits)
    return ataris == 1 and stones == 1 and liberties - 1 <= 2


@kernel
def list_defences(branch: Any, chain: Point) -> bool:
    """List the moves to try. If there are none, the result says whether the chain is captured."""
    board = branch.board
    if board.liberties[chain] > 1 or board.ko != PASS:
        return False
    exit = liberty_after(board, chain, PASS)
    if runs_free(board, exit, PASS):
        return False
    add_move(branch, exit)
    add_captures(branch, chain)
    return True


@kernel
def list_attacks(branch: Any, chain: Point) -> bool:
    """As `list_defences`, for the attacker."""
    board = branch.board
    if board.liberties[chain] != 2:
        return bool(board.liberties[chain] < 2)
    narrow, wide = two_liberties(board, chain)
    if is_futile_ko(board, narrow) and is_futile_ko(board, wide):
        rescued = add_captures(branch, chain)
        branch.untried = 0
        if not rescued:
            return True  # the defender loses a double ko
    if empty_neighbours(board, narrow) > empty_neighbours(board, wide):
        narrow, wide = wide, narrow
    if not runs_free(board, wide, narrow):
        add_move(branch, narrow)
    if not runs_free(board, narrow, wide):
        add_move(branch, wide)
    return False


@routine
def is_captured(branches: NDArray[Any], board: Board, stone: Point, attack: Point) -> bool:
    """Whether a stone is lost after `attack`, which is PASS if it is in atari already."""
    defender, start, top = board.colour[stone], branches[0].board, 0
    copy_board(start, board)
    start.turn = opponent(defender)
    if attack != PASS and not is_legal(start, attack):
        return False
    play(start, attack)
    start.ko, branches[0].depth = PASS, 0
    for _ in range(MAX_MOVES):
        branch, captured = branches[top], True  # so it counts if the ladder never ends
        branch.untried, chain = 0, branch.board.chain[stone]
        if branch.depth < len(branches) - 1:
            defends = branch.board.turn == defender
            captured = list_defences(branch, chain) if defends else list_attacks(branch, chain)
        if not branch.untried:
            top -= 1  # and further, to where the loser has another move
            while top >= 0 and (branches[top].board.turn == defender) != captured:
                top -= 1
            if top < 0:
                return captured
        branch = branches[top]
        branch.untried -= 1
        if branch.untried:
            top += 1
            copy_board(branches[top].board, branch.board)
        branches[top].depth = branch.depth + 1
        play(branches[top].board, branch.moves[branch.untried])
    return False


@kernel
def mark_chain(branches: NDArray[Any], board: Board, chain: Point, found: Any) -> None:
    captured = False
    if board.liberties[chain] == 1:
        captured = is_captured(branches, board, chain, PASS)
    else:
        first, second = two_liberties(board, chain)
        for attack, exit in ((first, second), (second, first)):
            if not runs_free(board, exit, attack) and is_captured(branches, board, chain, attack):
                found.marks[attack] |= opponent(board.colour[chain])
                captured = True
    stone = chain
    for _ in range(captured * board.stones[chain]):
        found.marks[stone], stone = LADDERED, board.next[stone]


@routine
def find_ladders(ladders: Ladders, board: Board) -> int:
    """Return the index in `ladders.cache` of the board's marks, which last until the next call."""
    key = board.hash ^ stone_hash(board.ko, EMPTY)
    index = np.int64(key % np.uint64(CACHED))
    found = ladders.cache[index]
    if found.key != key:
        found.key = key
        for point in range(board.points):
            found.marks[point] = 0
        for point in range(1, board.points):
            if board.chain[point] == point and board.liberties[point] <= 2:
                mark_chain(ladders.branches, board, Point(point), found)
    return int(index)
