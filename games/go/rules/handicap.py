"""Where handicap stones go, and how to know them when they arrive as moves."""

import itertools
from collections.abc import Sequence

import numpy as np

from optimistree.games.go.rules.notation import Move, Side, Vertex

TURNS_CHECKED = 10  # after the stones; a later move out of turn is someone trying a variation
EVEN_KOMI = 5  # from here up, komi is that of a game with no handicap


def most_fixed_stones(size: int) -> int:
    return 0 if size < 7 else 9 if size > 7 and size % 2 else 4


def fixed_handicap(size: int, stones: int) -> list[Vertex]:
    """The star points of GTP's `fixed_handicap`, as GNU Go places them."""
    most = most_fixed_stones(size)
    if not 2 <= stones <= most:
        allowed = f"2 to {most} fixed stones" if most else "no fixed handicap"
        raise ValueError(f"a {size}x{size} board takes {allowed}")
    low = 3 if size >= 12 else 2
    middle, high = size // 2, size - 1 - low
    corners = [(low, low), (high, high), (high, low), (low, high)]
    sides = [(middle, low), (middle, high), (low, middle), (high, middle)]
    if stones > 4 and stones % 2:
        return [*(corners + sides)[: stones - 1], (middle, middle)]
    return (corners + sides)[:stones]


def star_points(size: int) -> list[Vertex]:
    most = most_fixed_stones(size)
    return fixed_handicap(size, most if size > 13 else min(most, 5)) if most else []


def free_handicap(size: int, stones: int) -> list[Vertex]:
    """The star points, and then the points farthest from other stones and from the edge."""
    if not 2 <= stones < size * size:
        raise ValueError(f"a {size}x{size} board takes 2 to {size * size - 1} stones")
    fixed = min(stones, most_fixed_stones(size))
    placed = fixed_handicap(size, fixed) if fixed else []
    rows, columns = np.indices((size, size))
    room = 1.0 + np.min([rows, columns, size - 1 - rows, size - 1 - columns], axis=0)
    for count in range(stones):
        if count == len(placed):
            placed.append(divmod(int(room.argmax()), size))
        row, column = placed[count]
        room = np.minimum(room, np.hypot(rows - row, columns - column))
    return placed


def played_handicap(
    moves: Sequence[tuple[Side, Move]], to_move: Side, size: int, komi: float, chosen: int
) -> int:
    """The length of Black's opening run of moves if it is a handicap, and otherwise 0.

    Clients send a position's set-up stones as moves too, in any order of colours. A handicap is
    followed by moves in turn, is spread out, and has a handicap's komi. Until White has moved, star
    points will do under any komi. The first `chosen` moves are known to be no set-up.
    """
    run = itertools.takewhile(lambda each: each[0] == "b" and each[1], moves)
    stones = [move for _, move in run if move]
    if len(stones) < 2:
        return 0
    turns = [side for side, _ in moves[len(stones) - 1 : len(stones) + TURNS_CHECKED]]
    if len(moves) < len(stones) + TURNS_CHECKED:
        turns.append(to_move)
    in_turn = all(one != following for one, following in itertools.pairwise(turns))
    most = most_fixed_stones(size)
    on_stars = most and len(stones) == len(moves) and {*stones} <= {*fixed_handicap(size, most)}
    spread = komi < EVEN_KOMI and _is_spread_out(set(stones), size)
    return len(stones) if in_turn and (on_stars or spread or chosen >= len(stones)) else 0


def _is_spread_out(stones: set[Vertex], size: int) -> bool:
    """Whether no stone touches the edge or another."""
    return all(
        0 < row < size - 1
        and 0 < column < size - 1
        and stones.isdisjoint([(row + 1, column), (row, column + 1)])
        for row, column in stones
    )
