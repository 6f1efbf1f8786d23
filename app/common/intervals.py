"""Intervals, and what a match's score says about strength. A draw counts as half a win."""

import math
import statistics

SPRT_BOUND = math.log(0.95 / 0.05)  # for error rates of 5% each way


def mean_error(values: list[float]) -> float:
    """Half of a mean's 95% interval, by Student's t."""
    from scipy import special  # not before it is needed, for it would delay the first move

    spread = statistics.stdev(values) / math.sqrt(len(values))
    return spread * float(special.stdtrit(len(values) - 1, 0.975))


def elo(win_rate: float) -> float | None:
    """The rating difference that gives this win rate; None where it is infinite."""
    return 400 * math.log10(win_rate / (1 - win_rate)) if 0 < win_rate < 1 else None


def describe_elo(win_rate: float) -> str:
    difference = elo(win_rate)
    return f"{difference:+.0f}" if difference is not None else "+inf" if win_rate else "-inf"


def log_likelihood_ratio(points: float, games: int, elo0: float, elo1: float) -> float:
    """The evidence that the difference is `elo1` rather than `elo0` (Wald 1945)."""
    p0, p1 = (1 / (1 + 10 ** (-difference / 400)) for difference in (elo0, elo1))
    return points * math.log(p1 / p0) + (games - points) * math.log((1 - p1) / (1 - p0))
