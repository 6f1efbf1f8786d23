"""The planners' losses against their budgets.

The theorems bound the worst loss over a class of problems. On any one problem the loss soon drops
to 0, so each budget here meets the worst of a family: a prize at the end of one path, at any depth.
"""

import itertools
import math

import numpy as np

from optimistree.app.reproduce.report import Report, budgets, draw_power, panels, slope
from optimistree.engine import plan
from optimistree.games import TabularMdp

ACTIONS, GAMMA = 2, 0.7
# With nothing to steer by, every action stays plausible, and for OP-MDP both outcomes of each.
D = math.log(ACTIONS) / math.log(1 / GAMMA)
PLANNERS = {  # the algorithm, its outcomes of an action, and the theorem's slope
    "OPD": ("opd", 1, -1 / D),
    "OLOP": ("olop", 2, -1 / max(D, 2)),
    "HOO": ("hoo", 2, -1 / (D + 2)),
    "OP-MDP": ("op-mdp", 2, -1 / (2 * D)),
}


def needle(path: list[int], outcomes: int) -> TabularMdp:
    """Each step pays 1/2, or tosses a coin for 1. After this path, each pays 1 for ever."""
    prize, astray = len(path), len(path) + 1
    successors = np.full((astray + 1, ACTIONS, 1), astray)
    successors[range(prize), path, 0], successors[prize] = range(1, astray), prize
    rewards = np.tile([0.5] if outcomes == 1 else [0.0, 1.0], (astray + 1, ACTIONS, 1))
    rewards[prize] = 1
    return TabularMdp(1 / outcomes, successors, rewards)


def worst_loss(algorithm: str, outcomes: int, budget: int, runs: int, seed: int) -> float:
    """The largest mean of V* - Q*(action), over the depths of the prize."""
    luck, worst = np.random.default_rng([seed, budget]), 0.0
    for depth in itertools.count(1):
        stake = GAMMA**depth / 2 / (1 - GAMMA)
        if stake / ACTIONS <= worst:  # even a blind guess would lose no more
            break
        misses = 0
        for run in range(runs):
            path = [run % ACTIONS, *luck.integers(ACTIONS, size=depth - 1).tolist()]
            model, lot = needle(path, outcomes), int(luck.integers(2**32))
            chosen = plan(model, algorithm=algorithm, budget=budget, gamma=GAMMA, seed=lot).action
            misses += chosen != path[0]
        worst = max(worst, stake * misses / runs)
    return worst


def run(seed: int, most: int = 100_000, runs: int = 40) -> Report:
    figure, [axes] = panels(1)
    sizes, rows = budgets(100, most), []
    for name, (algorithm, outcomes, power) in PLANNERS.items():
        curve = [worst_loss(algorithm, outcomes, n, runs, seed) for n in sizes]
        [line] = axes.loglog(sizes, curve, "o-", label=name)
        draw_power(axes, sizes, curve, power, line.get_color())
        slopes = {"theorem's slope": round(power, 2), "our slope": slope(sizes, curve)}
        rows.append({"planner": name, **slopes, f"loss at {most:,}": curve[-1]})
    axes.set(xlabel="model calls", ylabel="worst mean loss", title="Dotted: the theorems' slopes")
    axes.legend()
    note = (
        f"Two actions, γ = {GAMMA}, and a prize at the depth that is worst for each budget; "
        f"{runs} runs at each depth. OPD's rewards are certain, and the others' are coin tosses. "
        "The theorems' slopes leave out logarithms."
    )
    return Report("The planners' losses against their budgets", rows, note, figure)
