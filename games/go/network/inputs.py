"""The inputs of KataGo's networks, from version 8 on. All are for the side to move.

planes     0 the board; 1, 2 own and opposing stones; 3 to 5 one to three liberties; 6 ko bans;
           9 to 13 the last five moves; 14 to 16 laddered stones now and before the last two moves;
           17 moves that start a ladder; 18, 19 own and opposing area
globals    0 to 4 which of the last five moves were passes; 5 komi; 6, 7 the ko rule; 8 suicide;
           9, 10 territory rules; 14 a pass would end the game; 18 the parity of komi

The others stay 0. They are for rules and phases that this engine does not play.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, kernel, routine
from optimistree.games.go.network.areas import find_areas
from optimistree.games.go.network.ladders import LADDERED, find_ladders
from optimistree.games.go.network.leaves import BANNED, Context, Leaf, classify_moves
from optimistree.games.go.rules.board import BLACK, PASS, WHITE, opponent

PLANES, GLOBALS = 22, 19
KOMI_MARGIN = 20  # beyond the board's area, at which komi is clipped


def blank_inputs(batch: int, size: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    return np.zeros((batch, size, size, PLANES), np.float32), np.zeros((batch, GLOBALS), np.float32)


@kernel
def own_komi(setup: Any, leaf: Leaf) -> float:
    """Under territory rules a network counts area, less a point for each stone ever played."""
    board, komi = leaf.board, setup.komi
    if setup.territory:
        komi += leaf.captures[1] - leaf.captures[0]
        for point in range(board.points):
            komi += (board.colour[point] == BLACK) - (board.colour[point] == WHITE)
    most = board.size * board.size + float(KOMI_MARGIN)
    return float(min(max(komi if board.turn == WHITE else -komi, -most), most))


@kernel
def komi_wave(komi: float, size: int) -> float:
    """A triangular wave, which rises through 0 at each komi that allows a draw."""
    above = komi - size - 2 * math.floor((komi - size) / 2)
    return above if above < 0.5 else 1 - above if above < 1.5 else above - 2


@kernel
def write_globals(
    setup: Any, leaf: Leaf, shown: int, hidden: bool, inputs: NDArray[np.float32], row: int
) -> None:
    komi = own_komi(setup, leaf)
    for i in range(GLOBALS):
        inputs[row, i] = 0
    for age in range(shown):
        inputs[row, age] = leaf.moves[age] == PASS
    inputs[row, 5] = komi / 20
    if setup.superko:
        inputs[row, 6], inputs[row, 7] = 1, 0.5 if setup.positional else -0.5
    inputs[row, 8] = setup.suicide
    inputs[row, 9] = inputs[row, 10] = setup.territory
    inputs[row, 14] = leaf.board.passes > 0 and not hidden
    inputs[row, 18] = 0.0 if setup.territory else komi_wave(komi, as_int(leaf.board.size))


@kernel
def write_planes(
    context: Context, leaf: Leaf, shown: int, planes: NDArray[np.float32], row: int
) -> None:
    board, areas, counted = leaf.board, context.areas[0], not context.setup[0].territory
    found = context.ladders.cache[find_ladders(context.ladders, board)]
    if counted:
        find_areas(areas, board, counted, context.suicide_in_areas)
    for point in context.points:
        y, x = divmod(context.places[leaf.symmetry, point], board.size)
        for plane in range(PLANES):
            planes[row, y, x, plane] = plane == 0
        colour = board.colour[point]
        if colour:
            planes[row, y, x, 1 if colour == board.turn else 2] = 1
            liberties = as_int(board.liberties[board.chain[point]])
            if liberties <= 3:
                planes[row, y, x, 2 + liberties] = 1
        planes[row, y, x, 6] = leaf.status[point] == BANNED
        marks = found.marks[point]
        planes[row, y, x, 14], planes[row, y, x, 17] = marks == LADDERED, marks & board.turn != 0
        for age in range(2):  # a board that is not shown is taken to be like the one after it
            marks = leaf.ladders[age, point] if age < shown else marks
            planes[row, y, x, 15 + age] = marks == LADDERED
        planes[row, y, x, 18] = counted & (areas.owner[point] == board.turn)
        planes[row, y, x, 19] = counted & (areas.owner[point] == opponent(board.turn))
    for age in range(shown):
        y, x = divmod(context.places[leaf.symmetry, leaf.moves[age]], board.size)
        planes[row, y, x, 9 + age] = leaf.moves[age] != PASS


@routine
def encode(
    context: Context,
    leaf: Leaf,
    hidden: bool,
    planes: NDArray[np.float32],
    inputs: NDArray[np.float32],
    row: int,
) -> None:
    """Fill a row of a batch. If the past is `hidden`, a pass does not seem to end the game."""
    shown = 0 if hidden else min(leaf.recent, 1) if leaf.board.passes >= 2 else leaf.recent
    classify_moves(context, leaf)
    write_planes(context, leaf, shown, planes, row)
    write_globals(context.setup[0], leaf, shown, hidden, inputs, row)


@kernel
def awaits_agreement(setup: Any, leaf: Leaf) -> bool:
    """Whether a network would wrongly expect a pass to end the game with dead stones counted."""
    return bool(leaf.board.passes == 1 and setup.agreement and not setup.territory)
