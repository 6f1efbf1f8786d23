"""The options of `optimistree plan`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from typer import Option

from optimistree.app.common.options import MAX_PLAYOUTS, MAX_WORKERS, PoolOptions
from optimistree.app.common.parsing import positive

DEFAULT_BUDGET = 10_000

Algorithm = Literal["olop", "kl-olop", "opd", "hoo", "op-mdp", "uct", "uniform"]


@dataclass(frozen=True, kw_only=True)
class PlanOptions(PoolOptions):
    budget: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default=f"{DEFAULT_BUDGET}, or no limit with --seconds",
            help="Calls of the model for each decision.",
        ),
    ] = None
    seconds: Annotated[
        float | None, Option(callback=positive, show_default="no limit", help="Time a decision.")
    ] = None
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_WORKERS,
            show_default="1, or all free cores on Ray",
            help="More pay off only where a step is costly.",
        ),
    ] = None
    algorithm: Annotated[Algorithm, Option(help="The planner.")] = "uct"
    gamma: Annotated[float, Option(min=0.001, max=0.9999, help="The discount.")] = 0.9
    merge: Annotated[bool, Option("--merge", help="opd: expand a repeated state once.")] = False
