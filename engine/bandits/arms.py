"""What a policy knows of its arms, and the steps that all policies share.

Delayed feedback. A pull counts in `pulls` from the moment it is asked for, which narrows the arm's
bound, and in the mean only once its reward is told. So a second `ask` chooses the arm that it
would choose if the first reward had come, and had been equal to the mean.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import Dice, uniform
from optimistree.engine.kernels.jit import as_int, entry, generic, kernel, routine

Arm: TypeAlias = Any  # a record of ARM
Floats: TypeAlias = NDArray[np.float64]

ARM = np.dtype(
    [
        ("pulls", np.float64),  # including those whose rewards are awaited
        ("rewards", np.float64),  # how many were told
        ("mean", np.float64),  # 1 until there is a reward
        ("squares", np.float64),  # the sum of squared deviations from the mean
        ("wins", np.float64),  # a reward r is a win with probability r
        ("index", np.float64),  # at the last choice
        ("saved", np.float64),  # a costly index; NaN after a new reward
        ("row", np.int32),  # its own number
        ("distinct", np.int32),  # the entries in its row of the histogram
    ]
)
STATE = np.dtype([("pulls", np.float64), ("arms", np.int64), ("first", "f8"), ("second", "f8")])
VALUE, COUNT = range(2)


class Bandit(NamedTuple):
    arms: NDArray[Any]
    state: NDArray[Any]  # one record: all pulls, the arms in use, and the policy's two constants
    table: Floats  # [arm, VALUE or COUNT, entry]: a histogram of rewards, or else scratch space
    levels: int  # the histogram rounds rewards up to this many; 0 if there is none
    dice: Dice


def new_arms(count: int) -> NDArray[Any]:
    arms = np.zeros(count, ARM)
    arms["mean"], arms["saved"], arms["row"] = 1, np.nan, np.arange(count)
    return arms


@kernel
def log_time(bandit: Bandit) -> float:
    """ln t, where t counts the pulls so far."""
    return math.log(max(bandit.state[0].pulls, 1.0))


@kernel
def variance(arm: Arm) -> float:
    return float(arm.squares / max(arm.rewards, 1.0))


@generic
def best_arm(index: Callable[..., float], bandit: Bandit, term: float, try_all: bool) -> int:
    """The arm of the largest `index(arm, bandit, term)`; in a tie, the first of the least pulled.

    With `try_all`, an arm that was never pulled has the index ∞.
    """
    arms, highest = bandit.arms[: bandit.state[0].arms], -np.inf
    for arm in arms:
        arm.index = np.inf if try_all and not arm.pulls else index(arm, bandit, term)
        highest = max(highest, arm.index)
    best, fewest = 0, np.inf
    for arm in arms:
        if arm.index == highest and arm.pulls < fewest:
            best, fewest = as_int(arm.row), arm.pulls
    return best


@kernel
def pull(bandit: Bandit, number: int) -> int:
    bandit.arms[number].pulls += 1
    bandit.state[0].pulls += 1
    return as_int(number)


@entry
def accept(bandit: Bandit, number: int, reward: float) -> bool:
    """Return False, and learn nothing, if there is no such arm or the reward is not in [0, 1]."""
    if not (0 <= number < bandit.state[0].arms and 0 <= reward <= 1):
        return False
    arm = bandit.arms[number]
    if arm.rewards == arm.pulls:  # nobody asked for this one
        pull(bandit, number)
    learn(bandit, arm, reward)
    return True


@kernel
def learn(bandit: Bandit, arm: Arm, reward: float) -> None:
    before = arm.mean if arm.rewards else reward
    arm.rewards += 1
    arm.mean = before + (reward - before) / arm.rewards
    arm.squares += (reward - before) * (reward - arm.mean)  # Welford's, which stays at least 0
    arm.wins += uniform(bandit.dice) < reward
    arm.saved = np.nan
    if bandit.levels:
        _add_to_histogram(bandit, arm, math.ceil(reward * bandit.levels - 1e-9) / bandit.levels)


@routine
def _add_to_histogram(bandit: Bandit, arm: Arm, value: float) -> None:
    place = 0
    while place < arm.distinct and bandit.table[arm.row, VALUE, place] != value:
        place += 1
    arm.distinct += place == arm.distinct
    bandit.table[arm.row, VALUE, place] = value
    bandit.table[arm.row, COUNT, place] += 1
