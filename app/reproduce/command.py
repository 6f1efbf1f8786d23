"""`optimistree reproduce`: run the experiments, print their tables and save their plots."""

import importlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optimistree.app.common.files import write_new
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.tables import plain_console, print_table

if TYPE_CHECKING:
    from optimistree.app.reproduce.report import Report


def run_reproduce(names: Sequence[str], *, output: Path, seed: int, as_json: bool) -> None:
    """Each name is a module's, whose `run(seed)` returns a `Report`."""
    output.mkdir(parents=True, exist_ok=True)
    finished = {}
    try:
        for done, each in enumerate(names):
            with progress_bar() as bar:
                bar.add_task(each, total=len(names), completed=done)
                module = importlib.import_module(f"{__package__}.{each.replace('-', '_')}")
                report = module.run(seed)
                plot = _save(report, output / f"{each}.png")
            finished[each] = {
                "title": report.title,
                "rows": report.rows,
                "note": report.note,
                "plot": str(plot),
            }
            if not as_json:
                _print(report, plot)
    finally:
        if as_json and finished:
            print(json.dumps(finished, indent=2))


def _save(report: "Report", path: Path) -> Path:
    picture = io.BytesIO()
    report.figure.savefig(picture, format="png", dpi=90)
    return write_new(path, picture.getvalue())


def _print(report: "Report", plot: Path) -> None:
    console = plain_console()
    console.print(report.title, style="bold")
    words = [head for head, value in report.rows[0].items() if isinstance(value, str)]
    print_table(report.rows[0], (map(_show, row.values()) for row in report.rows), left=words)
    console.print(report.note, f"Plot: {plot}", sep="\n", end="\n\n")


def _show(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.2e}" if 0 < abs(value) < 0.1 else f"{value:.3g}"
