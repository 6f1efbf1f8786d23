"""What the planners' ask and tell have in common."""

import abc
import math
import random
from typing import Any

import numpy as np

from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Arrays, Batch, Search
from optimistree.engine.result import Candidate


def check_gamma(gamma: float) -> float:
    if not 0 < gamma < 1:
        raise ValueError(f"gamma must be above 0 and below 1, not {gamma}")
    return float(gamma)


def depth_of_precision(gamma: float, precision: float) -> int:
    """The depth at which the discount falls to `precision`, and at least 1."""
    return max(1, math.ceil(math.log(precision) / math.log(gamma) - 1e-9))


class Planner(Search):
    """Rewards lie in [0, 1], actions are the integers below `actions`, and a rollout is one job."""

    def __init__(self, actions: int, gamma: float, seed: int | None) -> None:
        if not 0 < actions < 2**16:
            raise ValueError(f"a planner takes 1 to 65535 actions, not {actions}")
        self.actions, self.gamma = actions, check_gamma(gamma)
        self.finished = 0  # jobs
        self.calls = 0  # of the model
        self._seed = np.uint64(random.Random(seed).getrandbits(64))
        self._ledger: Ledger[Any] = Ledger()

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        """At most this many jobs; None if none can be chosen now."""
        count = min(rollouts, self.room)
        asked = self._ask(count) if count > 0 else None
        return None if asked is None else self._ledger.open(*asked)

    def tell(self, batch: Batch, results: Arrays) -> int:
        """Give a batch's results. Return how many counted: none, the second time."""
        note = self._ledger.close(batch)
        return 0 if note is None else self._count(*self._tell(batch.jobs, note, results))

    def cancel(self, batch: Batch) -> None:
        """Take back a batch whose results will not come."""
        if (note := self._ledger.close(batch)) is not None:
            self._cancel(note)

    @abc.abstractmethod
    def candidates(self) -> list[Candidate]:
        """The first actions, best first, with discounted sums of the scaled rewards."""

    @abc.abstractmethod
    def best_line(self) -> list[int]:
        """The expected actions, from the best one on."""

    @abc.abstractmethod
    def _ask(self, count: int) -> tuple[int, Arrays, Any] | None:
        """The number of jobs, their arrays, and a note for `_tell` or `_cancel`."""

    @abc.abstractmethod
    def _tell(self, jobs: Arrays, note: Any, results: Arrays) -> tuple[int, int]:
        """The jobs and the model calls that were made."""

    @abc.abstractmethod
    def _cancel(self, note: Any) -> None: ...

    def _count(self, jobs: int, calls: int) -> int:
        self.finished += jobs
        self.calls += calls
        return jobs
