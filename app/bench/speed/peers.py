"""Other libraries doing the same work. Each raises ImportError if it is not installed."""

import contextlib
import importlib
import io
import random
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np

from optimistree.app.bench.speed.subjects import Cart

Function = Callable[[Any], float]
Bounds = list[tuple[float, float]]

UCT_C = 2 * 2**0.5  # OpenSpiel's payoffs span 2, where ours span 1


def openspiel_bot(name: str, playouts: int, *, in_python: bool = False) -> int:
    """One move by an MCTSBot with one uniform rollout a leaf. Returns the simulations made."""
    import pyspiel
    from open_spiel.python.algorithms import mcts

    game = pyspiel.load_game(name)
    if in_python:
        bot = mcts.MCTSBot(game, UCT_C, playouts, mcts.RandomRolloutEvaluator(1))
    else:
        evaluator = pyspiel.RandomRolloutEvaluator(1, random.getrandbits(30))
        bot = pyspiel.MCTSBot(game, evaluator, UCT_C, playouts, 10_000, True, 1, False)
    return int(bot.mcts_search(game.new_initial_state()).explore_count)


class _OldGym(Cart):
    """The cart, in the dialects of Gym that rl-agents' two planners expect."""

    calls = 0
    action_space = type("Space", (), {"n": len(Cart.actions)})

    def seed(self, seed: int) -> None:
        pass

    def advance(self, action: int) -> tuple[float, bool]:
        _OldGym.calls += 1
        return super().step(action)


def rl_agents(algorithm: str, budget: int, gamma: float) -> int:
    """One plan for the cart, by `opd` or `kl-olop`. Returns the model calls made."""
    from rl_agents.agents.tree_search import deterministic, olop

    cart, _OldGym.calls = _OldGym(), 0
    config: dict[str, Any] = {"budget": budget, "gamma": gamma, "terminal_reward": 0}
    with mock.patch.object(np, "infty", np.inf, create=True):
        if algorithm == "opd":
            planner = deterministic.OptimisticDeterministicPlanner(cart, config)
            planner.step = lambda state, action: (None, *state.advance(action), False, {})
        else:
            config["upper_bound"] = {"type": "kullback-leibler"}
            planner = olop.OLOP(cart, config)
            planner.step = lambda state, action: (None, *state.advance(action), {})
            planner.np_random = np.random.RandomState()
        planner.reset()
        planner.plan(cart, None)
    return _OldGym.calls


def pyxab(name: str, function: Function, budget: int) -> int:
    """Maximise on [0, 1] with PyXAB's defaults. Returns the evaluations made."""
    module = importlib.import_module(f"PyXAB.algos.{name}")
    domain = [[0.0, 1.0]]
    if name == "HOO":
        method = module.T_HOO(rounds=budget, domain=domain)
    else:
        method = getattr(module, name)(n=budget, domain=domain)
    for time in range(1, budget + 1):
        method.receive_reward(time, function(method.pull(time)))
    return budget


def scipy_direct(function: Function, bounds: Bounds, budget: int, **options: Any) -> int:
    """Minimise, with no tolerance that would end the search early. It overshoots its budget."""
    from scipy.optimize import direct

    limits = {"maxfun": budget, "maxiter": budget, "vol_tol": 0, "len_tol": 0}
    return int(direct(function, bounds, **limits, **options).nfev)


def nlopt_direct(function: Function, bounds: Bounds, budget: int) -> int:
    import nlopt

    method = nlopt.opt(nlopt.GN_DIRECT, len(bounds))
    low, high = np.transpose(bounds)
    method.set_lower_bounds(low)
    method.set_upper_bounds(high)
    method.set_min_objective(lambda x, _: function(x))
    method.set_maxeval(budget)
    method.optimize((low + high) / 2)
    return int(method.get_numevals())


def smpybandits(name: str, arms: int) -> tuple[Callable[[], int], Callable[[int, float], None]]:
    """A new policy's ask and tell."""
    from scipy import special

    # It prints as it loads, and wants a function by a name that SciPy has dropped.
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        mock.patch.object(special, "btdtri", special.betaincinv, create=True),
    ):
        policy = getattr(importlib.import_module("SMPyBandits.Policies"), name)(arms)
    policy.startGame()
    return policy.choice, policy.getReward
