"""Other libraries doing the same work. Each raises ImportError if it is not installed."""

import random
from typing import Any
from unittest import mock

import numpy as np

from optimistree.app.bench.subjects import Cart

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
