"""The constants of the selection rule in `select.py`."""

import enum
import math
from collections.abc import Iterable
from typing import NamedTuple

from optimistree.engine.uct.jobs import MAX_ACTIONS


class TreePolicy(enum.IntEnum):
    """The bandit at each node."""

    UCB1 = 0
    UCB_V = 1
    KL_UCB = 2
    THOMPSON = 3


class Settings(NamedTuple):
    """The defaults are plain UCT."""

    exploration: float = math.sqrt(2)  # c, for a confidence threshold of c² ln N / 2
    rave: float = 0.0  # the most real visits that RAVE's evidence can be worth; 0 turns it off
    prior_weight: float = 0.0  # the weight of the bonus for priors
    puct: float = 0.0  # and of a second one, which grows with the node's visits
    expand_after: int = 0  # the visits that a leaf needs before a job may expand it
    first_width: int = MAX_ACTIONS  # a new node tries only this many actions, the first listed,
    widening: float = 0.0  # and this many more, times the square root of its visits
    discount: float = 1.0  # on each edge, where there are rewards
    solve: bool = False  # prove values, which needs exact payoffs and no rewards
    virtual_loss: float = 0.1  # the share of an edge's mean that a rollout in flight forfeits
    policy: int = TreePolicy.UCB1.value


def typed(values: Iterable[float]) -> Settings:
    """Kernels are compiled for exact types, and `exploration=1` must not cost a compilation."""
    return Settings._make(type(d)(v) for d, v in zip(Settings(), values, strict=True))


def alone(settings: Settings) -> Settings:
    """With one job at a time the virtual loss changes nothing, and a whole one is the cheapest."""
    return settings._replace(virtual_loss=1.0)


def for_games(*, priors: bool, exact: bool) -> Settings:
    """The defaults for a game that we know nothing else about."""
    return Settings(prior_weight=float(priors), expand_after=1, solve=exact)
