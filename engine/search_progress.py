"""Watching a search as it runs: a bar on standard error, and the user's callback."""

import contextlib
import time
from collections.abc import Callable, Iterator

from optimistree.engine.loop.driver import Budget
from optimistree.engine.result import Result

Callback = Callable[[Result], bool | None]
UPDATE_SECONDS, MOST_SHARE = 0.05, 0.1  # between looks at the search, and of its time


def now_and_then(look: Callable[[], Result], callbacks: list[Callback]) -> Callable[[], bool]:
    """For `Budget.watch`."""
    due = 0.0

    def watch() -> bool:
        nonlocal due
        if (began := time.monotonic()) < due:
            return False
        result = look()
        due = began + max(UPDATE_SECONDS, (time.monotonic() - began) / MOST_SHARE)
        return any(callback(result) for callback in callbacks)

    return watch


@contextlib.contextmanager
def progress_bar(total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that sets how much is done, and the words beside the bar."""
    from rich import markup, progress
    from rich.console import Console

    with progress.Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, words: bar.update(task, completed=done, description=markup.escape(words))


@contextlib.contextmanager
def showing_progress(budget: Budget) -> Iterator[Callback]:
    with progress_bar(1) as show:

        def update(result: Result) -> None:
            spent = (result.spent, budget.rollouts), (result.seconds, budget.seconds)
            done = max(used / most for used, most in spent if most)
            show(done, f"{result.spent:,} playouts, best {result.action!s:.40}")

        yield update
