"""A progress bar for one optimisation, on standard error."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

from optimistree.engine.optimize.optimizer import Optimizer
from optimistree.engine.optimize.values import Callback

UPDATE_SECONDS = 0.05  # an update costs more than a cheap function does


@contextlib.contextmanager
def showing_progress(optimizer: Optimizer) -> Iterator[Callback]:
    """Yield a callback that moves the bar."""
    from rich import progress
    from rich.console import Console

    sign, before = optimizer.tree.state["sign"][0], optimizer.result().values
    done, best, due = len(before), max([-math.inf, *sign * before]), 0.0

    def show() -> None:
        bar.update(task, completed=done, description=f"best {sign * best:.6g}")

    def watch(x: Any, value: float) -> None:
        nonlocal done, best, due
        done, best = done + 1, max(best, sign * value)
        if time.monotonic() > due:
            due = time.monotonic() + UPDATE_SECONDS
            show()

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=optimizer.budget, completed=done)
        try:
            yield watch
        finally:
            show()
