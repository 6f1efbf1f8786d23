"""Progress bars, on standard error."""

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from optimistree.app.common.tables import plain_console


def progress_bar() -> Progress:
    """It shows on a terminal only, and is gone afterwards."""
    console = plain_console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    label = TextColumn("{task.description}", markup=False)
    return Progress(
        label, *columns, console=console, transient=True, disable=not console.is_terminal
    )
