"""The constants of the selection rule in `select.py`."""

import enum
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from optimistree.engine.checks import between
from optimistree.engine.uct.jobs import MAX_ACTIONS

RAVE_START = 16.0  # a new edge begins with this many even RAVE games


class TreePolicy(enum.IntEnum):
    """The bandit at each node."""

    UCB1 = 0
    UCB_V = 1
    KL_UCB = 2
    THOMPSON = 3


class Constants(NamedTuple):
    """What the kernels take. The defaults are plain UCT."""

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


class Settings(Constants):
    """Changes to a game's own constants. Those that are not named stay as they are."""

    _named: frozenset[str] = frozenset(Constants._fields)

    def __new__(cls, *values: Any, **named: Any) -> Self:
        settings = super().__new__(cls, *values, **named)
        settings._named = frozenset([*cls._fields[: len(values)], *named])
        return settings

    @classmethod
    def plain(cls, **changes: Any) -> Self:
        """Plain UCT but for these changes, whatever the game's own constants are."""
        return cls(*Constants(**changes))

    def over(self, base: "Settings") -> "Settings":
        """These changes, on top of those."""
        return base._replace(**self._changes())

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._changes() | changes)

    def _changes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._named}


def typed(values: Iterable[float]) -> Constants:
    """Kernels are compiled for exact types, and `exploration=1` must not cost a compilation."""
    return Constants._make(type(d)(v) for d, v in zip(Constants(), values, strict=True))


def checked(settings: Constants) -> Constants:
    if settings.policy not in list(TreePolicy):
        raise ValueError(f"policy must be a TreePolicy, not {settings.policy!r}")
    for name in ("exploration", "rave", "prior_weight", "puct", "expand_after", "widening"):
        between(name, getattr(settings, name), 0)
    between("first_width", settings.first_width, 1)
    between("virtual_loss", settings.virtual_loss, 0, 1)
    return typed(settings)


def alone(settings: Constants) -> Constants:
    """With one job at a time the virtual loss changes nothing, and a whole one is the cheapest."""
    return settings._replace(virtual_loss=1.0)


def for_games(*, priors: bool) -> Settings:
    """The defaults for a game that we know nothing else about."""
    # The virtual loss was fitted on random trees, with a twenty-fifth of all rollouts in flight.
    return Settings(prior_weight=float(priors), expand_after=1, solve=True, virtual_loss=0.25)
