"""Where the points are: in a box, or in a partition. Named parameters make either."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.checks import between
from optimistree.engine.optimize.parameters import Parameters, Real
from optimistree.engine.optimize.tree import ROOT, Floats, Tree

FEWEST_FLOATS = 8  # between an axis's bounds, for it to be cut; (0.3, 0.1 + 0.2) are equal bounds


class Partition(Protocol):
    """Your own space, as cells of any type. DOO, HOO and Zooming also need `diameter(cell)`."""

    @property
    def root(self) -> Any:
        """The whole space."""

    def split(self, cell: Any) -> Sequence[Any]:
        """The parts of a cell; none, if it is a single point."""

    def point(self, cell: Any) -> Any:
        """The point that stands for the cell, as the function takes it; the same each time."""


Domain: TypeAlias = ArrayLike | Mapping[str, Any] | Partition


class Smoothness(NamedTuple):
    """The user's promise that f* - f(x) ≤ factor · distance(x, x*)^power."""

    factor: float
    power: float

    @classmethod
    def of(cls, given: Any) -> "Smoothness":
        terms = (given, 1) if np.ndim(given) == 0 else given
        if given is None or len(terms) != 2:
            raise ValueError(
                "this method needs smoothness=(c, power), such that the function is within "
                "c * distance**power of its optimum. If you know none, use soo, direct or stosoo"
            )
        return cls(between("smoothness", terms[0], 0), between("smoothness's power", terms[1], 0))

    def delta(self, diameter: Any) -> Any:
        return self.factor * diameter**self.power


class Box:
    """Cells are cut into equal slices, and their points are their centres.

    An axis with equal bounds is fixed. The tree knows only the others, which `axes` counts.
    """

    parameters: Parameters | None = None

    def __init__(self, bounds: Any) -> None:
        self.given = given = _checked_bounds(bounds)
        self.dimensions, self._centre = len(given), (given / 2).sum(axis=1)
        free = _floats_between(given) >= FEWEST_FLOATS
        self.is_point = not free.any()
        # A tree with no axes would be a partition's, so a point keeps one that is never cut.
        self._free = np.flatnonzero(free) if free.any() else np.zeros(1, np.intp)
        self.bounds: Floats = given[self._free]
        self.axes, self.spans = len(self.bounds), self.bounds[:, 1] - self.bounds[:, 0]

    def cuts(self, arity: int) -> NDArray[np.int64]:
        """[level, axis]: the slices of each cut, down to the limit of floating point."""
        floats = 0 if self.is_point else _floats_between(self.bounds).min()
        return np.full((int(math.log(max(floats / 2, 1), arity)), self.axes), arity)

    def sides(self, cuts: NDArray[np.int64]) -> Floats:
        return np.asarray(self.spans / cuts.cumprod(axis=0, dtype=np.float64))

    def reader(self, tree: Tree) -> Callable[[int], Any]:
        """A function from a cell to its point, which the caller may keep or change."""
        centres = tree.centres
        if self.axes < self.dimensions:
            return lambda index: self._with_fixed_axes(centres[index])
        return lambda index: centres[index].copy()

    def points(self, tree: Tree, indices: NDArray[np.int32]) -> Any:
        centres = tree.centres.take(indices, axis=0)
        return self._with_fixed_axes(centres) if self.axes < self.dimensions else centres

    def together(self, points: list[Any]) -> Any:
        return np.reshape(points, (len(points), self.dimensions))

    def _with_fixed_axes(self, centres: Floats) -> Floats:
        points = np.full((*centres.shape[:-1], self.dimensions), self._centre)
        points[..., self._free] = centres
        return points


