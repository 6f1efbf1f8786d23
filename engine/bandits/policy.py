"""Ask and tell, for any bandit policy."""

import functools
import operator
import random
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.bandits.arms import STATE, Bandit, Floats, accept, new_arms
from optimistree.engine.bandits.recommendation import recommend
from optimistree.engine.checks import whole
from optimistree.engine.dice import new_dice
from optimistree.engine.kernels.jit import bind


class Policy:
    """What all bandit policies share. Each can be pickled.

    Arms are numbered from 0, and rewards lie in [0, 1].
    """

    CHOOSE: ClassVar[Any]  # an entry that takes the `Bandit`, pulls an arm and returns its number

    def __init__(self, arms: int, *, seed: int | None = None) -> None:
        count = whole("arms", arms)
        state, dice = np.zeros(1, STATE), new_dice(random.Random(seed).getrandbits(64))
        state["arms"] = count
        self.bandit = Bandit(new_arms(count), state, np.zeros((0, 2, 0)), 0, dice)

    def ask(self) -> int:
        """The arm to pull. There is no need to wait for its reward before asking again."""
        return self._choose()

    def tell(self, arm: int, reward: float) -> None:
        """Give a reward, in any order. One that was not asked for, as from a log, counts too."""
        if not self._learn(operator.index(arm), reward):
            self._check(arm)
            raise ValueError(f"a reward must lie in [0, 1], not {reward}; rescale it")

    def cancel(self, arm: int) -> None:
        """Take back a pull whose reward will never come."""
        self._check(arm)
        if not self.pending[arm]:
            raise ValueError(f"arm {arm} awaits no reward")
        self.bandit.arms["pulls"][arm] -= 1
        self.bandit.state["pulls"] -= 1

    def make_room(self, rounds: int) -> int:
        """Prepare for this many more pulls, and return the most arms that they can reach."""
        return self.arms

    @property
    def arms(self) -> int:
        """The number of arms."""
        return int(self.bandit.state["arms"][0])

    @property
    def best(self) -> int:
        """The arm to recommend: that whose rewards give the best evidence of a high mean."""
        return recommend(self.bandit.arms[: self.arms])

    @property
    def pulls(self) -> NDArray[np.int64]:
        """For each arm, the number of rewards told."""
        return self._column("rewards").astype(np.int64)

    @property
    def pending(self) -> NDArray[np.int64]:
        """For each arm, the number of rewards awaited."""
        return self._column("pulls").astype(np.int64) - self.pulls

    @property
    def means(self) -> Floats:
        """For each arm, its mean reward; NaN if it has none yet."""
        return np.where(self.pulls, self._column("mean"), np.nan)

    @property
    def indices(self) -> Floats:
        """What the arms scored, when `ask` last compared them."""
        return self._column("index").copy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _BOUND}

    @functools.cached_property
    def _choose(self) -> Callable[[], int]:
        return bind(type(self).CHOOSE, self.bandit)

    @functools.cached_property
    def _learn(self) -> Callable[[int, float], bool]:
        return bind(accept, self.bandit, then=(0, 0.0))

    def _set_constants(self, first: float, second: float = 0.0) -> None:
        self.bandit.state["first"], self.bandit.state["second"] = first, second

    def _replace(self, **parts: Any) -> None:
        self.bandit = self.bandit._replace(**parts)
        for name in _BOUND:
            vars(self).pop(name, None)

    def _column(self, name: str) -> Floats:
        return self.bandit.arms[name][: self.arms]

    def _check(self, arm: int) -> None:
        if not 0 <= arm < self.arms:
            raise ValueError(f"there is no arm {arm}: the {self.arms} arms are numbered from 0")


_BOUND = ("_choose", "_learn")  # machine code, tied to the present arrays
