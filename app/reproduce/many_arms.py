"""UCB-AIR's rates, with endless arms."""

from functools import partial
from typing import Any

import numpy as np

from optimistree.app.reproduce.report import Report, draw_power, panels, slope
from optimistree.engine import UCBAIR, simulate

# β, the best mean, and the runs: few arms make for more luck, and cost less.
CASES = ((0.5, 1.0, 200), (0.5, 0.8, 200), (1.0, 1.0, 40), (2.0, 1.0, 10))


def draw_means(beta: float, best: float, luck: np.random.Generator, count: int) -> Any:
    """Each is within ε of the best with probability (ε / best)^β."""
    return best * (1 - luck.random(count) ** (1 / beta))


def run(seed: int, rounds: int = 100_000) -> Report:
    figure, [axes] = panels(1)
    rows = []
    for beta, best, runs in CASES:
        policy, means = UCBAIR(beta=beta, reaches_one=best == 1), partial(draw_means, beta, best)
        outcome = simulate(policy, means, rounds=rounds, runs=runs, best=best, seed=seed)
        late = outcome.rounds >= rounds / 100
        n, regret = outcome.rounds[late], outcome.regret[late]
        power = 0.5 if beta < 1 and best < 1 else beta / (beta + 1)
        [line] = axes.loglog(n, regret, label=f"β = {beta:g}, best mean {best:g}")
        draw_power(axes, n, regret, power, line.get_color())
        ours = {"our slope": slope(n, regret), "regret": round(regret[-1]), "runs": runs}
        rows.append({"β": beta, "best mean": best, "theorem's slope": round(power, 2), **ours})
    axes.set(xlabel="round", ylabel="regret", title="UCB-AIR; dotted: the theorem's slopes")
    axes.legend()
    note = (
        f"Slopes of log regret against log n, from {rounds // 100:,} to {rounds:,} rounds. The "
        "theorem's are upper bounds, and leave out logarithms, which steepen a finite curve."
    )
    return Report("UCB-AIR's regret", rows, note, figure)
