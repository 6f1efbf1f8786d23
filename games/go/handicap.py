"""Where handicap stones go."""

import numpy as np
from sgfmill import handicap_layout

from optimistree.games.go.notation import Vertex


def fixed_handicap(size: int, stones: int) -> list[Vertex]:
    """The star points that GTP prescribes."""
    most = handicap_layout.max_fixed_handicap_for_board_size(size)
    if not 2 <= stones <= most:
        allowed = f"2 to {most} fixed stones" if most else "no fixed handicap"
        raise ValueError(f"a {size}x{size} board takes {allowed}")
    return list(handicap_layout.handicap_points(stones, size))


def free_handicap(size: int, stones: int) -> list[Vertex]:
    """The star points, and then the points farthest from other stones and from the edge."""
    if not 2 <= stones < size * size:
        raise ValueError(f"a {size}x{size} board takes 2 to {size * size - 1} stones")
    fixed = min(stones, handicap_layout.max_fixed_handicap_for_board_size(size))
    placed = fixed_handicap(size, fixed) if fixed else []
    rows, columns = np.indices((size, size))
    room = 1.0 + np.min([rows, columns, size - 1 - rows, size - 1 - columns], axis=0)
    for count in range(stones):
        if count == len(placed):
            placed.append(divmod(int(room.argmax()), size))
        row, column = placed[count]
        room = np.minimum(room, np.hypot(rows - row, columns - column))
    return placed
