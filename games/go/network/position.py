"""What goes to each worker once a move, and the keys by which the search knows positions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels.jit import entry, kernel
from optimistree.games.go.rules.board import Colour, Point, count_points
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side
from optimistree.games.go.rules.rule_sets import Ko
from optimistree.games.go.rules.superko import history_of

SETUP = np.dtype(
    [
        ("key", np.uint64),
        ("seed", np.uint64),
        ("komi", np.float64),  # with any points for a handicap
        ("captures", np.int64, 2),  # by each player
        ("barred_plies", np.int64),  # the most in `Position.barred`
        ("turn", np.uint8),
        ("superko", np.bool_),
        ("positional", np.bool_),
        ("suicide", np.bool_),
        ("territory", np.bool_),
        ("agreement", np.bool_),  # if not, two passes end the game with every stone alive
    ],
    align=True,
)


class Position(NamedTuple):
    """A network sees the last few moves and boards, so a worker replays the game."""

    setup: NDArray[np.uint8]  # the bytes of a SETUP
    start: NDArray[np.uint8]  # the bytes of a BOARD, after the last set-up stones
    moves: NDArray[np.uint16]  # the points played since
    white: NDArray[np.bool_]  # whether White played each
    keys: NDArray[np.uint64]  # these two are a `History`
    turn: NDArray[np.uint64]
    barred: NDArray[np.int32]  # [player, point] for how many plies the move is left out


def position_of(
    game: Game,
    side: Side,
    *,
    barred: NDArray[np.int32] | None = None,
    cleanup: bool = False,
    seed: int = 0,
) -> Position:
    """With `cleanup`, dead stones must be captured under area rules. `seed` draws symmetries."""
    rules, board, since = game.rules, game.board(side), max(game.edits, default=0)
    barred = np.zeros((2, count_points(game.size)), np.int32) if barred is None else barred
    captures = game.captures["b"], game.captures["w"]
    fields = {
        "key": _root_key(board, *captures),
        "seed": seed % 2**64,
        "komi": game.compensation_with(side),
        "captures": captures,
        "barred_plies": barred.max(),
        "turn": board[0]["turn"],
        "superko": rules.ko != Ko.SIMPLE,
        "positional": rules.ko == Ko.POSITIONAL,
        "suicide": rules.suicide,
        "territory": rules.territory,
        "agreement": rules.territory or (rules.agreement and not cleanup),
    }
    setup = np.zeros(1, SETUP)
    for name, value in fields.items():
        setup[name] = value
    points, played = game.points.tolist(), game.moves[since:]
    return Position(
        setup.view(np.uint8),
        game.at(since).board(side).view(np.uint8),
        np.array([points[move[0]][move[1]] if move else 0 for _, move in played], np.uint16),
        np.array([mover == "w" for mover, _ in played], np.bool_),
        *history_of(game),
        barred,
    )


def key_of(position: Position) -> int:
    """The key that an earlier search gave to the move that led here."""
    return int(position.setup.view(SETUP)["key"][0])


@kernel
def key_for(stones: np.uint64, turn: Colour, ko: Point, passes: int, black: int, white: int) -> Any:
    """`black` and `white` are captures. No position recurs with the same ones, so no key does."""
    state = np.uint64(turn | passes << 2 | ko << 4 | black << 16 | white << 40)
    return np.uint64(stones ^ scramble(~state)) | np.uint64(1)


@entry
def _root_key(boards: NDArray[Any], black: int, white: int) -> Any:
    board = boards[0]
    # Play may go on after the end, and then one more pass ends the game again.
    return key_for(board.hash, board.turn, board.ko, min(board.passes, 1), black, white)
