"""The last moves of a finished game, which fill dame, protect and pass, and change no border.

The count tells how these positions end. Rollouts would only blur it: they let dead stones live, and
under territory rules they know neither who gets the last dame, nor that protecting costs a point.
"""

import numpy as np

from optimistree.games.go.player.endgame import agreed_count
from optimistree.games.go.player.scoring import Mask, area
from optimistree.games.go.review.mistakes import (
    POINT_VALUE,
    STANDARD_ERRORS,
    Evaluation,
    Evaluations,
)
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move, parse_move

REFUTED = 0.75  # a search that gives the mover this much more than the count has found something


def apply_count(game: Game, evaluations: Evaluations) -> None:
    """Carry the final figures back over those moves, as far as one that missed a win."""
    final = evaluations.get(len(game.moves))
    if not game.over or final is None or (count := agreed_count(game)) is None:
        return
    owners = area(game.stones, count.dead)
    for number, (side, move) in reversed(list(enumerate(game.moves))):
        searched = evaluations.get(number)
        if searched is None or not _has_final_borders(game, number, count.dead):
            return
        sign, best = 1 if side == "b" else -1, parse_move(searched.line[0], game.size)
        # A point that the count gives to the mover anyway is no gain, whatever rollouts say.
        may_gain = best != move and (best is None or owners[best] != sign)
        if may_gain and sign * (searched.win_rate - final.win_rate) > REFUTED:
            return
        error = _error(searched, final)
        evaluations[number] = Evaluation(final.win_rate, final.lead, [format_move(move)], error)


def _has_final_borders(game: Game, number: int, dead: Mask) -> bool:
    """Whether only live stones were added after so many moves, and no other point changed hands."""
    stones = game.at(number).stones
    changed = area(stones, dead) != area(game.stones, dead)
    return not np.where(stones != game.stones, dead | (stones != 0), changed).any()


def _error(searched: Evaluation, final: Evaluation) -> float:
    """So wide that the step from a search's figures to the count's is no mistake of the move."""
    step = abs(searched.win_rate - final.win_rate) + POINT_VALUE * abs(searched.lead - final.lead)
    return round(searched.standard_error + step / STANDARD_ERRORS, 4)
