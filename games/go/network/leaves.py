"""Replaying a game and a path, to a leaf with all of its past that a network sees."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels.intrinsics import copy_bytes
from optimistree.engine.kernels.jit import as_int, entry, kernel, routine
from optimistree.engine.puct.jobs import MAX_DEPTH
from optimistree.games.go.network.areas import AREAS
from optimistree.games.go.network.ladders import Ladders, find_ladders, new_ladders
from optimistree.games.go.network.position import SETUP, Position
from optimistree.games.go.rules.board import (
    BLACK,
    BOARD,
    MAX_POINTS,
    PASS,
    WHITE,
    Board,
    Colour,
    Point,
    capture_chain,
    copy_board,
    count_points,
    grid_points,
    is_legal,
    meets_chain,
    neighbours,
    opponent,
    play,
    stone_hash,
)
from optimistree.games.go.rules.superko import History, key_of, repeats

Leaf: TypeAlias = Any  # a record of LEAF

RECENT = 5  # the moves that a network sees
SYMMETRIES = 8
# What a move can be. A suicide, or a repetition under simple ko, is LEGAL but no OPTION.
ILLEGAL, BANNED, LEGAL, OPTION = range(4)
LEAF = np.dtype(
    [
        ("captures", np.int64, 2),  # by each player
        ("recent", np.int64),  # how many of `moves` were made in turn, and in this game
        ("moves", np.uint16, RECENT),  # the newest first
        ("ladders", np.uint8, (2, MAX_POINTS)),  # the marks of one and two moves ago
        ("depth", np.int64),
        ("pattern", np.uint32),
        # Not inherited from the root:
        ("status", np.uint8, MAX_POINTS),
        ("job", np.int64),
        ("symmetry", np.int64),
        ("board", BOARD),
    ],
    align=True,
)
_INHERITED_BYTES = LEAF.fields["status"][1]  # type: ignore[index]


class Context(NamedTuple):
    """A position, with the scratch space to look at its leaves."""

    setup: NDArray[Any]  # one record of SETUP
    root: NDArray[Any]  # one record of LEAF
    history: History  # with room for a path
    barred: NDArray[np.int32]
    points: NDArray[np.uint16]  # [row * size + column]
    places: NDArray[np.uint16]  # [symmetry, point] where the network has the point
    ladders: Ladders
    areas: NDArray[Any]  # one record of AREAS
    suicide_in_areas: bool  # whether Benson's algorithm allows for it


def new_context(position: Position, pass_alive: bool, earlier: Context | None = None) -> Context:
    """`pass_alive` is the network's flag. An `earlier` context hands on its cache of ladders."""
    setup, start, moves, white, keys, turn, barred = Position(*map(np.array, position))
    size = int(start.view(BOARD)["size"][0])
    context = Context(
        setup=setup.view(SETUP),
        root=np.zeros(1, LEAF),
        history=History(np.concatenate([keys, np.zeros(MAX_DEPTH, np.uint64)]), turn),
        barred=np.ascontiguousarray(barred, np.int32),
        points=grid_points(size).ravel(),
        places=earlier.places if earlier else _places(size),
        ladders=earlier.ladders if earlier else new_ladders(size),
        areas=np.zeros(1, AREAS),
        suicide_in_areas=bool(pass_alive or setup.view(SETUP)["suicide"][0]),
    )
    _replay_game(context, start.view(BOARD), moves, white)
    return context


def _places(size: int) -> NDArray[np.uint16]:
    """KataGo counts rows from the top. A symmetry's bits flip rows, flip columns and transpose."""
    places = np.zeros((SYMMETRIES, count_points(size)), np.uint16)
    for symmetry in range(SYMMETRIES):
        grid = grid_points(size)[:: 1 if symmetry & 1 else -1, :: -1 if symmetry & 2 else 1]
        places[symmetry, (grid.T if symmetry & 4 else grid).ravel()] = range(size * size)
    return places


