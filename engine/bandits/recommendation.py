"""Which arm to recommend, whoever chose the pulls.

The most pulled arm may be a log's bad habit, and the best mean one lucky pull. So take the highest
lower confidence bound, which is KL-UCB's bound turned over, unless an arm with at least as many
rewards has a better mean.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.bandits.arms import Arm, Floats
from optimistree.engine.kernels.confidence import kl_ucb
from optimistree.engine.kernels.jit import entry, kernel

RISK = 0.1  # that luck lifts any arm's bound above its mean
DOUBT = 2.0  # rewards of the largest variance, which are counted with an arm's own


@kernel
def evidence(arm: Arm) -> float:
    """How many rewards of 0 or 1 would say as much. Steadier rewards are worth more."""
    widest = arm.mean * (1 - arm.mean)
    spread = arm.squares / widest if widest > 0 else arm.rewards
    return float(arm.rewards * (arm.rewards + DOUBT) / (spread + DOUBT))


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
