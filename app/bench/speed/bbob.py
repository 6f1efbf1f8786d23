"""How many of COCO's targets the optimisers reach on the 24 BBOB functions."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optimistree.app.bench.speed.peers import Function, scipy_direct
from optimistree.app.common.progress import progress_bar
from optimistree.engine import minimize

DIMENSIONS, FUNCTIONS, BUDGET_A_DIMENSION = (2, 5, 10), range(1, 25), 1000
TARGETS = np.logspace(2, -8, 51)  # distances from the optimal value

Solver = Callable[..., Any]  # called as `minimize` is, with a function, bounds and `budget=`

SOLVERS: dict[str, Solver] = {
    "soo, the default": minimize,
    "direct": partial(minimize, method="direct"),
    "SciPy's direct": scipy_direct,
    "SciPy's direct, eps=0": partial(scipy_direct, eps=0),
}


def measure(instances: int) -> dict[str, Any] | None:
    """Each solver's targets reached, by dimension; None if `coco-experiment` is not installed."""
    try:
        import cocoex
    except ImportError:
        return None
    reached = {name: dict.fromkeys(DIMENSIONS, 0) for name in SOLVERS}
    problems = list(itertools.product(FUNCTIONS, DIMENSIONS, range(1, instances + 1)))
    with progress_bar() as bar:
        for function, dimension, instance in bar.track(problems, description="BBOB"):
            problem = cocoex.BareProblem("bbob", function, dimension, instance)
            for name, solver in SOLVERS.items():
                gap = least_value(solver, problem, dimension) - problem.best_value()
                reached[name][dimension] += int((gap <= TARGETS).sum())
    targets = len(FUNCTIONS) * instances * len(TARGETS)
    return {"instances": instances, "targets": targets, "reached": reached}


def least_value(solver: Solver, function: Function, dimension: int) -> float:
    """Evaluations beyond the budget do not count."""
    budget, values = BUDGET_A_DIMENSION * dimension, []

    def noted(x: Any) -> float:
        values.append(function(x))
        return values[-1]

    solver(noted, [(-5.0, 5.0)] * dimension, budget=budget)
    return min(values[:budget])


def describe(report: dict[str, Any] | None) -> str:
    if report is None:
        return "BBOB: coco-experiment is not installed"
    title = f"BBOB targets reached of {report['targets']:,}, in dimensions {DIMENSIONS}:"
    lines = [
        f"  {name:<24}" + "".join(f"{count:>8,}" for count in counts.values())
        for name, counts in report["reached"].items()
    ]
    return "\n".join([title, *lines])
