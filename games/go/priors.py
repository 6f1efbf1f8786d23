"""How promising a move looks before any rollout: a product of factors, 1 for a plain move."""

from optimistree.engine.jit import as_int, kernel, routine
from optimistree.games.go.board import PASS, Board, Point, neighbours, opponent
from optimistree.games.go.shapes import is_good_shape
from optimistree.games.go.tactics import is_self_atari, liberties_if_played, stones_captured

PASSING = 0.1
CAPTURE, ESCAPE, ATARI, SELF_ATARI = 12.0, 12.0, 2.5, 0.1
GOOD_SHAPE = 3.0
BY_DISTANCE = (1.0, 1.0, 6.0, 5.0, 3.0, 2.0, 1.5, 1.0)  # dx + dy + max(dx, dy) from the last move
BY_LINE = (0.05, 0.3, 1.5, 1.5, 1.0)  # for a move that touches no stone, from the edge inwards


@kernel
def tactical_factor(board: Board, point: Point) -> float:
    if stones_captured(board, point):
        return CAPTURE
    if is_self_atari(board, point):
        return SELF_ATARI
    escapes = threatens = False
    for neighbour in neighbours(board, point):
        liberties, colour = board.liberties[board.chain[neighbour]], board.colour[neighbour]
        escapes |= (colour == board.turn) & (liberties == 1)
        threatens |= (colour == opponent(board.turn)) & (liberties == 2)
    if escapes and liberties_if_played(board, point, board.turn) > 2:
        return ESCAPE
    return ATARI if threatens or escapes else 1.0


@kernel
def place_factor(board: Board, point: Point) -> float:
    row, column = divmod(as_int(point), as_int(board.stride))
    factor, shape = 1.0, board.shape[point]
    if (shape ^ shape >> 1) & 0x5555 == 0:
        line = min(row, column, board.stride - row, board.stride - column)
        factor = BY_LINE[min(line, len(BY_LINE)) - 1]
    if board.last != PASS:
        last_row, last_column = divmod(as_int(board.last), as_int(board.stride))
        dx, dy = abs(column - last_column), abs(row - last_row)
        factor *= BY_DISTANCE[min(dx + dy + max(dx, dy), len(BY_DISTANCE) - 1)]
    return float(factor)


@routine
def prior_weight(board: Board, point: Point) -> float:
    if point == PASS:
        return PASSING
    shape = GOOD_SHAPE if is_good_shape(board, point) else 1.0
    return tactical_factor(board, point) * place_factor(board, point) * shape
