"""The trees that DOO, SOO and HOO grow on the two sines."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from optimistree.app.reproduce.report import Report, panels
from optimistree.engine import DOO, HOO, SOO
from optimistree.engine.optimize import Optimizer
from optimistree.games.functions import TWO_SINES_AT, TWO_SINES_BEST, two_sines, with_noise

UNIT, NEAR = [(0, 1)], 0.05


def draw_tree(axes: Any, optimizer: Optimizer) -> int:
    """Hang each cell that has a value under its parent. Return the greatest depth."""
    cells, x = (
        optimizer.tree.cells[: optimizer.tree.state["cells"][0]],
        optimizer.tree.centres[:, 0],
    )
    shown = np.flatnonzero(cells["count"])[1:]
    ends = [np.column_stack([x[i], cells["depth"][i]]) for i in (cells["parent"][shown], shown)]
    axes.add_collection(LineCollection(list(np.stack(ends, axis=1)), linewidths=0.6))
    deepest = int(cells["depth"][shown].max())
    axes.set(xlim=UNIT[0], ylim=(deepest + 0.5, -0.5))
    axes.yaxis.get_major_locator().set_params(integer=True)
    return deepest


def run(seed: int) -> Report:
    noisy = with_noise(two_sines, 1, seed=seed)
    hoo = partial(HOO, UNIT, smoothness=(222, 2), truncate=False)
    searches = [
        ("DOO, 14|x-y|", DOO(UNIT, smoothness=14, budget=150), two_sines),
        ("DOO, 222|x-y|²", DOO(UNIT, smoothness=(222, 2), budget=150), two_sines),
        ("SOO", SOO(UNIT, budget=150), two_sines),
        ("HOO, with noise", hoo(budget=1000), noisy),
        ("HOO, with noise", hoo(budget=10_000), noisy),
    ]
    figure, [first, *others] = panels(3, 2, sharex=True)
    x = np.linspace(0, 1, 500)
    first.plot(x, two_sines(x[:, None]), "k")
    first.set_title("(sin 13x · sin 27x + 1) / 2")
    rows = []
    for axes, (name, optimizer, function) in zip(others, searches, strict=True):
        optimizer.run(function)
        result, depth = optimizer.result(), draw_tree(axes, optimizer)
        axes.set(title=f"{name}, n = {result.nfev:,}", ylabel="depth")
        near = round(100 * np.mean(abs(result.points - TWO_SINES_AT) < NEAR))
        loss = float(TWO_SINES_BEST - two_sines(result.x))
        rows.append(
            {"method": name, "n": result.nfev, "depth": depth, "% near": near, "loss": loss}
        )
    note = (
        "The tutorial has these as pictures, with no figures. Near means within "
        f"{NEAR} of the maximum. HOO has 222|x-y|², no truncation, and noise in a range of 1."
    )
    return Report("The trees that the optimisers grow", rows, note, figure)
