"""Questions about one move, for the player whose turn it is: eyes, ataris and dead shapes."""

from optimistree.engine.kernels.intrinsics import count_bits
from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.rules.board import (
    EMPTY,
    PASS,
    Board,
    Colour,
    Integer,
    Point,
    empty_neighbours,
    has_liberty,
    is_legal,
    join_liberties,
    liberty_after,
    meets_chain,
    neighbours,
    opponent,
    remove_liberty,
    start_liberties,
)

LARGEST_DEAD_SHAPE = 6


@kernel
def is_enclosed_by(board: Board, point: Integer, colour: Colour) -> bool:
    """Whether each neighbour is `colour` or EDGE, which has the bits of both colours."""
    return bool(board.shape[point] & (0x55 * colour) == 0x55 * colour)


@kernel
def is_own_eye(board: Board, point: Point) -> bool:
    """Enclosed, and not false: an eye bears one hostile diagonal, or none at the edge."""
    diagonals = board.shape[point] >> 8
    mine, theirs = diagonals >> (board.turn - 1), diagonals >> (2 - board.turn)
    flaws = count_bits(theirs & ~mine & 0x55) + ((theirs & mine & 0x55) != 0)
    return bool(is_enclosed_by(board, point, board.turn) & (flaws < 2))


@routine
def counter_capture(board: Board, chain: Point) -> Point:
    """The move that captures a chain's largest neighbour in atari, or PASS."""
    stone, enemy, best, most = chain, opponent(board.colour[chain]), PASS, 0
    for _ in range(board.stones[chain]):
        for neighbour in neighbours(board, stone):
            other = board.chain[neighbour]
            doomed = (board.colour[neighbour] == enemy) & (board.liberties[other] == 1)
            if doomed & (board.stones[other] > most) and last_liberty(board, other) != board.ko:
                best, most = last_liberty(board, other), board.stones[other]
        stone = board.next[stone]
    return best


@routine
def liberties_if_played(board: Board, point: Point, colour: Colour) -> int:
    """The liberties of the chain that a stone would make, apart from any that it captures."""
    # An empty point heads no chain, so its set of liberties is free to compute in.
    start_liberties(board, point)
    for neighbour in neighbours(board, point):
        if board.colour[neighbour] == colour:
            join_liberties(board, point, board.chain[neighbour])
    remove_liberty(board, point, point)
    return int(board.liberties[point])


@kernel
def is_self_atari(board: Board, point: Point) -> bool:
    """Whether a move that captures nothing leaves its chain with one liberty."""
    safe = empty_neighbours(board, point) >= 2
    for neighbour in neighbours(board, point):
        liberties, colour = board.liberties[board.chain[neighbour]], board.colour[neighbour]
        safe |= (colour == board.turn) & (liberties > 2)
        safe |= (colour == opponent(board.turn)) & (liberties == 1)
    return not safe and liberties_if_played(board, point, board.turn) < 2


@kernel
def is_dead_shape(points: int, links: int, most_links: int) -> bool:
    """Whether an eye space of this shape can be held to one eye (nakade).

    That is so when one point touches all the others, but for one that completes a square.
    `links` counts the pairs of neighbouring points, and `most_links` those of the busiest point.
    """
    has_square = links >= points
    return points <= LARGEST_DEAD_SHAPE and most_links + has_square >= points - 1


@kernel
def count_neighbours(board: Board, point: Point, colour: Colour) -> int:
    count = 0
    for neighbour in neighbours(board, point):
        count += board.colour[neighbour] == colour
    return count


@routine
def makes_dead_shape(board: Board, point: Point) -> bool:
    """Whether capturing the chain that a move makes would leave the captor only one eye."""
    board.colour[point] = colour = board.turn
    points, ends = 1, count_neighbours(board, point, colour)
    most_links, others = ends, neighbours(board, point)
    for i in range(4):
        chain, fresh = board.chain[others[i]], meets_chain(board, others, i, colour)
        points += fresh * board.stones[chain]
        if fresh and points <= LARGEST_DEAD_SHAPE:
            for _ in range(board.stones[chain]):
                links = count_neighbours(board, chain, colour)
                ends, most_links = ends + links, max(most_links, links)
                chain = board.next[chain]
    board.colour[point] = EMPTY
    return is_dead_shape(points, ends // 2, most_links)


@routine
def lies_in_one_eye(board: Board, point: Point) -> bool:
    """Whether each enemy chain around a self-atari shares a liberty with it.

    If one does not, it is an outside wall, and the sacrifice would only break a seki.
    """
    liberties_if_played(board, point, board.turn)
    liberty = last_liberty(board, point)
    for stone in neighbours(board, point):
        for _ in range((board.colour[stone] == board.turn) * board.stones[board.chain[stone]]):
            for neighbour in neighbours(board, stone):
                chain = board.chain[neighbour]
                shares = has_liberty(board, chain, point) | has_liberty(board, chain, liberty)
                if (board.colour[neighbour] == opponent(board.turn)) & (not shares):
                    return False
            stone = board.next[stone]
    return True


@kernel
def is_pointless_sacrifice(board: Board, point: Point) -> bool:
    """A self-atari that is no throw-in and kills nothing. Avoiding these leaves a seki alone."""
    if not is_self_atari(board, point):
        return False
    return not (makes_dead_shape(board, point) and lies_in_one_eye(board, point))


@kernel
def is_sound(board: Board, point: Point) -> bool:
    return is_legal(board, point) and not is_self_atari(board, point)


@kernel
def last_liberty(board: Board, chain: Point) -> Point:
    return liberty_after(board, chain, PASS)


@routine
def vital_point(board: Board, start: Point) -> Point:
    """The point that kills the eye space around an empty point, or PASS if none does.

    The space must have three to six points, and no stones of the player to move beside it.
    """
    # A dead shape lies within one step of its vital point, so that is `start` or a neighbour,
    # unless `start` is the far corner of a square, which another start makes up for.
    centre = start
    for neighbour in neighbours(board, start):
        if board.colour[neighbour] == EMPTY and (
            empty_neighbours(board, neighbour) > empty_neighbours(board, centre)
        ):
            centre = neighbour
    arms = empty_neighbours(board, centre)
    if arms < 2 or count_neighbours(board, centre, board.turn):
        return PASS
    corner, exits = PASS, 0
    for arm in neighbours(board, centre):
        if board.colour[arm] != EMPTY:
            continue
        if count_neighbours(board, arm, board.turn):
            return PASS
        for beyond in neighbours(board, arm):
            if board.colour[beyond] == EMPTY and beyond != centre:
                if corner != PASS and beyond != corner:
                    return PASS
                corner, exits = beyond, exits + 1
    closed = exits == 0 or (exits == 2 and empty_neighbours(board, corner) == 2)
    return centre if closed else PASS
