"""A study's points as a table, a CSV file and a page with plots."""

import csv
import html
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib import ticker
from matplotlib.figure import Figure

from optimistree.app.common.errors import printable
from optimistree.app.common.files import write_whole
from optimistree.app.common.tables import print_table

Point: TypeAlias = dict[str, Any]  # a figure's 95% interval is under its key with _low and _high

FILES = ("results.csv", "report.html")
STYLE = """
body { font: 15px system-ui, sans-serif; color: #222; margin: 2em auto; padding: 0 1em;
       max-width: 72em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .8em; text-align: right; border-bottom: 1px solid #ddd }
svg { max-width: 100%; height: auto }
div { overflow-x: auto }
"""


@dataclass(frozen=True)
class Plot:
    title: str
    lines: dict[str, str]  # each figure's key, and its label
    logarithmic: bool = False  # if not, the figures are shares


@dataclass(frozen=True)
class Layout:
    title: str
    columns: dict[str, Callable[[Point], str]]
    plots: list[Plot]
    advice: Callable[[list[Point]], str]  # from one series' points, by their cores


def with_interval(key: str, style: str) -> Callable[[Point], str]:
    def show(point: Point) -> str:
        mean = format(point[key], style)
        if point[f"{key}_low"] is None:
            return mean
        low, high = (format(point[key + end], style) for end in ("_low", "_high"))
        return mean if low == high else f"{mean} ({low} to {high})"

    return show


def print_report(record: dict[str, Any], layout: Layout) -> None:
    heads, *rows = _cells(record, layout)
    print(f"{_title(record, layout)}. Intervals are 95%.")
    print_table(heads, rows, left=[""])
    print(printable("\n".join(_advice(record))))


def write_files(folder: Path, record: dict[str, Any], layout: Layout) -> None:
    write_whole(folder / "results.csv", _csv(record).encode())
    write_whole(folder / "report.html", _page(record, layout).encode())


def _title(record: dict[str, Any], layout: Layout) -> str:
    return layout.title + (", simulated" if record["terms"]["simulate"] else "")


def _advice(record: dict[str, Any]) -> list[str]:
    return [f"{series}: {text}" for series, text in record["advice"].items()]


def _cells(record: dict[str, Any], layout: Layout) -> list[list[str]]:
    rows = [
        [point["series"], f"{point['cores']:,}", *(show(point) for show in layout.columns.values())]
        for point in record["points"]
    ]
    return [["", "cores", *layout.columns], *rows]


def _setting(record: dict[str, Any]) -> dict[str, Any]:
    return record["terms"] | {f"root_{k}": v for k, v in record["environment"].items()}  # type: ignore[no-any-return]


def _csv(record: dict[str, Any]) -> str:
    """Each row carries the whole setting, so that the rows of many studies can be put together."""
    rows, text = [point | _setting(record) for point in record["points"]], io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _page(record: dict[str, Any], layout: Layout) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    heads, *rows = _cells(record, layout)
    title = html.escape(_title(record, layout))
    setting = ", ".join(f"{k} {v}" for k, v in _setting(record).items() if v is not None)
    advice = "".join(f"<p>{html.escape(line)}</p>" for line in _advice(record))
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{STYLE}</style>
<h1>{title}</h1>
{_plots(record["points"], layout.plots)}
<div><table>{row(heads, "th")}{"".join(row(cells, "td") for cells in rows)}</table></div>
<p>Bars and brackets are 95% intervals.</p>
<h2>Setting</h2><p>{html.escape(setting)}</p>
<h2>Advice</h2>{advice}
</html>
"""


def _plots(points: list[Point], plots: list[Plot]) -> str:
    figure = Figure(figsize=(max(7, 4.2 * len(plots)), 4), layout="constrained")
    for axes, plot in zip(figure.subplots(1, len(plots), squeeze=False)[0], plots, strict=True):
        for colour, series in enumerate(sorted({point["series"] for point in points})):
            own = [point for point in points if point["series"] == series]
            cores = [point["cores"] for point in own]
            for (key, label), line in zip(plot.lines.items(), ("o-", ".--", ".:"), strict=False):
                name = f"{series}: {label}".replace("$", r"\$")
                axes.plot(cores, [point[key] for point in own], line, c=f"C{colour}", label=name)
                for point in own:
                    if None not in (ends := (point.get(f"{key}_low"), point.get(f"{key}_high"))):
                        axes.vlines(point["cores"], *ends, color=f"C{colour}")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        axes.set(title=plot.title, xlabel="cores")
        if plot.logarithmic:
            measured = any(point[key] for point in points for key in plot.lines)
            axes.set_yscale("log" if measured else "linear")  # one core has no latency
        else:
            axes.set_ylim(0, max(1.05, axes.get_ylim()[1]))
            axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Creator": None, "Date": None})
    return text.getvalue()[text.getvalue().index("<svg") :]
