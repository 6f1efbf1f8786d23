"""`optimistree plan`: act in an environment, planning afresh at each step."""

import functools
import json
import secrets
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from optimistree import games
from optimistree.app.common.compiling import compile_progress
from optimistree.app.common.errors import UserError
from optimistree.app.common.intervals import mean_error
from optimistree.app.common.plurals import counted
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.startup import open_pool
from optimistree.app.plan.options import DEFAULT_BUDGET, PlanOptions
from optimistree.engine import ProblemError, Result, plan

DEFAULT_STEPS = 100
BUILT_IN: dict[str, Callable[[float, int], Any]] = {
    "pendulum": lambda _, seed: games.Pendulum(seed=seed),
    "gridworld": lambda _, seed: games.GridWorld(seed=seed),
    "chain": lambda gamma, seed: games.DeceptiveChain(gamma=gamma, seed=seed),
    "random-tree": lambda gamma, seed: games.RandomTree(gamma=gamma, noisy=True, seed=seed),
    "random-mdp": lambda gamma, seed: games.RandomMdp(gamma=gamma, seed=seed),
}


@dataclass(frozen=True)
class _World:
    model: Any
    step: Callable[[Any], tuple[float, bool]]
    limit: int | None = None


def run_episodes(
    options: PlanOptions, name: str, *, episodes: int, steps: int | None, as_json: bool
) -> None:
    seed = secrets.randbits(32) if options.seed is None else options.seed
    budget = options.budget or (None if options.seconds else DEFAULT_BUDGET)
    terms: dict[str, Any] = {"algorithm": options.algorithm, "gamma": options.gamma}
    terms |= {"budget": budget, "seconds": options.seconds, "merge": options.merge}
    played: list[dict[str, float]] = []
    try:
        with compile_progress():
            trial: dict[str, Any] = terms | {"budget": DEFAULT_BUDGET, "seconds": 0.001}
            plan(_open(name, options.gamma, seed).model, **trial)
        with open_pool(options, compiled=False) as pool, progress_bar() as bar:
            decide = functools.partial(plan, pool=pool, memory=options.memory, **terms)
            task = bar.add_task("", total=episodes)
            for episode in range(episodes):
                world = _open(name, options.gamma, seed + episode)

                def show(step: int) -> None:
                    bar.update(task, completed=len(played), description=f"step {step}")

                played.append(_play(world, decide, options.gamma, steps, seed + episode, show))
    except (ProblemError, ValueError) as error:
        raise UserError(error) from None
    finally:
        if played:
            report = _summarise({"environment": name, **terms, "seed": seed}, played)
            print(json.dumps(report, indent=2) if as_json else _describe(report))


def _play(
    world: _World,
    decide: Callable[..., Result],
    gamma: float,
    steps: int | None,
    seed: int,
    show: Callable[[int], None],
) -> dict[str, float]:
    sums = dict.fromkeys(("return", "discounted_return", "steps", "calls", "seconds"), 0.0)
    for step in range(steps or world.limit or DEFAULT_STEPS):
        show(step)
        result = decide(world.model, seed=(seed << 32) + step)
        reward, done = world.step(result.action)
        figures = reward, gamma**step * reward, 1, result.spent, result.seconds
        for key, value in zip(sums, figures, strict=True):
            sums[key] += value
        if done:
            break
    return sums


def _open(name: str, gamma: float, seed: int) -> _World:
    if name in BUILT_IN:
        model = BUILT_IN[name](gamma, seed)
        return _World(model, model.step)
    known = f"{name!r} is none of {', '.join(BUILT_IN)}"
    try:
        import gymnasium
    except ModuleNotFoundError:
        raise UserError(f"{known}; for Gymnasium's environments, install gymnasium") from None
    try:
        env = gymnasium.make(name)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise UserError(f"{known}, and Gymnasium says: {error}") from None
    env.reset(seed=seed)

    def step(action: Any) -> tuple[float, bool]:
        _, reward, terminated, truncated, _ = env.step(action)
        return float(reward), terminated or truncated

    return _World(games.from_gymnasium(env), step, env.spec and env.spec.max_episode_steps)


def _summarise(terms: dict[str, Any], played: list[dict[str, float]]) -> dict[str, Any]:
    means = {f"mean_{key}": statistics.fmean(each[key] for each in played) for key in played[0]}
    interval = None
    if len(played) > 1:
        margin = mean_error([each["return"] for each in played])
        interval = [means["mean_return"] - margin, means["mean_return"] + margin]
    return {**terms, **means, "return_interval": interval, "episodes": played}


def _describe(report: dict[str, Any]) -> str:
    interval, steps = report["return_interval"], report["mean_steps"]
    spread = f" (95%: {interval[0]:.5g} to {interval[1]:.5g})" if interval else ""
    return (
        f"{report['algorithm']} on {report['environment']}, gamma {report['gamma']:g}, "
        f"seed {report['seed']}\n"
        f"Mean return over {counted(len(report['episodes']), 'episode')}: "
        f"{report['mean_return']:.5g}{spread}; discounted, {report['mean_discounted_return']:.5g}\n"
        f"An episode took {steps:.4g} steps; a step, {report['mean_calls'] / steps:,.0f} "
        f"model calls and {1000 * report['mean_seconds'] / steps:.3g} ms"
    )
