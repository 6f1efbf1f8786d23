"""Where handicap stones go."""

import numpy as np

from optimistree.games.go.notation import Vertex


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
