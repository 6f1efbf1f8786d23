"""Tables, on standard output."""

from collections.abc import Collection, Iterable

from rich import box
from rich.console import Console
from rich.table import Column, Table

from optimistree.app.common.errors import printable


def plain_console(stderr: bool = False) -> Console:
    """One that prints text as it is, with no markup, and no emoji for names between colons."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_table(heads: Iterable[str], rows: Iterable[Iterable[str]], left: Collection[str]) -> None:
    """The columns whose heads are in `left` hold words. The others are aligned as numbers."""
    columns = (Column(h, justify="left" if h in left else "right", overflow="fold") for h in heads)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(printable, row))
    if not (console := plain_console()).is_terminal:
        console.width = 200
    console.print(table)
