"""Ask and tell, for any optimiser, and the loop that evaluates a function in this process."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.checks import whole
from optimistree.engine.kernels.jit import bind
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Batch
from optimistree.engine.optimize.allocation import allocate, restore, trim
from optimistree.engine.optimize.history import History
from optimistree.engine.optimize.spaces import Box, Domain, Smoothness, space_of
from optimistree.engine.optimize.tree import Floats
from optimistree.engine.optimize.values import Callback, Function, as_number, as_numbers

_BOUND = ("_step", "_cells", "_values")  # tied to the tree's arrays, so a copy needs its own


@dataclass(frozen=True, eq=False)
class Trials:
    """What an optimiser's `ask` returns: points to evaluate. Give it back to `tell`."""

    points: Any  # [point, axis] for bounds; else a list
    batch: Batch = field(repr=False)  # by which the optimiser recognises them


@dataclass(frozen=True, eq=False)
class Optimum:
    """What `maximize` and `minimize` return. If every value was NaN, `x` is None and `fun` NaN."""

    x: Any  # the best point; for the noisy methods, the recommended one
    fun: float  # for the noisy methods, a mean of the values at `x` or close by
    nfev: int  # the number of evaluations
    message: str  # why the search ended
    points: Any = field(repr=False)  # all that were evaluated
    values: Floats = field(repr=False)  # one for each of `points`


class Evaluation(NamedTuple):
    point: Any
    value: float
    step: int  # the optimiser's `steps` when it was told this value


