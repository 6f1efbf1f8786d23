"""The constants of the selection rule in `select.py`."""

import math
from typing import NamedTuple

from optimistree.engine.uct.jobs import MAX_ACTIONS


class Settings(NamedTuple):
    """The defaults are plain UCT."""

    exploration: float = math.sqrt(2)  # the weight of UCB1's bonus
    rave: float = 0.0  # the most real visits that RAVE's evidence can be worth; 0 turns it off
    prior_weight: float = 0.0  # the weight of the bonus for priors
    expand_after: int = 0  # the visits that a leaf needs before a job may expand it
    first_width: int = MAX_ACTIONS  # a new node tries only this many actions, the first listed,
    widening: float = 0.0  # and this many more, times the square root of its visits
    discount: float = 1.0  # on each edge, where there are rewards
    solve: bool = False  # prove values, which needs exact payoffs and no rewards


def for_games(*, priors: bool, exact: bool) -> Settings:
    """The defaults for a game that we know nothing else about."""
    return Settings(prior_weight=float(priors), expand_after=1, solve=exact)
