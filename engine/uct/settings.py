"""The constants of the selection rule in `select.py`."""

import math
from typing import NamedTuple


class Settings(NamedTuple):
    """The defaults are plain UCT."""

    exploration: float = math.sqrt(2)  # the weight of UCB1's bonus
    rave: float = 0.0  # the most real visits that RAVE's evidence can be worth; 0 turns it off
    prior_weight: float = 0.0  # the weight of the bonus for priors
    expand_after: int = 0  # the visits that a leaf needs before a job may expand it
    discount: float = 1.0
