"""A progress bar for one optimisation, on standard error."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

from optimistree.engine.optimize.optimizer import Callback

UPDATE_SECONDS = 0.05  # an update costs more than a cheap function does


@contextlib.contextmanager
def showing_progress(budget: int, sign: float, callback: Callback | None) -> Iterator[Callback]:
    """Yield a callback that moves the bar, and then calls the user's."""
    from rich import progress
    from rich.console import Console

    done, best, due = 0, -math.inf, 0.0

    def show() -> None:
        bar.update(task, completed=done, description=f"best {sign * best:.6g}")

    def watch(x: Any, value: float) -> Any:
        nonlocal done, best, due
        done, best = done + 1, max(best, sign * value)
        if time.monotonic() > due:
            due = time.monotonic() + UPDATE_SECONDS
            show()
        return callback and callback(x, value)

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=budget)
        try:
            yield watch
        finally:
            show()
