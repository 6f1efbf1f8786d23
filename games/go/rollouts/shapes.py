"""The 3x3 shapes that MoGo's rollouts answer with (Gelly, Wang, Munos and Teytaud 2006).

The move is at `*`. `X` and `O` are stones, `x` and `o` anything but that stone, `.` is empty, `#`
is off the board, and `?` is anything. Each picture stands for all its turns and mirror images.
"""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel
from optimistree.games.go.rules.board import BLACK, EDGE, EMPTY, WHITE, Board, Point

# Three hanes; a cut, in the three cases where it is not caught at once; a push through.
FOR_EITHER = """
    X O X    X O .    X O ?    X O ?    X O ?    X O ?    ? X ?
    . * .    . * .    X * .    O * X    O * O    O * .    O * O
    ? ? ?    ? . ?    ? . ?    ? ? ?    ? O ?    ? . ?    o o o
"""
# On the first line: a chase, and a block.
AT_THE_EDGE = """
    X . ?    ? X ?
    O * ?    x * O
    # # #    # # #
"""
# A diagonal hane, a descent, a hane at the edge, and a cut at the edge.
FOR_X = """
    X O O    ? X O    ? O X    ? O X
    . * .    ? * ?    ? * o    X * O
    ? . ?    # # #    # # #    # # #
"""

# The [row, column] of each point of `board.around` in a picture.
_AROUND = ((1, 2), (0, 1), (1, 0), (2, 1), (0, 2), (0, 0), (2, 0), (2, 2))


def _pictures(drawing: str) -> list[NDArray[np.str_]]:
    symbols = np.array([line.split() for line in drawing.strip().splitlines()])
    pictures = np.hsplit(symbols, symbols.shape[1] // 3)
    return [np.rot90(side, turns) for p in pictures for side in (p, p.T) for turns in range(4)]


def _build_table() -> NDArray[np.uint8]:
    """For each value of `board.shape`, the bits of the colours for which it is a good move."""
    table = np.zeros((4,) * 8, np.uint8)
    for x, o in ((BLACK, WHITE), (WHITE, BLACK)):
        meaning = {"X": [x], "O": [o], "x": [EMPTY, o], "o": [EMPTY, x], ".": [EMPTY]}
        meaning |= {"#": [EDGE], "?": [EMPTY, x, o, EDGE]}
        for drawing, players in ((FOR_EITHER, x | o), (AT_THE_EDGE, x | o), (FOR_X, x)):
            for picture in _pictures(drawing):
                table[np.ix_(*(meaning[picture[cell]] for cell in reversed(_AROUND)))] |= players
    return table.ravel()


_GOOD_FOR = _build_table()


@kernel
def is_good_shape(board: Board, point: Point) -> bool:
    return bool(_GOOD_FOR[board.shape[point]] & board.turn)
