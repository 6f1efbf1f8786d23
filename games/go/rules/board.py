"""The board: stones, chains and exact liberties, in one record that kernels pass around.

Points are numbered row by row inside a border of EDGE points. Rows share one border column, so a
point's neighbours are at ±1 and ±`stride`. The board knows simple ko; `game.py` knows the history.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels.intrinsics import copy_bytes, count_bits, lowest_bit
from optimistree.engine.kernels.jit import kernel, portable, routine

Board: TypeAlias = Any  # a record of BOARD
Integer: TypeAlias = int | np.integer[Any]
Point = np.uint16  # unsigned, so that Numba need not allow for negative indices
Colour = np.uint8

MIN_SIZE, MAX_SIZE = 2, 19
EMPTY, BLACK, WHITE, EDGE = Colour(0), Colour(1), Colour(2), Colour(3)
PASS = Point(0)  # a corner of the border, which also stands for "no point" and "no chain"

MAX_POINTS = (MAX_SIZE + 1) * (MAX_SIZE + 2) + 1
MAX_WORDS = MAX_POINTS // 64 + 1
BOARD = np.dtype(
    [
        ("hash", np.uint64),  # of the stones alone
        ("size", np.uint16),
        ("stride", np.uint16),
        ("points", np.uint16),  # the border included
        ("words", np.uint16),  # the length of one set of liberties
        ("ko", np.uint16),  # the point that `turn` may not play, or PASS
        ("last", np.uint16),
        ("second_last", np.uint16),
        ("third_last", np.uint16),
        ("last_captured", np.uint16),  # how many stones the last move took
        ("empties", np.uint16),
        ("passes", np.uint16),  # in a row
        ("turn", np.uint8),
        ("territory", np.uint8),  # whether territory rules say which groups are dead at the end
        # For each point:
        ("colour", np.uint8, MAX_POINTS),
        ("vacated", np.uint8, MAX_POINTS),  # whether a stone was ever captured here
        ("shape", np.uint16, MAX_POINTS),  # the colours of `around`, two bits each
        ("chain", np.uint16, MAX_POINTS),  # the stone that stands for its chain, or PASS
        ("next", np.uint16, MAX_POINTS),  # a ring through the stones of its chain
        ("empty_at", np.uint16, MAX_POINTS),  # its place in `empty`
        # The first `empties` entries list the empty points, in no order:
        ("empty", np.uint16, MAX_POINTS),
        # For each chain:
        ("stones", np.uint16, MAX_POINTS),
        ("liberties", np.uint16, MAX_POINTS),
        ("liberty_bits", np.uint64, MAX_POINTS * MAX_WORDS),
    ],
    align=True,
)
_HEAD_BYTES = BOARD.itemsize - BOARD["liberty_bits"].itemsize
_ONE = np.uint64(1)


def count_points(size: int) -> int:
    return (size + 1) * (size + 2) + 1


def grid_points(size: int) -> NDArray[np.uint16]:
    """The point at each [row, column]."""
    lines = np.arange(1, size + 1, dtype=np.uint16)
    return lines[:, None] * np.uint16(size + 1) + lines


def new_board(size: int) -> NDArray[Any]:
    """An empty board with Black to move, as an array of one record."""
    boards = np.zeros(1, BOARD)
    board, points, stride = boards[0], grid_points(size).ravel().astype(int), size + 1
    board["size"], board["stride"], board["turn"] = size, stride, BLACK
    board["points"], board["words"] = count_points(size), count_points(size) // 64 + 1
    board["colour"] = EDGE
    board["colour"][points] = EMPTY
    steps = (1, stride, -1, -stride, stride + 1, stride - 1, -stride - 1, -stride + 1)
    for i, step in enumerate(steps):
        board["shape"][points] |= board["colour"][points + step].astype(np.uint16) << 2 * i
    board["empties"] = len(points)
    board["empty"][: len(points)] = points
    board["empty_at"][points] = range(len(points))
    return boards


@portable
def forget_moves(board: Board) -> None:
    """Leave the stones, with no move to answer and no ko."""
    board["last"] = board["second_last"] = board["third_last"] = board["ko"] = PASS
    board["last_captured"] = 0


@kernel
def copy_board(target: Board, source: Board) -> None:
    copy_bytes(target, source, _HEAD_BYTES + 8 * source.points * source.words)


@kernel
def opponent(colour: Colour) -> Colour:
    return Colour(colour ^ EDGE)


@kernel
def neighbours(board: Board, point: Point) -> tuple[Point, Point, Point, Point]:
    """East, north, west and south."""
    up = board.stride
    return Point(point + 1), Point(point + up), Point(point - 1), Point(point - up)


@kernel
def around(board: Board, point: Point) -> tuple[Point, ...]:
    """The neighbours, then the north-east, north-west, south-west and south-east diagonals."""
    east, north, west, south = neighbours(board, point)
    corners = Point(north + 1), Point(north - 1), Point(south - 1), Point(south + 1)
    return east, north, west, south, corners[0], corners[1], corners[2], corners[3]


@kernel
def meets_chain(board: Board, others: tuple[Point, ...], i: int, colour: Colour) -> bool:
    """Whether the i-th of some points is the first of them in a chain of this colour."""
    first = board.colour[others[i]] == colour
    for j in range(i):
        first &= board.chain[others[j]] != board.chain[others[i]]
    return bool(first)


@kernel
def empty_neighbours(board: Board, point: Point) -> int:
    shape = board.shape[point]
    return count_bits(~(shape | shape >> 1) & 0x55)


@kernel
def stone_hash(point: Point, colour: Colour) -> np.uint64:
    return scramble(np.uint64(4 * point + colour))


@kernel
def toggle_stone(board: Board, point: Point, colour: Colour) -> None:
    """Add or remove a stone, as far as colours, shapes and the hash go."""
    board.colour[point] ^= colour
    board.hash ^= stone_hash(point, colour)
    others = around(board, point)
    for i in range(8):
        # Each of them sees `point` in the opposite direction.
        board.shape[others[i]] ^= colour << 2 * (i ^ 2)


@kernel
def count_words(board: Board) -> int:
    # Knowing the bound keeps LLVM from vectorising loops that are far too short to gain by it.
    return int(min(board.words, MAX_WORDS))


@kernel
def word_of(board: Board, chain: Point, word: Integer) -> np.uint32:
    return np.uint32(chain * board.words + word)


@kernel
def has_liberty(board: Board, chain: Point, point: Point) -> bool:
    word, shift = word_of(board, chain, point >> 6), np.uint64(point & 63)
    return bool((board.liberty_bits[word] >> shift) & _ONE)


@kernel
def mark_liberty(board: Board, chain: Point, point: Point, wanted: bool) -> None:
    """Make `point` a liberty of a chain if `wanted`. Callers branch less by passing the test in."""
    word, shift = word_of(board, chain, point >> 6), np.uint64(point & 63)
    new = np.uint64(wanted) & ~(board.liberty_bits[word] >> shift)
    board.liberty_bits[word] |= new << shift
    board.liberties[chain] += new


@kernel
def remove_liberty(board: Board, chain: Point, point: Point) -> None:
    """Harmless if it is not one, and so for the chain PASS, which has none."""
    word, shift = word_of(board, chain, point >> 6), np.uint64(point & 63)
    present = (board.liberty_bits[word] >> shift) & _ONE
    board.liberty_bits[word] ^= present << shift
    board.liberties[chain] -= present


@kernel
def start_liberties(board: Board, point: Point) -> None:
    """Give `point` the liberties of a lone stone."""
    for word in range(count_words(board)):
        board.liberty_bits[word_of(board, point, word)] = 0
    for neighbour in neighbours(board, point):
        bit = np.uint64(board.colour[neighbour] == EMPTY) << np.uint64(neighbour & 63)
        board.liberty_bits[word_of(board, point, neighbour >> 6)] |= bit
    board.liberties[point] = empty_neighbours(board, point)


@kernel
def join_liberties(board: Board, chain: Point, other: Point) -> None:
    count = 0
    for word in range(count_words(board)):
        bits = board.liberty_bits[word_of(board, chain, word)]
        bits |= board.liberty_bits[word_of(board, other, word)]
        board.liberty_bits[word_of(board, chain, word)] = bits
        count += count_bits(bits)
    board.liberties[chain] = count


@kernel
def liberty_after(board: Board, chain: Point, point: Point) -> Point:
    """A chain's first liberty with a higher number than `point`, which must exist."""
    word = np.int64(point >> 6)
    bits = board.liberty_bits[word_of(board, chain, word)] & (~_ONE << np.uint64(point & 63))
    while not bits:
        word += 1
        bits = board.liberty_bits[word_of(board, chain, word)]
    return Point(64 * word + lowest_bit(bits))


