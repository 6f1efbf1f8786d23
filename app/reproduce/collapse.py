"""UCT's collapse on the tree of Coquelin and Munos, beside planners whose bounds are true."""

import statistics
from typing import Any

from optimistree.app.reproduce.report import Report, panels
from optimistree.engine import UCB1, plan
from optimistree.games.environments.padded_chain import GO_ON, PaddedChain, payoff

PLANNERS = {
    "UCT, rollouts": "uct",
    "OPD": "opd",
    "OLOP": "olop",
    "HOO": "hoo",
    "uniform": "uniform",
}
GAMMA, RUNS = 0.9, 5


def plain_uct(depth: int, limit: int) -> int | None:
    """The first episode to earn 1, with a UCB1 at each node. It tries stopping first."""
    nodes = [UCB1(2) for _ in range(depth)]
    for episode in range(1, limit + 1):
        steps = 0
        while (action := nodes[steps].ask()) == GO_ON:
            if (steps := steps + 1) == depth:
                return episode
        reward = payoff(steps, depth)
        nodes[steps].tell(action, reward)
        for node in nodes[:steps]:
            node.tell(GO_ON, reward)
    return None


def planner(algorithm: str, depth: int, limit: int, seed: int) -> int | None:
    """The median of the model calls before the first reward of 1, in episodes."""
    calls = []
    for run in range(RUNS):
        chain = PaddedChain(depth)
        terms = {"budget": limit * depth, "horizon": depth, "seed": seed * RUNS + run}
        plan(chain, algorithm=algorithm, gamma=GAMMA, **terms)  # type: ignore[arg-type]
        calls.append(chain.calls_to_the_prize or 2 * limit * depth)
    episodes = -(-statistics.median_low(calls) // depth)
    return episodes if episodes <= limit else None


def run(seed: int, deepest: int = 12, limit: int = 30_000) -> Report:
    rows: list[dict[str, Any]] = []
    for depth in range(2, deepest + 1):
        found = {name: planner(each, depth, limit, seed) for name, each in PLANNERS.items()}
        rows.append({"D": depth, "2^D": 2**depth, "UCT": plain_uct(depth, limit), **found})
    figure, [axes] = panels(1)
    depths = [row["D"] for row in rows]
    for place, name in enumerate(("UCT", *PLANNERS)):
        counts = [row[name] or float("nan") for row in rows]
        [line] = axes.semilogy(depths, counts, "x--" if name == "uniform" else "o-", label=name)
        lost = [row["D"] for row in rows if row[name] is None]
        axes.plot(lost, [limit * 2 / 1.4**place] * len(lost), "^", color=line.get_color())
    axes.plot(depths, [row["2^D"] for row in rows], "k:", label="$2^D$")
    title = f"Triangles: not found in {limit:,} episodes"
    axes.set(xlabel="depth D", ylabel="episodes to the best leaf", title=title)
    axes.legend(fontsize=8, loc="upper left")
    note = (
        "The tutorial: UCT needs a tower of D exponentials, and uniform search only one. A dash "
        f"means not within {limit:,} episodes. The first UCT is a UCB1 at each node, with no "
        f"rollouts. The others are `plan`, with model calls divided by D: medians of {RUNS} runs."
    )
    return Report("Episodes until the best leaf of a deceptive tree is seen", rows, note, figure)
