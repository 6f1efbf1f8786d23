"""The command line of `optimistree plan`."""

from typing import Annotated

from typer import Argument, Option

from optimistree.app.common.parsing import Json, with_options
from optimistree.app.plan.options import PlanOptions


@with_options
def plan(
    options: PlanOptions,
    environment: Annotated[
        str,
        Argument(help="pendulum, gridworld, chain, random-tree, random-mdp, or a Gymnasium id."),
    ],
    episodes: Annotated[int, Option(min=1, max=10**6, help="How many to run.")] = 5,
    steps: Annotated[
        int | None,
        Option(min=1, show_default="the environment's limit, or 100", help="In one episode."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a planner for some episodes, and report the return."""
    from optimistree.app.plan.command import run_episodes

    run_episodes(options, environment, episodes=episodes, steps=steps, as_json=as_json)
