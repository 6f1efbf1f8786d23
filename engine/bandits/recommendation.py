"""Which arm to recommend, whoever chose the pulls.

In a log, the most pulled arm may be a bad one, and the best mean may rest on one lucky pull. So
take the highest lower confidence bound (the mirror image of kl-UCB's), unless an arm with at least
as many rewards has a better mean.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.bandits.arms import Arm, Floats
from optimistree.engine.kernels.confidence import kl_ucb
from optimistree.engine.kernels.jit import entry, kernel

RISK = 0.1  # the probability that any arm's bound lies above its true mean
PRIOR_REWARDS = 2.0  # imagined rewards of the largest variance, added to each arm's own


@kernel
def evidence(arm: Arm) -> float:
    """How many rewards of 0 or 1 would say as much. Steadier rewards are worth more."""
    widest = arm.mean * (1 - arm.mean)
    spread = arm.squares / widest if widest > 0 else arm.rewards
    return float(arm.rewards * (arm.rewards + PRIOR_REWARDS) / (spread + PRIOR_REWARDS))


@entry
def lower_bounds(arms: NDArray[Any], bounds: Floats) -> None:
    threshold = math.log(len(arms) / RISK)
    for place in range(len(arms)):
        bounds[place] = 1 - kl_ucb(1 - arms[place].mean, evidence(arms[place]), threshold)


def recommend(arms: NDArray[Any]) -> int:
    """Arm 0, until there is a reward."""
    tried = arms[arms["rewards"] > 0]
    if not len(tried):
        return 0
    lower_bounds(tried, bounds := np.zeros(len(tried)))
    rivals = tried[tried["rewards"] >= tried["rewards"][bounds.argmax()]]
    return int(rivals["row"][np.lexsort((-rivals["rewards"], -rivals["mean"]))[0]])
