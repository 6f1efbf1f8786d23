"""`maximize` and `minimize`: the optimum of anyone's function."""

import contextlib
import inspect
from typing import Any

from optimistree.engine.loop.protocol import Pool
from optimistree.engine.optimize.direct import DIRECT
from optimistree.engine.optimize.doo import DOO
from optimistree.engine.optimize.grid import Grid
from optimistree.engine.optimize.hoo import HOO
from optimistree.engine.optimize.jobs import Objective, run_on_pool
from optimistree.engine.optimize.optimizer import Callback, Function, Optimizer, Optimum
from optimistree.engine.optimize.progress import showing_progress
from optimistree.engine.optimize.soo import SOO
from optimistree.engine.optimize.spaces import Domain
from optimistree.engine.optimize.stosoo import StoSOO
from optimistree.engine.optimize.zooming import Zooming

METHODS: dict[str, type[Optimizer]] = {
    kind.__name__.lower(): kind for kind in (SOO, DIRECT, DOO, StoSOO, HOO, Zooming, Grid)
}


def maximize(
    function: Function,
    bounds: Domain,
    *,
    method: str = "soo",
    budget: int = 1000,
    pool: Pool | None = None,
    vectorized: bool = False,
    callback: Callback | None = None,
    progress: bool = False,
    **options: Any,
) -> Optimum:
    """Find where `function(x)` is largest, in `budget` evaluations at most.

    `bounds` is a (low, high) pair for each axis, or a `Partition`. A `vectorized` function takes
    many points, one in each row. `callback(x, value)` sees each evaluation, and stops the search by
    returning True. `options` go to the method's class. Any exception, Ctrl-C too, leaves with the
    result so far as its attribute `result`.
    """
    optimizer = _method(method, options)(bounds, budget=budget, **options)
    if not callable(function):
        raise TypeError(f"the function comes first, and {function!r} cannot be called")
    try:
        with contextlib.ExitStack() as stack:
            if progress:
                sign = optimizer.tree.state["sign"][0]
                callback = stack.enter_context(showing_progress(optimizer.budget, sign, callback))
            if pool is None or (pool.synchronous and (pool.batch or 1) == 1):
                optimizer.run(function, vectorized=vectorized, callback=callback)
            else:
                run_on_pool(optimizer, Objective(function, vectorized), pool, callback)
    except BaseException as error:
        result = vars(error)["result"] = optimizer.result()
        error.add_note(f"The search so far is this exception's `result`: {result}")
        raise
    return optimizer.result()


def minimize(function: Function, bounds: Domain, **options: Any) -> Optimum:
    """Find where `function(x)` is least. The arguments are those of `maximize`."""
    return maximize(function, bounds, minimize=True, **options)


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
