"""Ask and tell, for any optimiser, and the loop that evaluates a function in this process."""

import math
import reprlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.checks import whole
from optimistree.engine.kernels.jit import bind
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Batch
from optimistree.engine.optimize.allocation import allocate, restore, trim
from optimistree.engine.optimize.spaces import Box, Domain, Smoothness, space_of
from optimistree.engine.optimize.tree import NONE, Floats

Function = Callable[[Any], Any]
Callback = Callable[[Any, float], Any]  # given a point and its value; a true answer means stop

_BOUND = ("_step", "_cells", "_values")  # tied to the tree's arrays, so a copy needs its own


@dataclass(frozen=True, eq=False)
class Trials:
    """What an optimiser's `ask` returns: points to evaluate. Give it back to `tell`."""

    points: Any  # [point, axis] for a box; else a list
    batch: Batch = field(repr=False)  # by which the optimiser recognises them


@dataclass(frozen=True, eq=False)
class Optimum:
    """What `maximize` and `minimize` return. If every value was NaN, `x` is None and `fun` NaN."""

    x: Any  # the best point; for the noisy methods, the recommended one
    fun: float  # for the noisy methods, a mean of the values at `x` or close by
    nfev: int  # the number of evaluations
    message: str  # why the search ended
    points: Any = field(repr=False)  # all that were evaluated, in the order of asking
    values: Floats = field(repr=False)  # one for each of `points`


