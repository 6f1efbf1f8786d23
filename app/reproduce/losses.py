"""The table of SOO's, the grid's and DOO's losses on the two sines."""

from typing import Any

from optimistree.app.reproduce.report import Report, panels
from optimistree.engine import maximize
from optimistree.games.functions import TWO_SINES_BEST, two_sines

BUDGETS, TOLERANCE = (50, 100, 150), 0.01  # the tutorial truncates some of its third digits
COLUMNS: dict[str, tuple[dict[str, Any], tuple[float, ...]]] = {
    "SOO": ({"method": "soo"}, (3.56e-4, 5.90e-7, 1.92e-10)),
    "uniform grid": ({"method": "grid"}, (1.25e-2, 8.31e-3, 9.72e-3)),
    "DOO, 14|x-y|": ({"method": "doo", "smoothness": 14}, (2.53e-5, 2.53e-5, 4.93e-6)),
    "DOO, 222|x-y|²": ({"method": "doo", "smoothness": (222, 2)}, (1.20e-2, 1.67e-7, 4.44e-16)),
}


def loss(budget: int, **options: Any) -> float:
    # The tutorial does not say where its grid lies. The points i / n give its first figure.
    shift = 0.5 / budget if options["method"] == "grid" else 0
    return TWO_SINES_BEST - maximize(two_sines, [(shift, 1 + shift)], budget=budget, **options).fun


def run(seed: int) -> Report:
    figure, [axes] = panels(1)
    rows: list[dict[str, Any]] = []
    for name, (options, printed) in COLUMNS.items():
        curve = {n: loss(n, **options) for n in range(10, BUDGETS[-1] + 1)}
        [line] = axes.semilogy(list(curve), list(curve.values()), label=name)
        axes.plot(BUDGETS, printed, "o", color=line.get_color(), fillstyle="none", markersize=9)
        for n, theirs in zip(BUDGETS, printed, strict=True):
            verdict = "matches" if abs(curve[n] / theirs - 1) <= TOLERANCE else "DIFFERS"
            rows.append(
                {"method": name, "n": n, "tutorial": theirs, "ours": curve[n], "verdict": verdict}
            )
    axes.set(xlabel="evaluations", ylabel="loss", title="Ours as lines, the tutorial's as circles")
    axes.legend()
    others = [f"{row['method']} at n = {row['n']}" for row in rows if row["verdict"] != "matches"]
    note = (
        f"{len(rows) - len(others)} of {len(rows)} cells match to 1%. These differ: "
        f"{'; '.join(others) or 'none'}. The grid is the points i/n."
    )
    return Report("Losses on (sin 13x · sin 27x + 1) / 2, after n evaluations", rows, note, figure)
