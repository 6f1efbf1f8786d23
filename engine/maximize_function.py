"""`maximize` and `minimize`: the optimum of anyone's function."""

import contextlib
import inspect
import os
from typing import Any

from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.optimize.direct import DIRECT
from optimistree.engine.optimize.doo import DOO
from optimistree.engine.optimize.evaluation_file import recording
from optimistree.engine.optimize.grid import Grid
from optimistree.engine.optimize.hoo import HOO
from optimistree.engine.optimize.jobs import Objective, run_on_pool
from optimistree.engine.optimize.optimizer import Optimizer, Optimum
from optimistree.engine.optimize.progress import showing_progress
from optimistree.engine.optimize.soo import SOO
from optimistree.engine.optimize.spaces import Domain
from optimistree.engine.optimize.stosoo import StoSOO
from optimistree.engine.optimize.values import Callback, Function, with_attempts
from optimistree.engine.optimize.zooming import Zooming

METHODS: dict[str, type[Optimizer]] = {
    kind.__name__.lower(): kind for kind in (SOO, DIRECT, DOO, StoSOO, HOO, Zooming, Grid)
}


def maximize(
    function: Function,
    bounds: Domain | Optimizer,
    *,
    method: str | None = None,
    budget: int | None = None,
    pool: Pool | None = None,
    vectorized: bool = False,
    callback: Callback | None = None,
    progress: bool = False,
    attempts: Attempts | None = None,
    file: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Optimum:
    """Find where `function(x)` is largest, by `method` ("soo") in `budget` (1,000) evaluations.

    `bounds` is a (low, high) pair for each axis, a dictionary of parameters, a `Partition`, or an
    optimiser to carry on with. The function may be `async`. A `vectorized` one takes many points,
    one in each row. `callback(x, value)` sees each evaluation, and stops the search by returning
    True. `attempts` says what to do if one fails or hangs. Each is added to `file` as it ends, and
    a search resumes from those that are there. `options` go to the method's class. Any exception,
    Ctrl-C too, leaves with the result so far as its attribute `result`.
    """
    if not callable(function):
        raise TypeError(f"the function comes first, and {function!r} cannot be called")
    optimizer = _optimizer(bounds, method, budget, options)
    if isinstance(attempts, Attempts):
        function = with_attempts(function, attempts, vectorized)
    elif attempts is not None:
        raise TypeError(f"attempts must be such as Attempts(retries=2), not {attempts!r}")
    with contextlib.ExitStack() as stack:
        record = None if file is None else stack.enter_context(recording(file, optimizer))
        show = stack.enter_context(showing_progress(optimizer)) if progress else None
        callback = _in_turn(record, show, callback)
        try:
            if pool is None or (pool.synchronous and (pool.batch or 1) == 1):
                optimizer.run(function, vectorized=vectorized, callback=callback)
            else:
                objective = Objective(function, vectorized)
                run_on_pool(optimizer, objective, pool, callback, prompt=file is not None)
        except BaseException as error:
            result = vars(error)["result"] = optimizer.result()
            error.add_note(f"The search so far is this exception's `result`: {result}")
            raise
    return optimizer.result()


def minimize(function: Function, bounds: Domain | Optimizer, **options: Any) -> Optimum:
    """Find where `function(x)` is least. The arguments are those of `maximize`."""
    return maximize(function, bounds, minimize=True, **options)


def _optimizer(
    given: Domain | Optimizer, method: str | None, budget: int | None, options: dict[str, Any]
) -> Optimizer:
    if not isinstance(given, Optimizer):
        kind = _method("soo" if method is None else method, options)
        return kind(given, budget=1000 if budget is None else budget, **options)
    if method is not None or budget is not None or options.keys() - {"minimize"}:
        raise TypeError("an optimiser has its own method, budget and options; leave those out")
    if (least := given.tree.state["sign"][0] < 0) != options.get("minimize", False):
        right = "minimize" if least else "maximize"
        raise ValueError(f"this optimiser was made with minimize={least}; give it to `{right}`")
    given.cancel()  # the points that were out when it was saved
    return given


def _in_turn(*callbacks: Callback | None) -> Callback | None:
    """One callback that calls these, until one of them says to stop."""
    if len(given := [each for each in callbacks if each is not None]) < 2:
        return given[0] if given else None
    return lambda x, value: any(each(x, value) for each in given)


def _method(name: str, options: dict[str, Any]) -> type[Optimizer]:
    if (kind := METHODS.get(str(name).lower())) is None:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {name!r}")
    known = {each for cls in (kind, Optimizer) for each in _options(cls)}
    if unknown := options.keys() - known:
        listed = ", ".join(sorted(known - {"budget", "minimize"}))
        raise TypeError(f"{name} has no option {min(unknown)!r}; it has {listed}")
    return kind


def _options(kind: type[Optimizer]) -> list[str]:
    return inspect.getfullargspec(kind.__init__).kwonlyargs