class Optimizer:
    """What all optimisers share. Each takes these options too, and can be copied and pickled.

    `domain` is a (low, high) pair for each axis, a dictionary of parameters, or a `Partition`.
    `budget` is the most evaluations. A box's cells are cut into `arity` slices. The search ends
    early if its tree reaches `memory` bytes.
    """

    STEP: ClassVar[Any]  # an entry around `tree.step`
    ARITY: ClassVar[int] = 3
    EXACT: ClassVar[bool] = True  # whether a point has one value, and so needs one evaluation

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
        self._arity = self.ARITY if arity is None else whole("arity", arity, 2)
        self.budget = whole("budget", budget)
        self.space = space_of(domain, self.smoothness, self._arity)
        cuts = self._cuts(self.space) if isinstance(self.space, Box) else np.zeros((0, 0), np.int64)
        self.tree = allocate(
            self.space, cuts, self.smoothness, self.budget, whole("memory", memory)
        )
        # The first query is for the root cell.
        self.tree.state["sign"], self.tree.state["queries"] = -1 if minimize else 1, 1
        self._constants = self._rule()
        self._bind()
        self._asked = 0  # the queries taken from the tree
        self._waiting: deque[int] = deque()  # those of them that are yet to be handed out
        self._ledger: Ledger[Sequence[int]] = Ledger()
        self._history = None if self.space.axes else History(self.EXACT, self._waiting)
        self.steps = 0  # the times that a search with a history has asked its method to plan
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
        if not (queries := self._take(whole("count", count))):
            self._note_the_end()
            return None
        return Trials(self._points(queries), self._ledger.open(len(queries), (), queries))

    def tell(self, trials: Trials, values: ArrayLike) -> int:
        """Give one value for each point. Return how many counted: none, the second time."""
        numbers = as_numbers(values, trials.batch.rollouts)
        if (queries := self._ledger.close(trials.batch)) is None:
            return 0
        if isinstance(queries, range):
            self._values[queries.start : queries.stop] = numbers
            self._step(queries.start, queries.stop, 0)
        else:
            for query, value in zip(queries, numbers.tolist(), strict=True):
                self._tell_one(query, value)
        return len(queries)

    def cancel(self, trials: Trials | None = None) -> None:
        """Give back these points, or else all that are awaited. They are the next to be asked."""
        for batch in reversed(self._ledger.batches()) if trials is None else [trials.batch]:
            self._waiting.extendleft(reversed(self._ledger.close(batch) or ()))

    def resume(self, evaluations: Iterable[Evaluation]) -> None:
        """Take an earlier search's evaluations, in the order of their ending, into the budget.

        Planning at the same steps grows the same tree, whatever pool they were made on. From the
        first point that does not fit, the values are kept until the method asks for them.
        """
        if self._asked:
            raise ValueError("only a new optimiser can resume from a file")
        history = self._history = History(self.EXACT, self._waiting)
        fits = True
        for point, value, step in evaluations:
            while fits and self.steps < step and self._plan(history):
                pass
            self.steps, query = max(self.steps, step), history.waiting_for(point)
            if query is None:
                fits = False
                history.add_unasked(point, value)
            else:
                self._waiting.remove(query)
                self._tell_one(query, value)
        while not (fits or self._waiting) and self._plan(history):
            pass

    @property
    def finished(self) -> int:
        """The evaluations that have been told."""
        return len(self._history.values) if self._history else int(self.tree.state["told"][0])

    @property
    def awaited(self) -> int:
        """The points that were asked for, and neither told nor cancelled."""
        return self._ledger.rollouts

    def ready(self) -> int:
        """How many points `ask` can give now that the serial method would have chosen too."""
        wanted = int(not (self.awaited or self._waiting))
        if self._history:
            return self._fill(wanted)
        planned: int = self._step(0, 0, self._asked + wanted)
        return planned - self._asked + len(self._waiting)

    def most_awaited(self) -> int:
        """How many points may await their values at once, with little loss of precision.

        The tree gains one depth at most for each round trip, so about one point for each depth may
        be out. More may, if the budget still pays for several round trips at every possible depth.
        A small budget may have a quarter of itself out, since its user is waiting for every round.
        """
        depth, depths = int(self.tree.state["depth"][0]), len(self.tree.layers)
        return max(12, min(self.budget // 4, 26), 5 * depth // 4, self.budget // (8 * depths))

    def run(
        self, function: Function, *, vectorized: bool = False, callback: Callback | None = None
    ) -> None:
        """Evaluate all the points that are left. After an exception, another call goes on."""
        while count := self._fill(1):
            queries = list(itertools.islice(self._waiting, count if vectorized else 1))
            points = self._points(queries)
            if vectorized:
                values = as_numbers(function(points), count).tolist()
            else:
                values = [as_number(function(points[0]))]
            for value in values:
                self._tell_one(self._waiting.popleft(), value)
            if callback and stops(callback, self._points(queries), values):
                return
        if self._history or not self._run_rounds(function, vectorized, callback):
            self._note_the_end()

    def result(self) -> Optimum:
        """The recommendation so far."""
        state, (points, values) = self.tree.state[0], self._evaluated()
        message = "the budget is spent" if len(values) >= self.budget else self._ended
        if not (state["sign"] * values > -math.inf).any():
            return Optimum(None, math.nan, len(values), "no value was a number", points, values)
        if (chosen := self._recommend(self.tree.cells[: state["cells"]])) is not None:
            cell = self.tree.cells[chosen]
            x, value = self.space.reader(self.tree)(chosen), cell["total"] / cell["count"]
            return Optimum(x, float(state["sign"] * value), len(values), message, points, values)
        best = int(np.nanargmax(state["sign"] * values))
        x = points[best].copy() if isinstance(points, np.ndarray) else points[best]
        return Optimum(x, float(values[best]), len(values), message, points, values)

    def _run_rounds(self, function: Function, vectorized: bool, callback: Callback | None) -> bool:
        """Ask and tell in whole rounds, with one compiled call for each. True if told to stop."""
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
                    self._asked = end = planned
                    if callback:
                        step(start, end, 0)  # since the callback may save the search
                        if stops(callback, map(point, cells[start:end]), values[start:end]):
                            return True
                while end < planned:
                    value = function(point(cells[end]))
                    values[end] = value if isinstance(value, float) else as_number(value)
                    end += 1
                    if callback:
                        self._asked = end
                        step(end - 1, end, 0)
                        if callback(point(cells[end - 1]), values[end - 1]):
                            return True
            return False
        finally:
            self._asked = end
            step(start, end, 0)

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

    def _points(self, queries: Sequence[int]) -> Any:
        index = slice(queries.start, queries.stop) if isinstance(queries, range) else queries
        return self.space.points(self.tree, self._cells[index])

    def _evaluated(self) -> tuple[Any, Floats]:
        if self._history:
            return self.space.together(self._history.points), np.array(self._history.values)
        queries = self.tree.queries[: self.tree.state["queries"][0]]
        told = queries["told"]
        return self.space.points(self.tree, queries["cell"][told]), queries["value"][told]

    def _take(self, count: int) -> Sequence[int]:
        if self._history or self._waiting:
            return [self._waiting.popleft() for _ in range(min(count, self._fill(count)))]
        start, end = self._asked, self._asked + count
        self._asked = min(self._step(0, 0, end), end)
        return range(start, self._asked)

    def _fill(self, count: int) -> int:
        """With a history, plan until this many queries wait. Return how many can be handed out."""
        left = max(self.budget - self.finished - self.awaited, 0)
        while self._history and len(self._waiting) < min(count, left) and self._plan(self._history):
            pass
        return min(len(self._waiting), left)

    def _plan(self, history: History) -> bool:
        """Add the method's next queries, if it has any, and answer those of known points."""
        start, point = self._asked, self.space.reader(self.tree)
        self.steps, planned = self.steps + 1, self._step(0, 0, start + 1)
        for query, cell in enumerate(self._cells[start:planned].tolist(), start):
            value, self._asked = history.recall(query, point(cell)), query + 1
            if value is not None:
                self._learn(query, value)
        return self._asked > start

    def _tell_one(self, query: int, value: float) -> None:
        for each in self._history.add(query, value) if self._history else [query]:
            self._learn(each, value)

    def _learn(self, query: int, value: float) -> None:
        self._values[query] = value
        self._step(query, query + 1, 0)

    def _note_the_end(self) -> None:
        if self.awaited or self._waiting:
            return
        state, queries = self.tree.state[0], len(self.tree.queries)
        full = state["full"] or state["queries"] == queries
        self._ended = "the tree has filled its memory" if full else "no cell is left to evaluate"


def stops(callback: Callback, points: Iterable[Any], values: Iterable[float]) -> bool:
    """The callback sees every value, even those after one at which it said to stop."""
    return any([*map(callback, points, values)])
