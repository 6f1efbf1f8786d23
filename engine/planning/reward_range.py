"""The range of rewards that a planner assumes when it chooses what to try.

The papers assume [0, 1], which stands for the declared range. If that is loose, they explore almost
blindly. So an end of it is kept only if the rewards seen come near it, and else the last of those
rewards takes its place. Reported bounds always rest on the declared range.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import portable

RewardRange: TypeAlias = Any  # a record of REWARD_RANGE

# The least and the greatest reward seen, and the ends that are assumed for now.
REWARD_RANGE = np.dtype([(name, np.float64) for name in ("least", "greatest", "low", "high")])


def new_reward_range(zero: float) -> NDArray[Any]:
    """The reward after an episode's end counts as seen, as it counts in a declared range."""
    return np.array([(zero, zero, 0, 1)], REWARD_RANGE)


@portable
def plausible_ends(rewards: RewardRange) -> tuple[float, float]:
    """An end is near if it is within the width of the rewards seen."""
    least, greatest = float(rewards["least"]), float(rewards["greatest"])
    width = greatest - least
    return least if least > width else 0.0, greatest if 0 < width < 1 - greatest else 1.0