class NamedBox(Box):
    """Of real parameters alone. Its points are dictionaries."""

    parameters: Parameters

    def __init__(self, parameters: Parameters) -> None:
        super().__init__([(span.low, span.high) for span in parameters.root.spans])
        self.parameters = parameters

    def reader(self, tree: Tree) -> Callable[[int], Any]:
        centre = super().reader(tree)
        return lambda index: self.parameters.at(centre(index).tolist())

    def points(self, tree: Tree, indices: NDArray[np.int32]) -> Any:
        return list(map(self.parameters.at, super().points(tree, indices).tolist()))

    def together(self, points: list[Any]) -> Any:
        return list(points)


def _checked_bounds(bounds: Any) -> Floats:
    if hasattr(bounds, "lb"):  # SciPy's Bounds
        bounds = np.column_stack([bounds.lb, bounds.ub])
    try:
        pairs = np.array(bounds, np.float64, order="C")
    except (TypeError, ValueError):
        pairs = np.zeros(0)
    if pairs.shape[1:] != (2,) or not len(pairs):
        raise ValueError(
            "bounds must be a (low, high) pair for each axis, such as [(0, 1)], "
            f"a dictionary of parameters, or a partition with root, split and point; not {bounds!r}"
        )
    for axis, (low, high) in enumerate(pairs.tolist()):
        if not 0 <= high - low < math.inf:
            raise ValueError(
                f"the bounds of axis {axis} must be finite, and the low one first, "
                f"not ({low}, {high})"
            )
    return pairs


def _floats_between(bounds: Floats) -> Floats:
    return np.asarray((bounds[:, 1] - bounds[:, 0]) / np.spacing(np.abs(bounds).max(axis=1)))


def diagonals(spans: Floats, sides: Floats) -> Floats:
    """Of a box's cells, by depth. Within a level, the axes are cut one after another."""
    unit = spans.max() or 1.0  # or the squares might overflow
    squares = (np.vstack([spans, sides]) / unit) ** 2
    changes = np.diff(squares, axis=0).cumsum(axis=1)
    later = squares[:-1].sum(axis=1, keepdims=True) + changes
    return np.asarray(unit * np.sqrt(np.append(squares[0].sum(), later)))


class Cells:
    """A partition. A cell's parts are listed when its point is first wanted."""

    axes = dimensions = 0
    bounds = np.zeros((0, 2))

    def __init__(self, partition: Any, smoothness: Smoothness | None) -> None:
        for name in ("root", "split", "point", *(["diameter"] if smoothness else [])):
            if not hasattr(partition, name):
                raise ValueError(f"for this method, a partition needs `{name}`")
        self._partition, self._smoothness = partition, smoothness
        self.parameters = partition if isinstance(partition, Parameters) else None
        self._seen: dict[int, tuple[Any, list[Any]]] = {}  # each cell, and its parts

    def reader(self, tree: Tree) -> Callable[[int], Any]:
        return lambda index: self._partition.point(self._cell(tree, index))

    def points(self, tree: Tree, indices: NDArray[np.int32]) -> Any:
        return list(map(self.reader(tree), indices.tolist()))

    def together(self, points: list[Any]) -> Any:
        return list(points)

    def _cell(self, tree: Tree, index: int) -> Any:
        if index not in self._seen:
            cell, record = self._partition.root, tree.cells[index]
            if index != ROOT:
                parent = int(record["parent"])
                cell = self._seen[parent][1][index - tree.cells[parent]["child"]]
            parts = list(self._partition.split(cell))
            record["width"] = len(parts)
            if self._smoothness:
                diameter = between("a diameter", self._partition.diameter(cell), 0)
                record["delta"] = self._smoothness.delta(diameter)
            self._seen[index] = cell, parts
        return self._seen[index][0]


def space_of(domain: Domain, smoothness: Smoothness | None, arity: int) -> Box | Cells:
    if any(hasattr(domain, name) for name in ("root", "point")):
        return Cells(domain, smoothness)
    if not isinstance(domain, Mapping):
        return Box(domain)
    parameters = Parameters(domain, arity)
    if all(isinstance(axis, Real) for axis in parameters.axes.values()):
        return NamedBox(parameters)
    return Cells(parameters, smoothness)
