"""Counting a game, with rollouts and a search, or a network, to say which stones are dead."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.games.go.player.playable import playable_points
from optimistree.games.go.player.reading import read_out
from optimistree.games.go.rollouts.survey import survey
from optimistree.games.go.rules.board import forget_moves
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Vertex

Mask: TypeAlias = NDArray[np.bool_]  # [row, column]

ROLLOUTS = 1000
DOUBT = 0.3  # a chain whose ownership is nearer to 0 than this is judged by its surroundings,
BENEFIT = 0.1  # which must lean against it by this much
SURE_ABOVE = 0.5  # a point's ownership for the side it is counted for: kept in three of four
NETWORK_DEAD, NETWORK_SURE = -0.2, 0.7  # the same by a network, whose stones in seki are near 0


@dataclass(frozen=True)
class Verdict:
    """The count of a game. `lead` is Black's, after komi, and the rest are [row, column] arrays.

    `dead` marks dead stones, and `seki` live ones that share a liberty which neither side can fill.
    `owners` is 1 for Black, -1 for White and 0 for neither. `unsettled` marks the points that
    further play could still give to someone else.
    """

    dead: Mask
    seki: Mask
    owners: NDArray[np.int8]
    unsettled: Mask
    lead: float


def judge(game: Game) -> Verdict:
    """Count the game as it stands. Passes and whose turn it is change nothing."""
    return by_the_rules(game, estimate_count(game, read=game.rules.agreement))


def by_the_rules(game: Game, verdict: Verdict) -> Verdict:
    """Where the rules have no agreement on dead stones, all that are on the board count."""
    return verdict if game.rules.agreement else recount(game, verdict, np.zeros_like(verdict.dead))


def estimate_count(game: Game, rollouts: int = ROLLOUTS, *, read: bool = False) -> Verdict:
    """The count once dead stones are gone, whether by agreement or by capture.

    With `read`, a search settles the groups on which the rollouts are split.
    """
    board, stones, chains = game.board("b"), game.stones, game.chains
    forget_moves(board[0])
    surveyed = survey(board, rollouts, alternate=True)
    ownership, dead = surveyed.ownership.astype(float), np.zeros(stones.shape, np.bool_)
    if read and (split := (abs(ownership) < SURE_ABOVE) & (stones != 0)).any():
        ownership = read_out(game, grow(grow(split)), float(surveyed.leads.mean()))
    for chain in np.unique(chains[stones != 0]):
        own = chains == chain
        dead[own] = _is_dead(own, ownership * stones[own][0])
    return _verdict(game, dead, surveyed.neutral > 0.5, surveyed.ownership / SURE_ABOVE)


def count_by_ownership(game: Game, ownership: NDArray[np.float64]) -> Verdict:
    """The count once the stones that a network takes for dead are gone."""
    stones, chains = game.stones, game.chains
    kept = np.bincount(chains.ravel(), (ownership * stones - NETWORK_DEAD).ravel())
    unplayable = ~playable_points(game, "b") & ~playable_points(game, "w")
    return _verdict(game, (kept[chains] < 0) & (stones != 0), unplayable, ownership / NETWORK_SURE)


def _verdict(game: Game, dead: Mask, unfilled: Mask, sureness: NDArray[np.floating]) -> Verdict:
    """A point is settled if its `sureness` reaches 1 for its owner, or if it stays `unfilled`."""
    stones, chains = game.stones, game.chains
    owners = area(stones, dead)
    shared = unfilled & (owners == 0)
    seki = np.isin(chains, chains[grow(shared)]) & (stones != 0) & ~dead
    unsettled = (sureness * owners < 1) & ~shared
    return recount(game, Verdict(dead, seki, owners, unsettled, 0), dead)


def recount(game: Game, verdict: Verdict, dead: Mask) -> Verdict:
    """The count if these stones are the dead ones."""
    stones, seki = game.stones, verdict.seki & ~dead
    owners = area(stones, dead)
    points = int(owners.sum())
    if game.rules.territory:
        empty = (stones == 0) | dead
        owners[empty & _flood(seki, empty)] = 0  # the eyes of a seki are no territory
        prisoners = game.captures["b"] - game.captures["w"] - int(stones[dead].sum())
        points = int(owners[empty].sum()) + prisoners
    return replace(verdict, dead=dead, seki=seki, owners=owners, lead=points - game.compensation)


def _is_dead(chain: Mask, ownership: NDArray[np.float64]) -> bool:
    """Rollouts defend badly, and let many a dead group out. So a doubt goes to the surroundings."""
    kept = ownership[chain].mean()
    if abs(kept) < DOUBT:
        kept = ownership[grow(grow(grow(chain)))].mean() + BENEFIT
    return bool(kept < 0)


def area(stones: NDArray[np.int8], dead: Mask) -> NDArray[np.int8]:
    """Each point's owner: its live stone, or the one colour that it reaches over empty points."""
    live = np.where(dead, 0, stones)
    black, white = (_flood(live == sign, live == 0) for sign in (1, -1))
    return np.asarray(black.astype(np.int8) - white)


def grow(mask: Mask) -> Mask:
    """The points of a mask and their neighbours."""
    grown = mask.copy()
    grown[1:] |= mask[:-1]
    grown[:-1] |= mask[1:]
    grown[:, 1:] |= mask[:, :-1]
    grown[:, :-1] |= mask[:, 1:]
    return grown


def vertices(mask: Mask) -> list[Vertex]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _flood(reached: Mask, open_points: Mask) -> Mask:
    while (new := grow(reached) & open_points & ~reached).any():
        reached = reached | new
    return reached
