"""`plan`: the best first action in anyone's environment."""

import math
import time
from dataclasses import replace

from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.driver import Budget
from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.loop.protocol import Pool, WorkerError
from optimistree.engine.plan_once import OPEN_LOOP, Request, plan_once
from optimistree.engine.planning.planner import check_gamma
from optimistree.engine.problems.contract import Environment
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.environment import examine
from optimistree.engine.result import Candidate, Result

ALGORITHMS = (*OPEN_LOOP, "opd", "op-mdp", "uct")
BYTES_A_CALL = 128  # roughly, in any planner's tree
WIDEST_RANGE = 1e12  # times the largest value; past that, rounding takes too many of its digits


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
    request = Request(algorithm, recipe, state, actions, *terms)
    try:
        if limit.rollouts is None:
            result = _in_users_terms(_plan_by_time(request, seconds or 0), request)
        else:
            result = _in_users_terms(plan_once(request, limit.rollouts, seconds), request)
    except WorkerError as error:
        error.result = error.result and _in_users_terms(error.result, request)
        raise
    largest = max(abs(c.value or 0) for c in result.candidates)
    if recipe.scale.span > WIDEST_RANGE * max(largest, 1):
        raise ProblemError("reward_range is so wide that rounding hides the rewards; narrow it")
    return result


def _plan_by_time(request: Request, seconds: float) -> Result:
    """Most planners must know their budget, so small trial runs find what the time will buy."""
    recipe = request.recipe
    budget = 8 * recipe.action_count * max(recipe.outcomes, 1) * (request.horizon or 1)
    result = plan_once(request, budget, seconds)
    start, spent = time.perf_counter() - result.seconds, result.spent
    most = request.memory // BYTES_A_CALL
    rate = result.spent / max(result.seconds, 1e-6)
    while (left := seconds - (time.perf_counter() - start)) > 0:
        affordable = min(int(0.8 * rate * left), most)
        if affordable < 1.2 * budget:
            break
        budget = affordable if affordable < 40 * budget else 8 * budget
        began = time.perf_counter()
        trial = plan_once(request, budget, left)
        spent, rate = spent + trial.spent, budget / (time.perf_counter() - began)
        result = trial if trial.spent >= result.spent else result
    return replace(result, spent=spent, seconds=time.perf_counter() - start)


def _in_users_terms(result: Result, request: Request) -> Result:
    def outward(value: float | None) -> float | None:
        steps = 1 / (1 - request.gamma)
        return None if value is None else request.recipe.scale.outward(value, steps)

    candidates = [
        Candidate(request.actions[c.action], c.visits, *map(outward, (c.value, c.lower, c.upper)))
        for c in result.candidates
    ]
    return replace(result, candidates=candidates, line=[request.actions[a] for a in result.line])
