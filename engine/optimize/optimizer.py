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
    """Points that await their values."""

    points: Any  # [point, axis] for a box; else a list
    batch: Batch = field(repr=False)


@dataclass(frozen=True, eq=False)
class Optimum:
    """If no evaluation has given a number, `x` is None and `fun` is NaN."""

    x: Any
    fun: float  # for the noisy methods, a mean of the values at `x` or close by
    nfev: int
    message: str
    points: Any = field(repr=False)  # all that were evaluated, in the order of asking
    values: Floats = field(repr=False)


class Optimizer:
    """`domain` is a (low, high) pair for each axis, or a `Partition`.

    A box's cells are cut into `arity` slices. The search ends early if its tree fills `memory`.
    An optimiser can be copied and pickled.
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
        # The first ticket is the root's.
        self.tree.state["sign"], self.tree.state["tickets"] = -1 if minimize else 1, 1
        self._terms = self._rule()
        self._bind()
        self._asked = 0  # the tickets handed out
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

        One at a time, this is the published method. With more, it goes on from what it knows.
        """
        count = whole("count", count)
        tickets = self._returned.popleft() if self._returned else self._draw(count)
        if tickets[count:]:
            self._returned.appendleft(tickets[count:])
        if not (tickets := tickets[:count]):
            return None
        points = self.space.points(self.tree, self._cells[tickets.start : tickets.stop])
        return Trials(points, self._ledger.open(len(tickets), (), tickets))

    def tell(self, trials: Trials, values: ArrayLike) -> int:
        """Give one value for each point. Return how many counted: none, the second time."""
        numbers = as_numbers(values, trials.batch.rollouts)
        if (tickets := self._ledger.close(trials.batch)) is None:
            return 0
        self._values[tickets.start : tickets.stop] = numbers
        self._step(tickets.start, tickets.stop, 0)
        return len(tickets)

    def cancel(self, trials: Trials) -> None:
        """Give back points that will not be evaluated. They are the next to be asked for."""
        if (tickets := self._ledger.close(trials.batch)) is not None:
            self._returned.append(tickets)

    @property
    def awaited(self) -> int:
        """The points that were asked for, and neither told nor cancelled."""
        return self._ledger.rollouts

    def ready(self) -> int:
        """How many points can be asked for with no choice made while a value is awaited."""
        wanted = 0 if self._ledger.rollouts or self._returned else self._asked + 1
        drawn: int = self._step(0, 0, wanted)
        return drawn - self._asked + sum(map(len, self._returned))

    def run(
        self, function: Function, *, vectorized: bool = False, callback: Callback | None = None
    ) -> None:
        """Evaluate all the points not yet asked for. After an exception, another call goes on.

        This is ask and tell in whole rounds, with one compiled call for each.
        """
        step, point = self._step, self.space.reader(self.tree)
        # Python reaches one element of a memoryview sooner than one of an array.
        cells, values = cast(Any, self._cells.data), cast(Any, self._values.data)
        start = end = self._asked  # the tickets with values that the tree has yet to learn
        try:
            while (drawn := step(start, end, end + 1)) > end:
                start = end
                if vectorized:
                    points = self.space.points(self.tree, self._cells[start:drawn])
                    self._values[start:drawn] = as_numbers(function(points), drawn - start)
                    end = drawn
                    if callback and any(
                        map(callback, map(point, cells[start:end]), values[start:end])
                    ):
                        return
                while end < drawn:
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
        tickets = self.tree.tickets[: state["tickets"]]
        told = tickets["told"]
        points, values = self.space.points(self.tree, tickets["cell"][told]), tickets["value"][told]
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
        self._step = bind(type(self).STEP, self.tree, self._terms, then=(0, 0, 0))
        self._cells, self._values = self.tree.tickets["cell"], self.tree.tickets["value"]

    def _cuts(self, box: Box) -> NDArray[np.int64]:
        return box.cuts(self._arity)

    def _rule(self) -> Any:
        """The method's constants, for its kernels."""
        return ()

    def _recommend(self, cells: NDArray[Any]) -> int | None:
        """A cell that has values and did not fail, or None for the best point seen."""
        return None

    def _draw(self, count: int) -> range:
        start, end = self._asked, self._asked + count
        drawn = self._step(0, 0, end if self.space.axes else start + 1)
        # The cells of a user's partition must be looked into before any plan can build on them.
        while not self.space.axes and self._asked < drawn < end:
            self.space.points(self.tree, self._cells[self._asked : drawn])
            self._asked, drawn = drawn, self._step(0, 0, drawn + 1)
        self._asked = min(drawn, end)
        if self._asked == start:
            self._note_the_end()
        return range(start, self._asked)

    def _note_the_end(self) -> None:
        if self._ledger.rollouts or self._returned:
            return
        state, tickets = self.tree.state[0], len(self.tree.tickets)
        full = state["full"] or state["tickets"] == tickets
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
