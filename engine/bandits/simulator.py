"""Regret curves: a policy against arms whose means are known, in one compiled loop."""

import copy
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from optimistree.engine.bandits.arms import STATE, Bandit, Floats, learn, new_arms
from optimistree.engine.bandits.policy import Policy
from optimistree.engine.checks import between, whole
from optimistree.engine.dice import Dice, new_dice, uniform
from optimistree.engine.draws import any_beta
from optimistree.engine.kernels.jit import entry, kernel
from optimistree.engine.kernels.pointers import Function, address, caller

Reservoir = Callable[[np.random.Generator, int], ArrayLike]  # draws this many arms' means

CURVE_POINTS = 200  # the most points on a curve
SLICE = 0.02  # seconds; Ctrl-C is seen between slices

_EXAMPLE = Bandit(new_arms(0), np.zeros(1, STATE), np.zeros((0, 2, 0)), 0, new_dice())
_CHOOSE = numba.int64(numba.typeof(_EXAMPLE))
_choose = caller(_CHOOSE)


@dataclass(frozen=True)
class Simulation:
    """What `simulate` returns: regret curves, and how often each arm was pulled."""

    rounds: NDArray[np.int64]  # where the curves are sampled: from 1 to the last round
    regrets: Floats  # [run, sample]: the sum of the gaps of the arms pulled so far
    pulls: NDArray[np.int64]  # [run, arm], at the end

    @property
    def regret(self) -> Floats:
        """The mean curve."""
        return np.asarray(self.regrets.mean(axis=0))


class World(NamedTuple):
    means: Floats
    best: float
    concentration: float
    checkpoints: NDArray[np.int64]
    curve: Floats
    dice: Dice


@kernel
def reward(world: World, mean: float) -> float:
    if world.concentration:
        return any_beta(world.dice, world.concentration * mean, world.concentration * (1 - mean))
    return 1.0 * (uniform(world.dice) < mean)


@entry
def play(policy: int, bandit: Bandit, world: World, start: int, end: int) -> None:
    """Play these rounds. Between calls, the curve's next checkpoint holds the regret so far."""
    checkpoint = 0
    while world.checkpoints[checkpoint] <= start:
        checkpoint += 1
    regret = world.curve[checkpoint]
    for played in range(start + 1, end + 1):
        arm = _choose(policy, (bandit,))
        learn(bandit, bandit.arms[arm], reward(world, world.means[arm]))
        regret += world.best - world.means[arm]
        if played == world.checkpoints[checkpoint]:
            world.curve[checkpoint] = regret
            checkpoint += 1
    if checkpoint < len(world.curve):
        world.curve[checkpoint] = regret


def simulate(
    policy: Policy,
    means: ArrayLike | Reservoir,
    *,
    rounds: int,
    runs: int = 1,
    best: float | None = None,
    concentration: float = 0.0,
    seed: int | None = None,
) -> Simulation:
    """Play copies of a policy against arms of known means. The policy itself is not changed.

    `means` has each arm's mean, or is a function `(generator, count)` that draws them for each run.
    Regret is measured from `best`, by default the best of them. Rewards are 0 or 1, or with a
    `concentration` c they follow Beta(c μ, c (1 - μ)), whose variance is μ (1 - μ) / (c + 1).
    """
    rounds, runs = whole("rounds", rounds), whole("runs", runs)
    concentration = between("concentration", concentration, 0)
    rng, policy = np.random.default_rng(seed), copy.deepcopy(policy)
    arms, code = policy.make_room(rounds), address(Function(type(policy).CHOOSE), _CHOOSE)
    checkpoints = np.unique(np.geomspace(1, rounds, CURVE_POINTS).round().astype(np.int64))
    regrets, pulls = np.zeros((runs, len(checkpoints))), np.zeros((runs, arms), np.int64)
    fresh, size = copy.deepcopy(policy.bandit), 16
    for run in range(runs):
        truth = _checked(means(rng, arms) if callable(means) else means, arms)
        top = float(truth.max()) if best is None else between("best", best, truth.max(), 1)
        for part in ("arms", "state", "table"):
            getattr(policy.bandit, part)[:] = getattr(fresh, part)
        policy.bandit.dice[0], world_seed = rng.integers(2**63, size=2).tolist()
        world = World(truth, top, concentration, checkpoints, regrets[run], new_dice(world_seed))
        size = _in_slices(functools.partial(play, code, policy.bandit, world), rounds, size)
        pulls[run] = (policy.bandit.arms["rewards"] - fresh.arms["rewards"])[:arms]
    return Simulation(checkpoints, regrets, pulls)


def _in_slices(work: Callable[[int, int], Any], rounds: int, size: int) -> int:
    """Call `work(start, end)` for about SLICE seconds at a time. Return the last slice's size."""
    start = 0
    while start < rounds:
        began, end = time.perf_counter(), min(start + size, rounds)
        work(start, end)
        rate = (end - start) / max(time.perf_counter() - began, 1e-9)
        start, size = end, max(1, min(8 * size, rounds, int(rate * SLICE)))
    return size


def _checked(means: ArrayLike, arms: int) -> Floats:
    truth = np.array(means, np.float64)
    if truth.shape != (arms,) or not ((truth >= 0) & (truth <= 1)).all():
        raise ValueError(f"means must be {arms} numbers in [0, 1], one for each arm")
    return truth
