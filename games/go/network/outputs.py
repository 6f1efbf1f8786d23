"""From a network's raw outputs to probabilities and points, for Black."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.network.leaves import Context, Leaf
from optimistree.games.go.network.network import Network, Outputs
from optimistree.games.go.rules.board import BLACK, PASS

ROOT_OPTIMISM = 0.2  # the share of the optimistic policy, in networks that have one


class Scales(NamedTuple):
    """How one network's score channels are to be read."""

    version: int
    mean: float
    spread: float
    lead: float
    time_left: float
    win_error: float
    score_error: float


class Values(NamedTuple):
    win: float
    loss: float  # the rest is the chance of a game with no result
    lead: float
    score: float  # the mean of the final score, which is larger than the lead
    square: float  # the mean of its square
    time_left: float  # until the winner is known. These three are -1 before version 9.
    win_error: float  # how far the network expects a short search to move its figures
    score_error: float


def scales_of(network: Network) -> Scales:
    return Scales(network.version, *map(float, network.multipliers[1:]))


def as_arguments(outputs: Outputs) -> Outputs:
    """In the one layout that the kernels are compiled for."""
    return Outputs(*[np.ascontiguousarray(each, np.float32) for each in outputs])


@kernel
def sign_of(leaf: Leaf) -> float:
    return 1.0 if leaf.board.turn == BLACK else -1.0


@kernel
def softplus(x: float) -> float:
    return x if x > 40 else math.log1p(math.exp(x))


@kernel
def error_of(version: int, raw: float, scale: float) -> float:
    return math.sqrt(scale * (softplus(raw / 2) ** 2 if version >= 14 else softplus(raw)))


@routine
def read_values(setup: Any, leaf: Leaf, scales: Scales, outputs: Outputs, row: int) -> Values:
    logits, scores, sign = outputs.outcome, outputs.scores, sign_of(leaf)
    void = -math.inf if setup.superko and not setup.territory else np.float64(logits[row, 2])
    top = max(logits[row, 0], logits[row, 1], void)
    own, other = math.exp(logits[row, 0] - top), math.exp(logits[row, 1] - top)
    total = own + other + math.exp(void - top)
    win, loss = (own / total, other / total) if sign > 0 else (other / total, own / total)
    mean, spread = scores[row, 0] * scales.mean, softplus(1.0 * scores[row, 1]) * scales.spread
    time_left = win_error = score_error = -1.0
    if scales.version >= 9:
        time_left = softplus(1.0 * scores[row, 3]) * scales.time_left
        win_error, score_error = softplus(1.0 * scores[row, 4]), 10 * softplus(1.0 * scores[row, 5])
    if scales.version >= 10:
        win_error = error_of(scales.version, 1.0 * scores[row, 4], scales.win_error)
        score_error = error_of(scales.version, 1.0 * scores[row, 5], scales.score_error)
    decided = win + loss  # a game with no result scores 0
    lead, square = sign * scores[row, 2] * scales.lead * decided, (mean**2 + spread**2) * decided
    return Values(win, loss, lead, sign * mean * decided, square, time_left, win_error, score_error)


@kernel
def ownership_at(context: Context, leaf: Leaf, outputs: Outputs, row: int, index: int) -> float:
    """The hyperbolic tangent of the raw output, which is quicker by way of `exp`."""
    raw = outputs.ownership[row, context.places[leaf.symmetry, context.points[index]]]
    return sign_of(leaf) * (1 - 2 / (math.exp(raw + raw) + 1))


@kernel
def blend(plain: float, optimistic: float, optimism: float) -> float:
    return plain + (optimistic - plain) * optimism


@routine
def read_policy(
    context: Context,
    leaf: Leaf,
    outputs: Outputs,
    row: int,
    optimism: float,
    least: int,
    odds: NDArray[np.float32],
) -> None:
    """Give each move of at least this status its odds, up to 1, and each other point 0."""
    policy, passing, second = outputs.policy, outputs.passing, min(1, outputs.policy.shape[2] - 1)
    top = odds[PASS] = blend(passing[row, 0], passing[row, second], optimism)
    for point in context.points:
        place = context.places[leaf.symmetry, point]
        odds[point] = blend(policy[row, place, 0], policy[row, place, second], optimism)
        top = max(top, odds[point] if leaf.status[point] >= least else top)
    for point in range(len(odds)):
        # The floor keeps a move's odds above 0, however sure the network is.
        logit = np.float32(-60 if odds[point] - top < -60 else odds[point] - top)
        odds[point] = math.exp(logit) if leaf.status[point] >= least else 0
