"""When to pass and when to resign.

Once a game is decided, every move has the same value and the search has no reason to finish it.
So near the end, priors point at what is left to play, and at passing when nothing is.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import Choice
from optimistree.games.go.player.playable import playable_points
from optimistree.games.go.player.position import focus_on
from optimistree.games.go.player.scoring import (
    ROLLOUTS,
    Mask,
    Verdict,
    area,
    estimate_count,
    grow,
    judge,
)
from optimistree.games.go.rules.board import PASS
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, other

QUICK_ROLLOUTS = 32  # rollouts that tell whether the end is near enough for a proper count
NEAR = 0.1  # the share of the board that may still be open then
DOUBTED = 0.3  # and the share on which rollouts may doubt the count of a finished game
LEAST_ROOM = 10  # empty points; in fewer, no group can be made to live
PASS_FOCUS = 100.0  # a factor on its prior
CLEARLY_BETTER = 0.1  # a difference in value that overrules the count


@dataclass(frozen=True)
class Endgame:
    """A position that is nearly settled, as the side to move sees it."""

    settled: bool  # no point is left that is worth a move, but to capture dead stones
    losing: bool  # by the count as it stands
    must_capture: bool  # the other side has dead stones, which might count as alive
    focus: NDArray[np.float32]  # for `Position.focus`
    komi: float | None  # under territory rules, makes a rollout's count of area the exact one
    result: float | None = None  # the lead, if the game is over

    @property
    def finished(self) -> bool:
        return self.settled and not self.must_capture


def assess(
    game: Game, side: Side, *, cleanup: bool = False, rollouts: int = ROLLOUTS
) -> Endgame | None:
    """None while the end is far. In a `cleanup`, dead stones are to be captured."""
    playable = playable_points(game, side)
    quick = estimate_count(game, min(max(rollouts // 4, 8), QUICK_ROLLOUTS))
    if _is_far(game, side, quick, playable):
        return None
    verdict = estimate_count(game, min(max(rollouts, QUICK_ROLLOUTS), ROLLOUTS))
    return _near_the_end(game, side, verdict, playable, cleanup)


def assess_verdict(game: Game, side: Side, verdict: Verdict, cleanup: bool) -> Endgame | None:
    """The same, from a count that is at hand."""
    playable = playable_points(game, side)
    far = _is_far(game, side, verdict, playable)
    return None if far else _near_the_end(game, side, verdict, playable, cleanup)


def _is_far(game: Game, side: Side, verdict: Verdict, playable: Mask) -> bool:
    return (verdict.unsettled & playable).mean() > NEAR or _is_early(game, side, verdict, playable)


def _near_the_end(
    game: Game, side: Side, verdict: Verdict, playable: Mask, cleanup: bool
) -> Endgame:
    sign = 1 if side == "b" else -1
    doomed = verdict.dead & (game.stones == -sign) & cleanup
    settled = not (verdict.unsettled & playable).any()
    focus = focus_on(game, verdict.unsettled | grow(doomed))
    if settled and not doomed.any():
        focus[PASS] = PASS_FOCUS
    exact = game.rules.territory and not verdict.unsettled.any()
    komi = _exact_komi(game, side, verdict) if exact else None
    return Endgame(settled, sign * verdict.lead < 0, bool(doomed.any()), focus, komi)


def agreed_count(game: Game) -> Verdict | None:
    """For a position in which both sides pass. None if they leave too much open for a count.

    The passes agree that the dead stones are dead, which rollouts that defend badly may doubt.
    """
    if not game.rules.agreement:
        return None
    verdict = judge(game)
    neutral = area(game.stones, verdict.dead) == 0
    return None if neutral.mean() > NEAR or verdict.unsettled.mean() > DOUBTED else verdict


def assess_ended(game: Game, side: Side) -> Endgame | None:
    """For a position in which both sides pass, if it can be counted."""
    # With no agreement, dead stones count as alive only once it is too late to capture them.
    verdict = judge(game) if game.over and not game.rules.agreement else agreed_count(game)
    if verdict is None:
        return None
    focus = focus_on(game, verdict.unsettled)
    focus[PASS] = PASS_FOCUS
    komi = _exact_komi(game, side, verdict) if game.rules.territory else None
    lead = verdict.lead if side == "b" else -verdict.lead
    return Endgame(True, lead < 0, False, focus, komi, lead if game.over else None)


def is_contested(game: Game, side: Side) -> bool:
    """Whether the other side has played on after a pass of ours, and capturing costs nothing.

    Such an opponent may not agree that its stones are dead.
    """
    if game.rules.territory or (side, None) not in game.moves:
        return False
    since = game.moves[game.moves.index((side, None)) :]
    return any(mover != side and move for mover, move in since)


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


def is_under_way(game: Game) -> bool:
    """Whether it is late enough to resign. Earlier, a handicap alone can make it look lost."""
    patience = game.size**2 / 6 * (1 + min(game.handicap, 9) / 9)
    return min(sum(mover == s for mover, _ in game.moves) for s in SIDE_NAMES) >= patience


def _is_early(game: Game, side: Side, verdict: Verdict, playable: Mask) -> bool:
    """Whether there is still room to play, though rollouts give all of it to one side.

    They do so after a few handicap stones on a small board. But loose stones do not make half of
    the board a territory, unless the other side concedes that by passing.
    """
    sign, empty = 1 if side == "b" else -1, game.stones == 0
    if not (game.stones == sign).any() and all(mover != side for mover, _ in game.moves):
        return bool(playable.any())
    room = grow(empty & ~grow(~empty & ~verdict.dead)) & playable
    owners = [-sign] if game.moves[-1:] == [(other(side), None)] else [sign, -sign]
    most = max(int((room & (verdict.owners == owner)).sum()) for owner in owners)
    return most > max(game.size**2 / 2, LEAST_ROOM)


def _exact_komi(game: Game, side: Side, verdict: Verdict) -> float:
    """Rollouts fill the dame, and the side to move gets the last of an odd number."""
    owners = area(game.stones, verdict.dead)
    odd = int((verdict.unsettled & (owners == 0)).sum() % 2)
    return int(owners.sum()) + (odd if side == "b" else -odd) - verdict.lead
