"""What OLOP loses by choosing 64 episodes before it has seen their results."""

import functools
import statistics
from collections import deque
from typing import Any

from optimistree.app.common.intervals import mean_error
from optimistree.engine import OLOP, plan
from optimistree.engine.loop.protocol import Batch, new_flag
from optimistree.engine.planning.episodes import EpisodeEvaluator
from optimistree.games import RandomTree

BUDGET, IN_FLIGHT, ACTIONS, GAMMA = 100_000, 64, 10, 0.9


def measure(problems: int) -> dict[str, Any]:
    """Each schedule's mean loss over noisy random trees, and half its 95% interval."""
    losses: dict[str, list[float]] = {}
    for seed in range(problems):
        tree = RandomTree(ACTIONS, gamma=GAMMA, noisy=True, seed=seed)
        values = tree.action_values(GAMMA)
        serial = functools.partial(plan, tree, algorithm="olop", gamma=GAMMA, seed=seed)
        chosen = {
            f"{IN_FLIGHT} in flight": _plan_in_flight(tree, seed),
            "serial": serial(budget=BUDGET).action,
            "serial, half the budget": serial(budget=BUDGET // 2).action,
            "random": 0,
        }
        for name, action in chosen.items():
            losses.setdefault(name, []).append(max(values.values()) - values[action])
    summary = {name: (statistics.fmean(each), mean_error(each)) for name, each in losses.items()}
    return {"problems": problems, "budget": BUDGET, "losses": summary}


def describe(report: dict[str, Any]) -> str:
    title = f"OLOP's mean loss on {report['problems']} noisy trees, budget {report['budget']:,}:"
    lines = [f"  {name:<26}{mean:.4f} ± {z:.4f}" for name, (mean, z) in report["losses"].items()]
    return "\n".join([title, *lines])


def _plan_in_flight(tree: RandomTree, seed: int) -> Any:
    """The driver would start with few episodes in flight. Here all 64 are, from the start."""
    planner = OLOP(ACTIONS, budget=BUDGET, gamma=GAMMA, seed=seed)
    evaluator, stop = EpisodeEvaluator(tree.recipe), new_flag()
    queue: deque[Batch] = deque()
    while True:
        while len(queue) < 4 and (batch := planner.ask(IN_FLIGHT // 4)):
            queue.append(batch)
        if not queue:
            return planner.candidates()[0].action
        batch = queue.popleft()
        planner.tell(batch, evaluator.evaluate((tree.state,), batch.jobs, stop))
