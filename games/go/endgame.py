"""When to pass and when to resign.

Once a game is decided, every move has the same value and the search has no reason to finish it.
So near the end, priors point at what is left to play, and at passing when nothing is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Choice
from optimistree.engine.jit import entry
from optimistree.games.go.board import PASS, count_points
from optimistree.games.go.game import Game
from optimistree.games.go.notation import SIDE_NAMES, Side
from optimistree.games.go.position import focus_on
from optimistree.games.go.scoring import ROLLOUTS, foresee, grow
from optimistree.games.go.superko import History, history_of, repeats
from optimistree.games.go.tactics import is_own_eye, is_sound

GLIMPSE = 32  # rollouts that tell whether the end is near enough for a proper count
NEAR = 0.1  # the share of the board that may still be open then
PASS_FOCUS = 100.0  # a factor on its prior
CLEARLY_BETTER = 0.1  # a difference in value that overrules the count
HOPELESS, RESIGN_VISITS = 0.04, 200


@dataclass(frozen=True)
class Endgame:
    """A position that is nearly settled, as the side to move sees it."""

    finished: bool  # no point is left that is worth a move
    losing: bool  # by the count as it stands
    must_capture: bool  # the other side has dead stones, which would count as alive
    focus: NDArray[np.float32]  # for `Position.focus`


def assess(
    game: Game, side: Side, *, cleanup: bool = False, rollouts: int = ROLLOUTS
) -> Endgame | None:
    """None while the end is far. In a `cleanup`, dead stones are to be captured."""
    playable = np.zeros(count_points(game.size), np.bool_)
    _mark_playable(game.board(side), history_of(game), playable)
    playable, sign = playable[game.points], 1 if side == "b" else -1
    if (foresee(game, min(max(rollouts // 4, 8), GLIMPSE)).unsettled & playable).mean() > NEAR:
        return None
    verdict = foresee(game, min(max(rollouts, GLIMPSE), ROLLOUTS))
    doomed = verdict.dead & (game.stones == -sign) & cleanup
    finished = not (verdict.unsettled & playable).any() and not doomed.any()
    focus = focus_on(game, verdict.unsettled | grow(doomed))
    if finished:
        focus[PASS] = PASS_FOCUS
    return Endgame(finished, sign * verdict.lead < 0, bool(doomed.any()), focus)


def may_pass(game: Game, side: Side, endgame: Endgame | None, *, cleanup: bool) -> bool:
    """Never among free handicap stones, which a server may ask for one `genmove` at a time."""
    if side == "b" and not game.edits and all(mover == "b" for mover, _ in game.moves):
        return False
    return not cleanup or (endgame is not None and not endgame.must_capture)


def pick(choices: list[Choice], endgame: Endgame | None, may_pass: bool) -> Choice:
    """The most visited move, or the pass if the game is over or every move does harm."""
    passing = next((choice for choice in choices if choice.action == PASS), choices[0])
    move = next((choice for choice in choices if choice.action != PASS), passing)
    if not may_pass:
        return move
    if endgame is not None and endgame.finished:
        needed = move.value > passing.value + CLEARLY_BETTER and move is choices[0]
        return move if needed or (endgame.losing and move.value > 0.5) else passing
    harmful = passing is choices[0] and passing.value > move.value + CLEARLY_BETTER
    return passing if harmful else move


def is_hopeless(game: Game, choices: list[Choice], win_rate: float) -> bool:
    """Never early in a game, where a handicap alone can make every rollout a loss."""
    patience = game.size**2 / 6 * (1 + min(game.handicap, 9) / 9)
    under_way = min(sum(mover == s for mover, _ in game.moves) for s in SIDE_NAMES) >= patience
    sure = sum(choice.visits for choice in choices) >= RESIGN_VISITS
    return under_way and sure and win_rate < HOPELESS


@entry
def _mark_playable(boards: NDArray[Any], history: History, playable: NDArray[np.bool_]) -> None:
    board = boards[0]
    for point in board.empty[: board.empties]:
        sensible = is_sound(board, point) and not is_own_eye(board, point)
        playable[point] = sensible and not repeats(board, point, history, len(history.keys))
