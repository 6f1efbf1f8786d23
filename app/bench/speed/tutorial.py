"""The library benchmark's cases for the optimisers and the bandits."""

import contextlib
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from optimistree.app.bench.speed import peers
from optimistree.app.bench.speed.subjects import ARM_MEANS, many_ripples, ripple, ripples
from optimistree.engine import KLUCB, UCB1, Thompson, maximize, minimize, simulate
from optimistree.engine.bandits import Policy
from optimistree.engine.maximize_function import METHODS

Work = Callable[[], int]  # returns the simulations, model calls, evaluations or pulls made
Case = tuple[str, Work, str, Work]

SQUARE = [(0.0, 1.0)] * 2
POLICIES = {"UCB": UCB1, "klUCB": KLUCB, "Thompson": Thompson}  # by SMPyBandits' names


def cases(many: int) -> Iterator[Case]:
    few = max(10, many // 10)
    for name in ("SOO", "DOO", "HOO", "StoSOO"):
        yield name, _optimising(name.lower(), few), "PyXAB", partial(peers.pyxab, name, ripple, few)
    ours = partial(minimize, bounds=SQUARE, method="direct", budget=many)
    scipy = partial(peers.scipy_direct, ripples, SQUARE, many)
    yield "DIRECT", lambda: ours(ripples).nfev, "SciPy", scipy
    nlopt = partial(peers.nlopt_direct, ripples, SQUARE, many)
    yield "DIRECT, vectorised", lambda: ours(many_ripples, vectorized=True).nfev, "NLopt", nlopt
    for name, kind in POLICIES.items():
        theirs = partial(_their_bandit, name, few)
        yield f"{kind.__name__}, simulator", partial(_simulated, kind, few), "SMPyBandits", theirs
        yield f"{kind.__name__}, ask and tell", partial(_live, kind, few), "SMPyBandits", theirs
    for name in METHODS:
        large, small = _optimising(name, 100 * few), _optimising(name, few)
        yield f"{name}, budget {100 * few:,}", large, f"budget {few:,}", small


def load_peers() -> None:
    """So that no import is timed."""
    for work in (
        partial(peers.pyxab, "SOO", ripple, 1),
        partial(peers.scipy_direct, ripples, SQUARE, 1),
        partial(peers.nlopt_direct, ripples, SQUARE, 1),
        partial(_their_bandit, "UCB", 1),
    ):
        with contextlib.suppress(ImportError):
            work()


def _optimising(method: str, budget: int) -> Work:
    """The smoothness is true for DOO. For HOO it is PyXAB's default, which gives equal depths."""
    smoothness = {"doo": 14, "hoo": 1, "zooming": 1}
    options: dict[str, Any] = {"smoothness": smoothness[method]} if method in smoothness else {}
    return lambda: maximize(ripple, [(0, 1)], method=method, budget=budget, **options).nfev


def _simulated(kind: type[Policy], rounds: int) -> int:
    return int(simulate(kind(len(ARM_MEANS)), ARM_MEANS, rounds=rounds, runs=20).pulls.sum())


def _live(kind: type[Policy], rounds: int) -> int:
    policy = kind(len(ARM_MEANS))
    return _pull_arms(policy.ask, policy.tell, rounds)


def _their_bandit(name: str, rounds: int) -> int:
    return _pull_arms(*peers.smpybandits(name, len(ARM_MEANS)), rounds)


def _pull_arms(ask: Callable[[], int], tell: Callable[[int, float], None], rounds: int) -> int:
    for _ in range(rounds):
        arm = ask()
        tell(arm, 1.0 if random.random() < ARM_MEANS[arm] else 0.0)
    return rounds
