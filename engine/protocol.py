"""What a search, a pool and a problem promise each other.

Only plain numeric arrays pass between root and workers. Each family of algorithms gives them
their meaning (UCT does in `uct/jobs.py`), so the driver and the pools serve any of them.
"""

from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = tuple[NDArray[Any], ...]
Flag: TypeAlias = NDArray[np.bool_]  # one element, which a running kernel can see change

MESSAGE_BYTES = 400_000  # roughly, the most for one batch's results


def new_flag() -> Flag:
    return np.zeros(1, np.bool_)


class WorkerError(RuntimeError):
    """The pool cannot start, or a worker cannot load the problem."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Jobs on their way to a worker."""

    id: int
    epoch: int  # changes with the root, which makes earlier batches stale
    rollouts: int
    jobs: Arrays


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of a batch."""

    batch: Batch
    results: Arrays | None  # None if the worker died
    seconds: float = 0.0  # the time that the worker spent on it


class Evaluator(Protocol):
    """The rules of a problem, with the scratch space of one thread."""

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        """Run jobs from `position`. Those left when `stop` is raised report no rollouts."""


class Problem(Protocol):
    """A picklable recipe for evaluators. Equal problems share them."""

    def evaluator(self) -> Evaluator: ...


class Search(Protocol):
    """An algorithm, turned inside out so that its rollouts can run anywhere."""

    @property
    def finished(self) -> int:
        """The rollouts that the tree has learned from, in earlier moves too."""

    @property
    def largest_batch(self) -> int:
        """The most rollouts whose results fit in one cheap message."""

    def ask(self, rollouts: int) -> Batch | None:
        """Choose at most this many rollouts, or None if nothing can be chosen for now."""

    def tell(self, batch: Batch, results: Arrays) -> int:
        """Learn from a batch, and return how many rollouts counted: none, the second time."""

    def cancel(self, batch: Batch) -> None:
        """Undo the asking of a batch that will not be told."""

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        """Ask, evaluate and tell one job at a time, in one loop, and return the rollouts made.

        Return None if there is no such loop for this evaluator.
        """


class Pool(Protocol):
    """Workers that run batches while the root does something else."""

    @property
    def workers(self) -> int:
        """How many batches can run at once. Only `begin` and `collect` may change it, even to 0."""

    def begin(self, problem: Problem, position: Arrays) -> None:
        """Set what the coming batches start from."""

    def submit(self, batch: Batch) -> None:
        """Queue a batch, without waiting."""

    def collect(self, timeout: float) -> Reply | None:
        """Wait for the next reply, for `timeout` seconds at most."""

    def halt(self) -> None:
        """Give up on all batches, without waiting. No reply to them will be collected."""

    def close(self) -> None:
        """Release the workers."""