@kernel
def swap_empties(board: Board, i: np.uint32, j: np.uint32) -> None:
    first, second = board.empty[i], board.empty[j]
    board.empty[i], board.empty[j] = second, first
    board.empty_at[second], board.empty_at[first] = i, j


@kernel
def start_chain(board: Board, point: Point, colour: Colour) -> None:
    toggle_stone(board, point, colour)
    board.empties -= 1
    swap_empties(board, np.uint32(board.empty_at[point]), np.uint32(board.empties))
    for neighbour in neighbours(board, point):
        remove_liberty(board, board.chain[neighbour], point)
    board.chain[point], board.next[point], board.stones[point] = point, point, 1
    start_liberties(board, point)


@kernel
def merge_chains(board: Board, small: Point, large: Point) -> None:
    if board.stones[small] > board.stones[large]:
        small, large = large, small
    stone = small
    for _ in range(board.stones[small]):
        board.chain[stone] = large
        stone = board.next[stone]
    board.next[small], board.next[large] = board.next[large], board.next[small]
    board.stones[large] += board.stones[small]
    join_liberties(board, large, small)


@kernel
def capture_chain(board: Board, chain: Point) -> None:
    colour, stone = board.colour[chain], chain
    for _ in range(board.stones[chain]):
        toggle_stone(board, stone, colour)
        board.chain[stone], board.vacated[stone] = PASS, True
        board.empty[board.empties], board.empty_at[stone] = stone, board.empties
        board.empties += 1
        for neighbour in neighbours(board, stone):
            is_captor = board.colour[neighbour] == opponent(colour)
            mark_liberty(board, board.chain[neighbour], stone, is_captor)
        stone = board.next[stone]
    board.last_captured += board.stones[chain]


