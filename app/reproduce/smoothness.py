"""StoSOO, which is told no smoothness, against HOO with the right one and with wrong ones."""

import math
import random
from typing import Any

import numpy as np

from optimistree.app.reproduce.report import Report, budgets, panels, slope
from optimistree.engine import maximize

PEAK, STEEPNESS, NOISE = 1 / math.sqrt(2), 3, 0.5


def _hoo(power: float, **options: Any) -> dict[str, Any]:
    return {"method": "hoo", "smoothness": (STEEPNESS, power), **options}


# With the tutorial's slopes. Too low a power β makes d = 1/β - 2, for a slope of -1 / (d + 2).
METHODS: dict[str, tuple[dict[str, Any], float | None]] = {
    "StoSOO": ({"method": "stosoo"}, -0.5),
    "HOO, right: power 1/2": (_hoo(0.5), -0.5),
    "HOO, too rough: 1/4": (_hoo(0.25), -0.25),
    "HOO, too smooth: 2": (_hoo(2), None),
    "the same, untruncated": (_hoo(2, truncate=False), None),
}


def spike(x: float) -> float:
    """A broad hill, and beside it a narrow cusp of height 1."""
    return max(0.6 - abs(x - 0.25) / 2, 1 - STEEPNESS * math.sqrt(abs(x - PEAK)))


def loss(options: dict[str, Any], budget: int, luck: random.Random) -> float:
    def noisy(x: Any) -> float:
        return spike(x.item()) + NOISE * (luck.random() - 0.5)

    return 1 - spike(maximize(noisy, [(0, 1)], budget=budget, noise=NOISE, **options).x.item())


def run(seed: int, most: int = 100_000, runs: int = 10) -> Report:
    figure, [shape, axes] = panels(2)
    x = np.sort([*np.linspace(0, 1, 500), PEAK])
    shape.plot(x, list(map(spike, x)), "k")
    shape.set(title=f"Seen through noise in a range of {NOISE}", xlabel="x")
    luck, sizes, rows = random.Random(seed), budgets(100, most), []
    for name, (options, theory) in METHODS.items():
        curve = [float(np.mean([loss(options, n, luck) for _ in range(runs)])) for n in sizes]
        axes.loglog(sizes, curve, "o-", label=name)
        slopes = {"tutorial's slope": theory, "our slope": slope(sizes, curve)}
        rows.append({"method": name, **slopes, f"loss at {most:,}": curve[-1]})
    axes.set(title="Loss of the point returned", xlabel="evaluations")
    axes.legend(fontsize=8)
    note = (
        f"Means of {runs} runs, on a cusp of power 1/2 beside a broad hill. The tutorial's slopes "
        "are upper bounds without their logarithms; too smooth a HOO, it says, may not converge. "
        "A slope says little of a curve that falls in one step, when the cusp is found."
    )
    return Report("StoSOO against HOO with a wrong smoothness", rows, note, figure)
