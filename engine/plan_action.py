"""`plan`: the best first action in anyone's environment."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from optimistree.engine.errors import ProblemError, located, place_after
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.inline import InlinePool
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
from optimistree.engine.planning.planner import check_gamma
from optimistree.engine.planning.recheck import Recheck
from optimistree.engine.planning.states import StatePlanner
from optimistree.engine.problems.compiled_environment import CompiledRecipe
from optimistree.engine.problems.contract import Environment
from optimistree.engine.problems.copies import Simulator, State
from optimistree.engine.problems.environment import Recipe, Task, examine
from optimistree.engine.problems.environment_jobs import edge_discount, shape_of, uct_evaluator
from optimistree.engine.result import Candidate, Result
from optimistree.engine.uct.search import UCT
from optimistree.engine.uct.settings import Settings

OPEN_LOOP = {"olop": OLOP, "kl-olop": KLOLOP, "hoo": HOOPlanner, "uniform": UniformPlanner}
ALGORITHMS = (*OPEN_LOOP, "opd", "op-mdp", "uct")
BYTES_A_CALL = 128  # roughly, in any planner's tree
# Shares of the budget, for `Recheck`. A Python model may draw in ways that cannot be watched.
SHARE_IN_DOUBT, SHARE_AFTER_A_DRAW = 0.01, 0.25
FEWEST_REPLAYED = 16  # calls, for a plan to be trusted after a draw
WIDEST_RANGE = 1e12  # times the largest value; past that, rounding takes too many of its digits


@dataclass(frozen=True)
class _Request:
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


def plan(
    environment: Environment | Simulator,
    *,
    algorithm: str = "uct",
    budget: int | None = None,
    seconds: float | None = None,
    gamma: float = 0.9,
    pool: Pool | None = None,
    seed: int | None = None,
    memory: int = 2**30,
    horizon: int | None = None,
    merge: bool = False,
    exploration: float = math.sqrt(2),
) -> Result:
    """Choose an action, with at most `budget` calls of the model. Values are discounted returns.

    `horizon` sets the length of an episode, `merge` is for OPD, and `exploration` for UCT.
    """
    limit = Budget.checked("budget", budget, seconds)
    if algorithm not in ALGORITHMS:
        raise ValueError(f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}")
    if merge and algorithm != "opd":
        raise ValueError("merge is an option of opd alone")
    recipe, state, actions = examine(environment)
    horizon = recipe.horizon if horizon is None else horizon
    if horizon is not None and horizon < 1:
        raise ValueError(f"horizon must be at least 1, not {horizon}")
    if algorithm == "op-mdp" and not recipe.outcomes:
        raise ValueError("op-mdp needs the probabilities of outcomes; without them try opd or uct")
    if algorithm == "opd" and recipe.outcomes > 1 and not merge:
        algorithm = "op-mdp"  # which is OPD, with each outcome weighed by its probability
    terms = check_gamma(gamma), horizon, merge, exploration, pool or InlinePool(), seed, memory
    request = _Request(algorithm, recipe, state, actions, *terms)
    try:
        if limit.rollouts is None:
            result = _in_users_terms(_plan_by_time(request, seconds or 0), request)
        else:
            result = _in_users_terms(_plan_once(request, limit.rollouts, seconds), request)
    except WorkerError as error:
        error.result = error.result and _in_users_terms(error.result, request)
        raise
    largest = max(abs(c.value or 0) for c in result.candidates)
    if recipe.scale.span > WIDEST_RANGE * max(largest, 1):
        raise ProblemError("reward_range is so wide that rounding hides the rewards; narrow it")
    return result


def _plan_by_time(request: _Request, seconds: float) -> Result:
    """Most planners must know their budget, so small trial runs find what the time will buy."""
    recipe = request.recipe
    budget = 8 * recipe.action_count * max(recipe.outcomes, 1) * (request.horizon or 1)
    result = _plan_once(request, budget, seconds)
    start, spent = time.perf_counter() - result.seconds, result.spent
    most = request.memory // BYTES_A_CALL
    rate = result.spent / max(result.seconds, 1e-6)
    while (left := seconds - (time.perf_counter() - start)) > 0:
        affordable = min(int(0.8 * rate * left), most)
        if affordable < 1.2 * budget:
            break
        budget = affordable if affordable < 40 * budget else 8 * budget
        began = time.perf_counter()
        trial = _plan_once(request, budget, left)
        spent, rate = spent + trial.spent, budget / (time.perf_counter() - began)
        result = trial if trial.spent >= result.spent else result
    return replace(result, spent=spent, seconds=time.perf_counter() - start)


def _plan_once(request: _Request, budget: int, seconds: float | None) -> Result:
    if request.algorithm == "uct":
        return _plan_with_uct(request, budget, seconds)
    terms: dict[str, Any] = {"budget": budget, "gamma": request.gamma, "seed": request.seed}
    terms |= {"memory": request.memory, "zero": request.recipe.scale.zero}
    run = _plan_with_sequences if request.algorithm in OPEN_LOOP else _plan_with_states
    return run(request, terms, seconds)


def _plan_with_sequences(request: _Request, terms: dict[str, Any], seconds: float | None) -> Result:
    recipe = request.recipe
    planner = OPEN_LOOP[request.algorithm](recipe.action_count, horizon=request.horizon, **terms)

    def found() -> Result:
        return Result(planner.candidates(), planner.best_line(), planner.calls, 0)

    return _run(planner, Task(recipe, EpisodeEvaluator), (request.state,), request, found, seconds)


def _plan_with_states(request: _Request, terms: dict[str, Any], seconds: float | None) -> Result:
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

    task = Task(recipe, ExpansionEvaluator), (request.state,), request
    result = _run(planner, *task, found, seconds)
    if (planner.drawn or not watched) and (recheck := Recheck(planner)).room:
        left = seconds and max(seconds - result.seconds, SHARE_IN_DOUBT * seconds)
        elapsed = result.seconds + _run(recheck, *task, lambda: result, left).seconds
        result = replace(result, spent=result.spent + recheck.calls, seconds=elapsed)
    if planner.drawn and seconds is None and result.spent - planner.calls < FEWEST_REPLAYED:
        raise ProblemError(
            "the model draws random numbers, and the budget left too few calls to see whether "
            "they matter. Raise the budget, or plan with uct or kl-olop"
        )
    return result


def _plan_with_uct(request: _Request, budget: int, seconds: float | None) -> Result:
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
    request: _Request,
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


def _in_users_terms(result: Result, request: _Request) -> Result:
    def outward(value: float | None) -> float | None:
        steps = 1 / (1 - request.gamma)
        return None if value is None else request.recipe.scale.outward(value, steps)

    candidates = [
        Candidate(request.actions[c.action], c.visits, *map(outward, (c.value, c.lower, c.upper)))
        for c in result.candidates
    ]
    return replace(result, candidates=candidates, line=[request.actions[a] for a in result.line])
