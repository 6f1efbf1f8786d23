"""The function whose envelopes differ, and so whose near-optimality dimension is above 0."""

import math
from typing import Any

import numpy as np

from optimistree.app.reproduce.report import Report, budgets, panels, slope
from optimistree.engine import maximize
from optimistree.games.functions import two_envelopes

TOLERANCES = np.geomspace(1e-2, 1e-4, 7)
METHODS: dict[str, dict[str, Any]] = {
    "DOO": {"method": "doo", "smoothness": (1, 0.5)},
    "SOO": {"method": "soo"},
}


def covering_cells(epsilon: float) -> tuple[int, int]:
    """The cells in which the upper envelope comes within ε of the maximum, and the function does.

    They are ε² long, which is ε in the semi-metric √|x - y| that the lower envelope calls for.
    """
    edges = np.arange(1e-50, math.sqrt(epsilon), epsilon**2)
    peaks_beyond = np.floor(1 / (2 * math.pi * edges**2) - 1 / 4)  # a peak touches the envelope
    high = two_envelopes(edges[:, None]) >= 1 - epsilon
    return len(edges), int((high[:-1] | high[1:] | (np.diff(peaks_beyond) != 0)).sum())


def run(seed: int) -> Report:
    figure, [shape, covers, losses] = panels(3)
    x = np.linspace(0, 1, 20_000)
    shape.plot(x, two_envelopes(x[:, None]), linewidth=0.5)
    shape.plot(x, 1 - x**2, "k--", x, 1 - np.sqrt(x), "k--")
    shape.set(title="Between 1 - √x and 1 - x²", xlabel="x")

    rows = []
    counts = np.transpose([covering_cells(epsilon) for epsilon in TOLERANCES])
    for name, cells in zip(("upper envelope", "function"), counts, strict=True):
        covers.loglog(1 / TOLERANCES, cells, "o-", label=name)
        ours = slope(1 / TOLERANCES, cells)
        rows.append({"what": f"dimension of the {name}", "tutorial": 1.5, "ours": ours})
    covers.set(title="Cells to cover the ε-optimal points", xlabel="1 / ε")

    sizes = budgets(30, 30_000)
    for name, options in METHODS.items():
        curve = [1 - maximize(two_envelopes, [(0, 1)], budget=n, **options).fun for n in sizes]
        losses.loglog(sizes, curve, "o-", label=name)
        ours = slope(sizes, curve)
        rows.append({"what": f"slope of {name}'s loss", "tutorial": -0.67, "ours": ours})
    losses.set(title="Loss", xlabel="evaluations")
    for axes in (covers, losses):
        axes.legend()
    note = (
        "The tutorial deduces d ≥ 3/2 from the envelopes. The function itself touches the upper "
        "one only at its peaks, and counting its cells gives less. Slopes of -1/d are upper bounds."
    )
    return Report("A function whose envelopes differ", rows, note, figure)
