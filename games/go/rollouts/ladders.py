"""Reading a ladder: one line, in which each atari blocks the roomier way out."""

from optimistree.engine.kernels.jit import routine
from optimistree.games.go.rollouts.tactics import counter_capture, last_liberty, liberties_if_played
from optimistree.games.go.rules.board import (
    PASS,
    Board,
    Point,
    copy_board,
    is_legal,
    liberty_after,
    play,
)


@routine
def is_caught(board: Board, scratch: Board, move: Point, stone: Point) -> bool:
    """Whether a stone is lost after a legal move that ataris its chain, or runs from atari."""
    copy_board(scratch, board)
    prey = board.colour[stone]
    for _ in range(board.empties):
        if not is_legal(scratch, move):
            return bool(scratch.turn == prey)
        play(scratch, move)
        chain = scratch.chain[stone]
        liberties, move = scratch.liberties[chain], last_liberty(scratch, chain)
        if scratch.turn == prey:
            if liberties > 1 or counter_capture(scratch, chain) != PASS:
                return False
        elif liberties != 2:
            return bool(liberties == 1)
        else:
            other = liberty_after(scratch, chain, move)
            if liberties_if_played(scratch, other, prey) > liberties_if_played(scratch, move, prey):
                move = other
    return False