@routine
def advance(ladders: Ladders, leaf: Leaf, point: Point, to_come: int) -> None:
    """Make a move, after which there are so many more."""
    board = leaf.board
    if to_come < 2:
        found = ladders.cache[find_ladders(ladders, board)]
        for i in range(board.points):
            leaf.ladders[1, i], leaf.ladders[0, i] = leaf.ladders[0, i], found.marks[i]
    for age in range(RECENT - 1, 0, -1):
        leaf.moves[age] = leaf.moves[age - 1]
    leaf.moves[0] = point
    leaf.recent = min(leaf.recent + 1, 2 if board.passes >= 2 else RECENT)
    play(board, point)
    leaf.captures[opponent(board.turn) - 1] += board.last_captured


@kernel
def give_turn(leaf: Leaf, colour: Colour) -> None:
    board = leaf.board
    if board.turn != colour:
        board.turn, board.passes, board.ko, leaf.recent = colour, 0, PASS, 0


@entry
def _replay_game(
    context: Context, start: NDArray[Any], moves: NDArray[np.uint16], white: NDArray[np.bool_]
) -> None:
    root, setup = context.root[0], context.setup[0]
    board = root.board
    copy_board(board, start[0])
    for i in range(len(moves)):
        give_turn(root, WHITE if white[i] else BLACK)
        advance(context.ladders, root, moves[i], len(moves) - 1 - i)
        if moves[i] != PASS and not board.liberties[board.chain[moves[i]]]:
            capture_chain(board, board.chain[moves[i]])
    give_turn(root, setup.turn)
    root.captures[0], root.captures[1] = setup.captures[0], setup.captures[1]


@kernel
def pattern_of(board: Board, point: Point, previous: Point) -> np.uint32:
    """A hash of a move, the one before it, the ko, and the 5x5 stones and ataris around it."""
    pattern = scramble(np.uint64(board.turn | point << 2 | previous << 12 | board.ko << 22))
    stride = as_int(board.stride)
    row, column = divmod(as_int(point), stride)
    for y in range(max(1, row - 2), min(stride, row + 3)):
        for x in range(max(1, column - 2), min(stride, column + 3)):
            near = y * stride + x
            seen = board.colour[near] + 4 * (board.liberties[board.chain[near]] == 1)
            pattern = pattern * np.uint64(11) + np.uint64(seen)
    return np.uint32(np.uint32(scramble(pattern)) | np.uint32(1))


@routine
def replay_path(
    context: Context, leaf: Leaf, paths: NDArray[np.int32], job: int, depth: int
) -> None:
    board, history = leaf.board, context.history
    copy_bytes(leaf, context.root[0], _INHERITED_BYTES)
    copy_board(board, context.root[0].board)
    leaf.job, leaf.depth = job, depth
    for step in range(depth):
        point = Point(paths[job, step])
        if step == depth - 1 and point != PASS and leaf.recent:
            leaf.pattern = pattern_of(board, point, leaf.moves[0])
        advance(context.ladders, leaf, point, depth - 1 - step)
        history.keys[len(history.keys) - MAX_DEPTH + step] = key_of(history, board.hash, board.turn)


@routine
def status_of_suicide(board: Board, point: Point, history: History, known: int) -> int:
    """Where the rules allow it, which is never for a single stone."""
    after, others = board.hash, neighbours(board, point)
    for i in range(4):
        stone = board.chain[others[i]]
        for _ in range(meets_chain(board, others, i, board.turn) * board.stones[stone]):
            after, stone = after ^ stone_hash(stone, board.turn), board.next[stone]
    key, seen = key_of(history, after, opponent(board.turn)), False
    for i in range(known):
        seen |= history.keys[i] == key
    return ILLEGAL if after == board.hash else BANNED if seen else LEGAL


@routine
def classify_moves(context: Context, leaf: Leaf) -> None:
    """Fill `leaf.status`, before the next path is replayed."""
    board, setup, history = leaf.board, context.setup[0], context.history
    known = len(history.keys) - MAX_DEPTH + leaf.depth
    for point in range(board.points):
        leaf.status[point] = ILLEGAL
    for i in range(board.empties):
        point, status = board.empty[i], ILLEGAL
        if is_legal(board, point):
            repeated = repeats(board, point, history, known)
            status = OPTION if not repeated else BANNED if setup.superko else LEGAL
        elif point == board.ko:
            status = BANNED
        elif setup.suicide:
            status = status_of_suicide(board, point, history, known)
            status = LEGAL if status == BANNED and not setup.superko else status
        leaf.status[point] = status
    leaf.status[PASS] = OPTION
