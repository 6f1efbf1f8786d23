"""What the end of a rollout is worth, with dynamic komi (Baudiš 2011).

Far ahead or behind, nearly every rollout has the same winner, and all moves look alike.
So half of a value is for winning, and half for winning under the nearest komi at which the game is
still open. The first half keeps the side that is ahead from risking the game for points.
"""

import math

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel
from optimistree.games.go.player.sums import area_histogram

MARGIN_SHARE = 0.03  # of a value; enough to make a decided game's moves sensible
UPSETS = 0.25  # a game is open while each side wins this share of the rollouts
Z = 1.959964  # standard deviations, for 95%


@kernel
def value_of_lead(lead: float, size: int) -> float:
    """Nearly 1 for a win by Black and nearly 0 for a loss; nearer, the wider the margin."""
    narrowness = size / (size + abs(lead))
    return float(0.5 + np.sign(lead) * (0.5 - MARGIN_SHARE * narrowness))


@kernel
def value_of(lead: float, extra_komi: float, size: int) -> float:
    return (value_of_lead(lead, size) + value_of_lead(lead - extra_komi, size)) / 2


def win_rate(value: float) -> float:
    """The chance of winning that a mean value stands for, if there was no extra komi."""
    return min(max((value - MARGIN_SHARE) / (1 - 2 * MARGIN_SHARE), 0.0), 1.0)


def wilson_interval(points: float, games: int) -> tuple[float, float]:
    """A 95% interval for the win rate, which stays sound at 0% and 100% (Wilson 1927)."""
    centre = (points + Z**2 / 2) / (games + Z**2)
    spread = Z * math.sqrt(points * (games - points) / games + Z**2 / 4) / (games + Z**2)
    return (centre - spread if points else 0.0), (centre + spread if points < games else 1.0)


def extra_komi(sums: NDArray[np.float64], komi: float, size: int) -> float:
    """The least to add to komi, or to take from it, for the summed rollouts to leave it open."""
    at_most = area_histogram(sums).cumsum()
    low, high = 2 * np.searchsorted(at_most, at_most[-1] * np.array([UPSETS, 1 - UPSETS])) - size**2
    return float(np.clip(komi, low - 0.5, high + 1.5)) - komi