class Optimizer:
    """What all optimisers share. Each takes these options too, and can be copied and pickled.

    `domain` is a (low, high) pair for each axis, or a `Partition`. `budget` is the most
    evaluations. A box's cells are cut into `arity` slices. The search ends early if its tree
    reaches `memory` bytes.
    """

    STEP: ClassVar[Any]  # an entry around `tree.step`
    ARITY: ClassVar[int] = 3

    smoothness: Smoothness | None = None

    def __init__(
        self,
        domain: Domain,
        *,
        budget: int,
        minimize: bool = False,
        arity: int | None = None,
        memory: int = 2**32,
    ) -> None:
        self.budget, self.space = whole("budget", budget), space_of(domain, self.smoothness)
        self._arity = self.ARITY if arity is None else whole("arity", arity, 2)
        cuts = self._cuts(self.space) if isinstance(self.space, Box) else np.zeros((0, 0), np.int64)
        self.tree = allocate(
            self.space, cuts, self.smoothness, self.budget, whole("memory", memory)
        )
        # The first query is for the root cell.
        self.tree.state["sign"], self.tree.state["queries"] = -1 if minimize else 1, 1
        self._constants = self._rule()
        self._bind()
        self._asked = 0  # the queries handed out
        self._returned: deque[range] = deque()  # those of them that were cancelled
        self._ledger: Ledger[range] = Ledger()
        self._ended = "some of the budget is left"

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in _BOUND}
        return kept | {"tree": trim(self.tree)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tree=restore(state["tree"]))
        self._bind()

    def ask(self, count: int = 1) -> Trials | None:
        """At most this many points; None if the search is over, or must wait for values.

        Telling each value before the next `ask` gives the published method. Otherwise points are
        chosen from the values that have been told so far.
        """
        count = whole("count", count)
        queries = self._returned.popleft() if self._returned else self._new_queries(count)
        if queries[count:]:
            self._returned.appendleft(queries[count:])
        if not (queries := queries[:count]):
            return None
        points = self.space.points(self.tree, self._cells[queries.start : queries.stop])
        return Trials(points, self._ledger.open(len(queries), (), queries))

    def tell(self, trials: Trials, values: ArrayLike) -> int:
        """Give one value for each point. Return how many counted: none, the second time."""
        numbers = as_numbers(values, trials.batch.rollouts)
        if (queries := self._ledger.close(trials.batch)) is None:
            return 0
        self._values[queries.start : queries.stop] = numbers
        self._step(queries.start, queries.stop, 0)
        return len(queries)

    def cancel(self, trials: Trials) -> None:
        """Give back points that will not be evaluated. They are the next to be asked for."""
        if (queries := self._ledger.close(trials.batch)) is not None:
            self._returned.append(queries)

    @property
    def awaited(self) -> int:
        """The points that were asked for, and neither told nor cancelled."""
        return self._ledger.rollouts

    def ready(self) -> int:
        """How many points `ask` can give now that the serial method would have chosen too."""
        wanted = 0 if self._ledger.rollouts or self._returned else self._asked + 1
        planned: int = self._step(0, 0, wanted)
        return planned - self._asked + sum(map(len, self._returned))

    def most_awaited(self) -> int:
        """How many points may await their values at once, with little loss of precision.

        The tree gains one depth at most for each round trip, so about one point for each depth may
        be out. More may, if the budget still pays for several round trips at every possible depth.
        """
        depth, depths = int(self.tree.state["depth"][0]), len(self.tree.layers)
        return max(12, 5 * depth // 4, self.budget // (8 * depths))

    def run(
        self, function: Function, *, vectorized: bool = False, callback: Callback | None = None
    ) -> None:
        """Evaluate all the points not yet asked for. After an exception, another call goes on.

        This is ask and tell in whole rounds, with one compiled call for each.
        """
        step, point = self._step, self.space.reader(self.tree)
        # Python reaches one element of a memoryview sooner than one of an array.
        cells, values = cast(Any, self._cells.data), cast(Any, self._values.data)
        start = end = self._asked  # the queries with values that the tree has yet to learn
        try:
            while (planned := step(start, end, end + 1)) > end:
                start = end
                if vectorized:
                    points = self.space.points(self.tree, self._cells[start:planned])
                    self._values[start:planned] = as_numbers(function(points), planned - start)
                    end = planned
                    if callback and any(
                        map(callback, map(point, cells[start:end]), values[start:end])
                    ):
                        return
                while end < planned:
                    value = function(point(cells[end]))
                    values[end] = value if isinstance(value, float) else as_number(value)
                    end += 1
                    if callback and callback(point(cells[end - 1]), values[end - 1]):
                        return
            self._note_the_end()
        finally:
            self._asked = end
            step(start, end, 0)

    def result(self) -> Optimum:
        """The recommendation so far."""
        state = self.tree.state[0]
        queries = self.tree.queries[: state["queries"]]
        told = queries["told"]
        points, values = self.space.points(self.tree, queries["cell"][told]), queries["value"][told]
        message = "the budget is spent" if len(values) == self.budget else self._ended
        if state["best_cell"] == NONE:
            return Optimum(None, math.nan, len(values), "no value was a number", points, values)
        index, value = int(state["best_cell"]), state["best"]
        if (chosen := self._recommend(self.tree.cells[: state["cells"]])) is not None:
            cell = self.tree.cells[chosen]
            index, value = chosen, cell["total"] / cell["count"]
        x = self.space.reader(self.tree)(index)
        return Optimum(x, float(state["sign"] * value), len(values), message, points, values)

    def _bind(self) -> None:
        self._step = bind(type(self).STEP, self.tree, self._constants, then=(0, 0, 0))
        self._cells, self._values = self.tree.queries["cell"], self.tree.queries["value"]

    def _cuts(self, box: Box) -> NDArray[np.int64]:
        return box.cuts(self._arity)

    def _rule(self) -> Any:
        """The method's constants, for its kernels."""
        return ()

    def _recommend(self, cells: NDArray[Any]) -> int | None:
        """A cell that has values and did not fail, or None for the best point seen."""
        return None

    def _new_queries(self, count: int) -> range:
        start, end = self._asked, self._asked + count
        planned = self._step(0, 0, end if self.space.axes else start + 1)
        # The cells of a user's partition must be listed before the method can split them.
        while not self.space.axes and self._asked < planned < end:
            self.space.points(self.tree, self._cells[self._asked : planned])
            self._asked, planned = planned, self._step(0, 0, planned + 1)
        self._asked = min(planned, end)
        if self._asked == start:
            self._note_the_end()
        return range(start, self._asked)

    def _note_the_end(self) -> None:
        if self._ledger.rollouts or self._returned:
            return
        state, queries = self.tree.state[0], len(self.tree.queries)
        full = state["full"] or state["queries"] == queries
        self._ended = "the tree has filled its memory" if full else "no cell is left to evaluate"


def as_numbers(values: Any, count: int) -> Floats:
    numbers = np.asarray(values)
    if numbers.dtype == object and all(hasattr(each, "__float__") for each in numbers.flat):
        numbers = numbers.astype(np.float64)
    if numbers.size != count or numbers.dtype.kind not in "fiub":
        wanted = "one real number" if count == 1 else f"{count} real numbers, one for each point"
        raise ValueError(f"expected {wanted} from the function, not {reprlib.repr(values)}")
    return numbers.astype(np.float64, copy=False).ravel()


def as_number(value: Any) -> float:
    return float(value if isinstance(value, int) else as_numbers(value, 1)[0])
