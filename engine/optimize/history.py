"""The evaluations that a search has made, by point, so that it pays for none of them twice.

A box's cells have distinct points, so a search of one needs this only to resume from a file. In a
partition, a part often has the same point as the whole.
"""

from collections import deque
from collections.abc import Hashable
from typing import Any

import numpy as np


class History:
    """An `exact` function has one value at a point. Each of a noisy one's values is used once."""

    def __init__(self, exact: bool, waiting: deque[int]) -> None:
        self.points: list[Any] = []
        self.values: list[float] = []
        self._exact, self._waiting = exact, waiting
        self._known: dict[Hashable, list[float]] = {}
        self._open: dict[int, tuple[Hashable, Any]] = {}  # each query's key and point
        self._sharing: dict[Hashable, list[int]] = {}  # the queries that one evaluation answers

    def recall(self, query: int, point: Any) -> float | None:
        """A known value for a new query. Else it joins the `waiting`, unless its point is there."""
        key = _key(point)
        if values := self._known.get(key):
            return values[0] if self._exact else values.pop(0)
        if key not in self._sharing:
            self._open[query] = key, point
            self._waiting.append(query)
        if self._exact:
            self._sharing.setdefault(key, []).append(query)
        return None

    def add(self, query: int, value: float) -> list[int]:
        """Note a query's value, and return all the queries that it answers."""
        key, point = self._open.pop(query)
        self.points.append(point)
        self.values.append(value)
        if self._exact:
            self._known[key] = [value]
        return self._sharing.pop(key, [query])

    def add_unasked(self, point: Any, value: float) -> None:
        self.points.append(point)
        self.values.append(value)
        self._known.setdefault(_key(point), []).append(value)

    def waiting_for(self, point: Any) -> int | None:
        key = _key(point)
        return next((query for query in self._waiting if self._open[query][0] == key), None)


def _key(point: Any) -> Hashable:
    """Equal for equal points. One that cannot be compared is taken to differ from all others."""
    if isinstance(point, np.ndarray):
        point = point.tolist()
    elif isinstance(point, dict):
        point = tuple(point.items())
    elif isinstance(point, set):
        point = frozenset(point)
    key: Hashable = tuple(point) if isinstance(point, list) else point
    try:
        hash(key)
    except TypeError:
        return tuple(map(_key, key)) if isinstance(key, tuple) else object()
    return key
