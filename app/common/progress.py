"""Progress bars, on standard error."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


def progress_bar() -> Progress:
    """It shows on a terminal only, and is gone afterwards."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    label = TextColumn("{task.description}", markup=False)
    return Progress(
        label, *columns, console=console, transient=True, disable=not console.is_terminal
    )