@kernel
def place_stone(board: Board, point: Point, colour: Colour) -> None:
    start_chain(board, point, colour)
    for neighbour in neighbours(board, point):
        chain = board.chain[neighbour]
        if (board.colour[neighbour] == colour) & (chain != board.chain[point]):
            merge_chains(board, board.chain[point], chain)
        elif (board.colour[neighbour] == opponent(colour)) & (board.liberties[chain] == 0):
            capture_chain(board, chain)
    mine = board.chain[point]
    if (board.last_captured == 1) & (board.stones[mine] == 1) & (board.liberties[mine] == 1):
        board.ko = board.empty[board.empties - 1]


@routine
def play(board: Board, point: Point) -> None:
    """Make a move, which may be PASS, that the caller knows to be legal for `board.turn`."""
    colour = board.turn
    board.second_last, board.third_last = board.last, board.second_last
    board.turn, board.last, board.last_captured, board.ko = opponent(colour), point, 0, PASS
    if point == PASS:
        board.passes += 1
    else:
        board.passes = 0
        place_stone(board, point, colour)


@kernel
def is_legal(board: Board, point: Point) -> bool:
    """Whether playing on an empty point is neither suicide nor a simple ko."""
    if empty_neighbours(board, point):
        return True
    breathes = False
    for neighbour in neighbours(board, point):
        liberties, colour = board.liberties[board.chain[neighbour]], board.colour[neighbour]
        breathes |= (colour == board.turn) & (liberties > 1)
        breathes |= (colour == opponent(board.turn)) & (liberties == 1)
    return bool(breathes & (point != board.ko))
