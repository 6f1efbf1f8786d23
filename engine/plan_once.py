"""One plan with a known budget, by each family of planners. Actions are numbers, values scaled."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optimistree.engine.errors import ProblemError, located, place_after
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.protocol import Arrays, CrashError, Pool, WorkerError
from optimistree.engine.planning.episodes import EpisodeEvaluator
from optimistree.engine.planning.expansions import ExpansionEvaluator, States
from optimistree.engine.planning.op_mdp import OPMDP
from optimistree.engine.planning.opd import OPD
from optimistree.engine.planning.open_loop import (
    KLOLOP,
    OLOP,
    HOOPlanner,
    UniformPlanner,
    split_budget,
)
from optimistree.engine.planning.recheck import Recheck, RecheckEvaluator
from optimistree.engine.planning.states import StatePlanner
from optimistree.engine.problems.compiled_environment import CompiledRecipe
from optimistree.engine.problems.copies import State
from optimistree.engine.problems.environment import Recipe, Task
from optimistree.engine.problems.environment_jobs import edge_discount, shape_of, uct_evaluator
from optimistree.engine.result import Candidate, Result
from optimistree.engine.uct.search import UCT
from optimistree.engine.uct.settings import Settings

OPEN_LOOP = {"olop": OLOP, "kl-olop": KLOLOP, "hoo": HOOPlanner, "uniform": UniformPlanner}
# Shares of the budget, for `Recheck`. A Python model may draw in ways that cannot be watched.
SHARE_IN_DOUBT, SHARE_AFTER_A_DRAW = 0.01, 0.25
FEWEST_REPLAYED = 16  # calls, for a plan to be trusted after a draw


@dataclass(frozen=True)
class Request:
    algorithm: str
    recipe: Recipe
    state: State
    actions: list[Any]
    gamma: float
    horizon: int | None
    merge: bool
    exploration: float
    pool: Pool
    seed: int | None
    memory: int


def plan_once(request: Request, budget: int, seconds: float | None) -> Result:
    if request.algorithm == "uct":
        return _plan_with_uct(request, budget, seconds)
    terms: dict[str, Any] = {"budget": budget, "gamma": request.gamma, "seed": request.seed}
    terms |= {"memory": request.memory, "zero": request.recipe.scale.zero}
    run = _plan_with_sequences if request.algorithm in OPEN_LOOP else _plan_with_states
    return run(request, terms, seconds)


def _plan_with_sequences(request: Request, terms: dict[str, Any], seconds: float | None) -> Result:
    recipe = request.recipe
    planner = OPEN_LOOP[request.algorithm](recipe.action_count, horizon=request.horizon, **terms)

    def found() -> Result:
        return Result(planner.candidates(), planner.best_line(), planner.calls, 0)

    return _run(planner, Task(recipe, EpisodeEvaluator), (request.state,), request, found, seconds)


def _plan_with_states(request: Request, terms: dict[str, Any], seconds: float | None) -> Result:
    """Bounds hold only where the model has no luck that it does not list."""
    recipe, watched = request.recipe, isinstance(request.recipe, CompiledRecipe)
    terms["held_back"] = 0 if watched else SHARE_IN_DOUBT, SHARE_AFTER_A_DRAW
    planner: StatePlanner
    if request.algorithm == "opd":
        planner = OPD(recipe.action_count, request.state, merge=request.merge, **terms)
    else:
        planner = OPMDP(recipe.action_count, request.state, outcomes=recipe.outcomes, **terms)

    def found() -> Result:
        candidates = planner.candidates()
        if planner.drawn:
            candidates = [replace(each, lower=None, upper=None) for each in candidates]
        return Result(candidates, planner.best_line(), planner.calls, 0)

    start = (request.state,), request
    result = _run(planner, Task(recipe, ExpansionEvaluator), *start, found, seconds)
    if (planner.drawn or not watched) and (recheck := Recheck(planner)).room:
        left = seconds and max(seconds - result.seconds, SHARE_IN_DOUBT * seconds)
        again = _run(recheck, Task(recipe, RecheckEvaluator), *start, found, left)
        spent, elapsed = result.spent + recheck.calls, result.seconds + again.seconds
        result = replace(again, spent=spent, seconds=elapsed)
    if planner.drawn and seconds is None and result.spent - planner.calls < FEWEST_REPLAYED:
        raise ProblemError(
            "the model draws random numbers, and the budget left too few calls to see whether "
            "they matter. Raise the budget, or plan with uct or kl-olop"
        )
    return result


def _plan_with_uct(request: Request, budget: int, seconds: float | None) -> Result:
    recipe, gamma = request.recipe, request.gamma
    episodes, horizon = split_budget(budget, gamma, request.horizon)
    if episodes < 1:
        raise ValueError(f"a budget of {budget} model calls is too small for this planner")
    shape, discount = shape_of(recipe), edge_discount(gamma, recipe.outcomes)
    settings = Settings(
        exploration=request.exploration, prior_weight=recipe.has_priors, discount=discount
    )
    memory = min(request.memory, 2**16 + budget * (shape.actions + 8) * 64)
    tree = UCT(shape, settings=settings, memory=memory, seed=request.seed)
    position = request.state, np.array([gamma, horizon], np.float64)

    def affordable() -> int:
        """Episodes that end early leave calls over for more."""
        return (budget - int(tree.sums[0])) // horizon

    def found() -> Result:
        choices, line = tree.choices(), tree.best_line()[:: 2 if recipe.outcomes else 1]
        candidates = [Candidate(c.action, c.visits, c.value if c.visits else None) for c in choices]
        return Result(candidates, line, int(tree.sums[0]), 0)

    return _run(tree, Task(recipe, uct_evaluator), position, request, found, seconds, affordable)


def _run(
    search: Any,
    task: Task,
    position: Arrays,
    request: Request,
    found: Callable[[], Result],
    seconds: float | None,
    affordable: Callable[[], int | None] = lambda: None,
) -> Result:
    """Search to the end. The time counts from after the first job, which may compile."""
    start = time.perf_counter()
    try:
        drive(search, task, position, request.pool, Budget(rollouts=1))
        start, more = time.perf_counter(), True
        while more:
            left = None if seconds is None else seconds - (time.perf_counter() - start)
            budget = Budget(rollouts=affordable(), seconds=left)
            more = bool(drive(search, task, position, request.pool, budget) and budget.rollouts)
    except ProblemError as error:
        if not error.reason:
            raise
        # Workers know actions by number, and know nothing of the way to a state in the tree.
        path = [*(search.line_to(error.leaf) if error.leaf else ()), *error.path]
        raise located(error.reason, [request.actions[a] for a in path]) from (
            error.__cause__ or error
        )
    except WorkerError as error:
        if isinstance(error, CrashError):
            path = [request.actions[a] for a in _actions_of(error.jobs, search, request.recipe)]
            error.args = (f"{place_after(path)}, {error}",)
        if search.finished:
            error.result = replace(found(), seconds=time.perf_counter() - start)
        raise
    if not search.finished:
        raise ValueError(f"{request.memory} bytes of memory are too few to plan in")
    elapsed = time.perf_counter() - start
    return replace(found(), seconds=elapsed)


def _actions_of(job: Arrays, search: Any, recipe: Recipe) -> list[int]:
    """Those that the root chose for one job."""
    if isinstance(search, StatePlanner | Recheck):
        return search.line_to(int(States(*job).leaf[0]))
    step = 2 if isinstance(search, UCT) and recipe.outcomes else 1
    return [int(action) for action in job[0].ravel()[::step]]
