"""What an experiment hands back, and what the experiments share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Report:
    title: str
    rows: list[dict[str, Any]]  # by column; None where there is no figure
    note: str
    figure: Figure


def panels(columns: int, rows: int = 1, **options: Any) -> tuple[Figure, list[Any]]:
    figure = Figure((max(7.5, 4.2 * columns), 1.2 + 2.8 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel().tolist()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def slope(x: ArrayLike, y: ArrayLike) -> float | None:
    """Of the least-squares line on logarithmic axes; None unless every y is positive."""
    if np.min(y) <= 0:
        return None
    return round(float(np.polyfit(np.log(x), np.log(y), 1)[0]), 2)


def draw_power(axes: Any, x: Any, y: Any, power: float, colour: Any) -> None:
    """A dotted line of the theorem's slope, through the first point of a curve."""
    axes.plot(x, y[0] * (np.asarray(x) / x[0]) ** power, ":", color=colour)


def budgets(least: int, most: int) -> list[int]:
    """Two to each factor of ten."""
    count = 1 + round(2 * np.log10(most / least))
    return [round(each) for each in np.geomspace(least, most, count)]
