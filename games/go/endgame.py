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
from optimistree.games.go.evaluator import win_rate
from optimistree.games.go.game import Game
from optimistree.games.go.notation import Side
from optimistree.games.go.scoring import Mask, Verdict, judge
from optimistree.games.go.superko import repeats
from optimistree.games.go.tactics import is_own_eye, is_sound

GLIMPSE = 32  # rollouts that tell whether the end is near enough for a proper count
NEAR = 0.1  # the share of the board that may still be open then
SETTLED_FOCUS, PASS_FOCUS = 0.02, 100.0  # factors on priors
CLEARLY_BETTER = 0.1  # a difference in value that overrules the count
HOPELESS, RESIGN_VISITS = 0.04, 200


@dataclass(frozen=True)
class Endgame:
    """A position that is nearly settled, as the side to move sees it."""

    finished: bool  # no point is left that is worth a move
    losing: bool  # by the count as it stands
    focus: NDArray[np.float32]  # for `Position.focus`


def assess(game: Game, side: Side) -> Endgame | None:
    """None while the end is far."""
    playable = np.zeros(count_points(game.size), np.bool_)
    _mark_playable(game.board(side), game.history, playable)

    def worth_a_move(verdict: Verdict) -> Mask:
        return np.asarray(verdict.unsettled & playable[game.points])

    if worth_a_move(judge(game, GLIMPSE)).mean() > NEAR:
        return None
    verdict = judge(game)
    finished = not worth_a_move(verdict).any()
    focus = np.full(len(playable), SETTLED_FOCUS, np.float32)
    focus[game.points[verdict.unsettled]] = 1
    focus[PASS] = PASS_FOCUS if finished else SETTLED_FOCUS
    return Endgame(finished, (verdict.lead if side == "b" else -verdict.lead) < 0, focus)


def pick(choices: list[Choice], endgame: Endgame | None) -> Choice:
    """The most visited move, or the pass if the game is over or every move does harm."""
    passing = next(choice for choice in choices if choice.action == PASS)
    move = next((choice for choice in choices if choice.action != PASS), passing)
    if endgame is not None and endgame.finished:
        needed = move.value > passing.value + CLEARLY_BETTER and move is choices[0]
        return move if needed or (endgame.losing and move.value > 0.5) else passing
    harmful = passing is choices[0] and passing.value > move.value + CLEARLY_BETTER
    return passing if harmful else move


def is_hopeless(game: Game, choices: list[Choice]) -> bool:
    """Never early in a game, where a handicap alone can make every rollout a loss."""
    under_way = len(game.moves) >= game.size**2 / 3
    sure = sum(choice.visits for choice in choices) >= RESIGN_VISITS
    return under_way and sure and win_rate(choices[0].value) < HOPELESS


@entry
def _mark_playable(
    boards: NDArray[Any], history: NDArray[np.uint64], playable: NDArray[np.bool_]
) -> None:
    board = boards[0]
    for point in board.empty[: board.empties]:
        sensible = is_sound(board, point) and not is_own_eye(board, point)
        playable[point] = sensible and not repeats(board, point, history)
