"""Calling a game's evaluator, and checking and ordering what it gives."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError
from optimistree.engine.kernels.jit import as_int, entry, kernel
from optimistree.engine.loop.attempts import Attempts, attempt
from optimistree.engine.problems.contract import Scale
from optimistree.engine.problems.evaluated.lazy import Lazy
from optimistree.engine.puct.jobs import LEAF, OPTION, Results, Shape

Floats = NDArray[np.float64]
UNBOUNDED = -math.inf, math.inf
SKIPPED = object()


def bounds_of(outcome_range: Sequence[float] | None) -> tuple[float, float]:
    if outcome_range is None:
        return UNBOUNDED
    scale = Scale.of("outcome_range", outcome_range)
    return scale.low, scale.high


def middle_of(bounds: tuple[float, float]) -> float:
    return 0.0 if bounds == UNBOUNDED else bounds[0] / 2 + bounds[1] / 2


def blank_results(shape: Shape, jobs: int, options: int) -> tuple[Results, Floats]:
    """With values in double precision, and the options' endings."""
    values, details = np.zeros((jobs, shape.values)), np.zeros((jobs, 0), np.int8)
    results = Results(np.zeros(jobs, LEAF), values, details, np.empty(options, OPTION))
    return results, np.empty((options, shape.values))


@contextlib.contextmanager
def inside(name: str) -> Iterator[None]:
    """A batch has no one path to blame."""
    try:
        yield
    except ProblemError:
        raise
    except Exception as error:
        raise ProblemError(f"in {name}, {type(error).__name__}: {error}") from error


def loaded(evaluate: Any) -> Any:
    """So that the loading does not count against an evaluation's time limit."""
    with inside("loading the evaluator"):
        return evaluate.loaded() if isinstance(evaluate, Lazy) else evaluate


def call_evaluate(
    evaluate: Callable[[Any], Any], batch: Any, attempts: Attempts, shape: Shape
) -> tuple[Any, Floats | None]:
    """Priors as they came, and values; or None for both, if the call was given up."""
    with inside("evaluate"):
        if (answer := attempt(attempts, evaluate, batch, skipped=SKIPPED)) is SKIPPED:
            return None, None
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise ProblemError(f"evaluate must return (priors, values), not {answer!r:.80}")
        return answer[0], as_payoffs(answer[1], len(batch), shape)


def as_payoffs(values: Any, count: int, shape: Shape) -> Floats:
    array = np.array(values, np.float64, order="C")
    if array.size != count * shape.values or (array.ndim > 1 and len(array) != count):
        each = f"{shape.values} payoffs" if shape.values > 1 else "one payoff"
        raise ProblemError(f"{count} positions need {each} each, not the shape {array.shape}")
    return _checked(array.reshape(count, shape.values), shape)


@kernel
def normalise(options: NDArray[Any]) -> None:
    """All may be 0, if a network gives the legal actions too little for a float to hold."""
    total = 0.0
    for option in options:
        total += option.prior if option.prior >= 0 else np.nan
    if not total < np.inf:
        raise ProblemError("priors must be finite and not negative; pass logits through a softmax")
    for option in options:
        option.prior = option.prior / total if total else 1 / len(options)


@kernel
def swap(options: NDArray[Any], endings: Floats, i: int, j: int) -> None:
    a, b = options[i], options[j]
    a.key, a.action, a.prior, b.key, b.action, b.prior = (
        b.key, b.action, b.prior, a.key, a.action, a.prior,
    )  # fmt: skip
    for k in range(endings.shape[1]):
        endings[i, k], endings[j, k] = endings[j, k], endings[i, k]


@entry
def rank_options(leaves: NDArray[Any], options: NDArray[Any], endings: Floats) -> None:
    """Turn each leaf's weights into priors, and put the largest first, by Shell's sort."""
    start = 0
    for leaf in leaves:
        end, gap = start + leaf.width, as_int(leaf.width)
        normalise(options[start:end])
        while gap > 1:
            gap = max(gap // 4, 1)
            for last in range(start + gap, end):
                i = last
                while i - gap >= start and options[i - gap].prior < options[i].prior:
                    swap(options, endings, i - gap, i)
                    i -= gap
        start = end


@entry
def first_outside(values: Floats, low: float, high: float) -> int:
    """The first row with a value outside the bounds, or -1. What rounding took out is put back."""
    slack = 1e-6 * (high - low)
    for row in range(len(values)):
        for i in range(values.shape[1]):
            value = values[row, i]
            if not (low - slack <= value <= high + slack and abs(value) < np.inf):
                return row
            values[row, i] = min(max(value, low), high)
    return -1


def _checked(values: Floats, shape: Shape) -> Floats:
    if (row := first_outside(values, *shape.bounds)) >= 0:
        value = values[row] if shape.values > 1 else values[row, 0]
        if not np.isfinite(value).all():
            raise ProblemError(f"a value must be a finite number, not {value}")
        raise ProblemError(
            f"{value} is outside outcome_range, {shape.bounds}; set that to None if it is unknown"
        )
    return values
