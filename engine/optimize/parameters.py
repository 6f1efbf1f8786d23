"""Named parameters: real, integer, logarithmic and categorical.

Each lies along an axis. With real ones alone, the space is a box. With others it is a partition,
whose cuts fall between the values, so that a cell of one point is never split.
"""

import itertools
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Log:
    """A parameter from `low` to `high`, both included, that is searched on a logarithmic scale."""

    low: float
    high: float
    integer: bool = field(default=False, kw_only=True)


class Span(NamedTuple):
    """A part of one axis."""

    low: float
    high: float
    middle: float


@dataclass(frozen=True)
class Real:
    low: float
    high: float
    log: bool = False

    size = math.inf

    @property
    def whole(self) -> Span:
        return self._span(self._place(self.low), self._place(self.high))

    def split(self, span: Span, arity: int) -> list[Span]:
        edges = [span.low + (span.high - span.low) * i / arity for i in range(arity + 1)]
        parts = [self._span(*ends) for ends in itertools.pairwise(edges)]
        if arity % 2:  # or rounding would make a second point of the same one
            parts[arity // 2] = parts[arity // 2]._replace(middle=span.middle)
        return parts if len({self.value(part.middle) for part in parts}) == arity else []

    def value(self, place: float) -> Any:
        return min(max(10**place if self.log else place, self.low), self.high)

    def describe(self) -> Any:
        return {"low": self.low, "high": self.high, "log": self.log}

    def read(self, stored: Any) -> Any:
        if not self.low <= stored <= self.high:
            raise ValueError(f"{stored} is not from {self.low} to {self.high}")
        return float(stored)

    def _place(self, value: float) -> float:
        return math.log10(value) if self.log else value

    def _span(self, low: float, high: float) -> Span:
        return Span(low, high, low / 2 + high / 2)


@dataclass(frozen=True)
class Discrete:
    """Its axis is the positions in `values`. A span includes both of its ends."""

    values: Sequence[Any]
    ordered: bool = True  # whether neighbours are alike; if not, one cut parts them all
    log: bool = False  # for a range of step 1

    @property
    def size(self) -> float:
        return len(self.values)

    @property
    def whole(self) -> Span:
        return self._span(0, len(self.values) - 1)

    def split(self, span: Span, arity: int) -> list[Span]:
        if not self.ordered:
            starts = set(range(int(span.low), int(span.high) + 2))
        else:
            inner = (round(self._along(span.low, span.high, i / arity)) for i in range(1, arity))
            starts = {int(span.low), *inner, int(span.high) + 1}
        parts = [self._span(low, end - 1) for low, end in itertools.pairwise(sorted(starts))]
        return parts if parts[1:] else []

    def value(self, place: float) -> Any:
        return self.values[int(place)]

    def describe(self) -> Any:
        if isinstance(values := self.values, range):
            return {"low": values[0], "high": values[-1], "step": values.step, "log": self.log}
        return {"choices": values}

    def read(self, stored: Any) -> Any:
        values = self.values
        known = values if isinstance(values, range) else list(map(_with_lists, values))
        if stored not in known:
            raise ValueError(f"{stored!r} is not in {values}")
        return values[known.index(stored)]

    def _along(self, low: float, high: float, share: float) -> float:
        """The place that far from the start of position `low` to the end of position `high`."""
        if not self.log:
            return low + (high + 1 - low) * share
        shift = self.values[0] - 0.5
        return float((low + shift) * ((high + 1 + shift) / (low + shift)) ** share - shift)

    def _span(self, low: int, high: int) -> Span:
        return Span(low, high, min(max(int(self._along(low, high, 0.5)), low), high))


def _with_lists(value: Any) -> Any:
    """As JSON returns it."""
    return list(map(_with_lists, value)) if isinstance(value, tuple | list) else value


class Cell(NamedTuple):
    spans: tuple[Span, ...]
    turn: int  # the axis to cut next, if it can be


class Parameters:
    """The `Partition` of a user's dictionary of parameters. A point is a dictionary of values."""

    def __init__(self, given: Mapping[Any, Any], arity: int) -> None:
        if not given:
            raise ValueError('name at least one parameter, such as {"rate": (0, 1)}')
        self.axes = {name: _axis(name, kind) for name, kind in given.items()}
        self.root = Cell(tuple(axis.whole for axis in self.axes.values()), 0)
        self.size = math.prod(float(axis.size) for axis in self.axes.values())
        self._arity = arity

    def split(self, cell: Cell) -> list[Cell]:
        axes, spans = list(self.axes.values()), cell.spans
        for i in (*range(cell.turn, len(axes)), *range(cell.turn)):
            if parts := axes[i].split(spans[i], self._arity):
                return [Cell((*spans[:i], part, *spans[i + 1 :]), i + 1) for part in parts]
        return []

    def point(self, cell: Cell) -> dict[Any, Any]:
        return self.at([span.middle for span in cell.spans])

    def diameter(self, cell: Cell) -> float:
        return math.hypot(*(span.high - span.low for span in cell.spans))

    def at(self, places: Sequence[float]) -> dict[Any, Any]:
        pairs = zip(self.axes.items(), places, strict=True)
        return {name: axis.value(place) for (name, axis), place in pairs}


def _axis(name: Any, given: Any) -> Real | Discrete:
    try:
        if isinstance(given, Log):
            return _logarithmic(given)
        if isinstance(given, tuple) and len(given) == 2 and all(map(_is_number, given)):
            return Real(*_limits(*given))
        return _listed(given)
    except ValueError as error:
        raise ValueError(f"the parameter {name!r} is {given!r}: {error}") from None


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _limits(low: Any, high: Any) -> tuple[float, float]:
    if not (_is_number(low) and _is_number(high) and 0 <= high - low < math.inf):
        raise ValueError("its bounds must be finite numbers, and the low one first")
    return float(low), float(high)


def _logarithmic(given: Log) -> Real | Discrete:
    low, high = _limits(given.low, given.high)
    if low <= 0:
        raise ValueError("a logarithmic scale must start above 0")
    if not given.integer:
        return Real(low, high, log=True)
    if not (low.is_integer() and high.is_integer()):
        raise ValueError("the bounds of an integer must be whole numbers")
    return Discrete(range(int(low), int(high) + 1), log=True)


def _listed(given: Any) -> Discrete:
    if not isinstance(given, range | list | tuple | set | np.ndarray) or not len(given):
        raise ValueError("give (low, high), Log(low, high), a range, or a list of choices")
    if isinstance(given, range):
        return Discrete(given)
    values = [each.tolist() if isinstance(each, np.generic) else each for each in given]
    if not all(map(_is_number, values)):
        # A set of strings has another order in each process.
        return Discrete(sorted(values, key=repr) if isinstance(given, set) else values, False)
    if len(values) == 2 and not isinstance(given, set):
        pair = f"{values[0]}, {values[1]}"
        raise ValueError(f"write ({pair}) for any number between them, or {{{pair}}} for those two")
    return Discrete(sorted(set(values)))
