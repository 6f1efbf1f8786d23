"""What a search, a pool and a problem promise each other.

Only plain numeric arrays pass between root and workers. Each family of algorithms gives them
their meaning (UCT does in `uct/jobs.py`), so the driver and the pools serve any of them.
"""

import abc
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.loop.pacing import Pacer, Pins
from optimistree.engine.loop.shared_files import SharedFile

Arrays: TypeAlias = tuple[NDArray[Any], ...]
Flag: TypeAlias = NDArray[np.bool_]  # one element, which a running kernel can see change

POLL_SECONDS = 0.01  # between looks at the budget
MESSAGE_BYTES = 400_000  # roughly, the most for one batch's results
CLOSED = "this pool is closed; search inside its `with` block, or make a new one"


def new_flag() -> Flag:
    return np.zeros(1, np.bool_)


def size_of(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays)


class WorkerError(RuntimeError):
    """The pool cannot start or go on, or a worker cannot load or run the problem."""

    result: Any = None  # what the search had found by then


class CrashError(WorkerError):
    """One job ended the process of each worker that ran it."""

    jobs: Arrays  # a batch's arrays, with that job alone


@dataclass(frozen=True, slots=True)
class Batch:
    """Jobs on their way to a worker."""

    id: int
    epoch: int  # changes with the root, which makes earlier batches stale
    rollouts: int
    jobs: Arrays
    size: int  # the number of jobs


@dataclass(frozen=True, slots=True)
class Reply:
    """What came of a batch."""

    batch: Batch
    results: Arrays | None  # None if it was not run to its end
    seconds: float = 0.0  # the time spent on it, summed over threads
    death: str = ""  # if its worker died, what is known of the cause


class Evaluator(Protocol):
    """The rules of a problem, with the scratch space of one thread."""

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        """Run jobs from `position`. Those left when `stop` is raised report no rollouts."""


class Problem(Protocol):
    """A picklable recipe for evaluators. Equal problems share them."""

    def evaluator(self) -> Evaluator: ...


class Trusted:
    """A base for problems whose jobs are brief, release the GIL and cannot crash a process.

    The root may run their jobs in place of workers that are late or missing, and a worker that
    falls silent is at fault. No other problem's jobs run in the root, unless the pool is there.
    """


class Costly:
    """A base for problems whose evaluations are the scarce thing, such as those of a network.

    A worker gets whole batches, and no more of them than keep it busy.
    """

    shares_threads = False  # whether its searches may run beside others, where a pool allows that

    @property
    def batch_size(self) -> int:
        """The jobs that one call of an evaluator should have."""
        return 1

    @property
    def files(self) -> tuple[SharedFile, ...]:
        """What each node must have before it makes an evaluator."""
        return ()


def costly_batch(problem: Problem) -> int:
    """A costly problem's batch size, or 0 for any other."""
    return problem.batch_size if isinstance(problem, Costly) else 0


class Search(abc.ABC):
    """An algorithm that hands out its jobs and is told their results, so they can run anywhere."""

    finished: int  # the rollouts that the tree has learned from, in earlier moves too
    largest_batch: int  # the most jobs whose results fit in one cheap message
    largest_job = 1  # the most rollouts that one job can stand for

    @property
    @abc.abstractmethod
    def room(self) -> int:
        """The most rollouts that it can still ask for, by its own budget or limits."""

    @property
    def proves_costly(self) -> bool:
        """Whether its jobs have turned out so slow that each thread should have one at a time."""
        return False

    @abc.abstractmethod
    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        """Choose at most this many rollouts, in jobs of `each`, or None if none can be for now."""

    @abc.abstractmethod
    def tell(self, batch: Batch, results: Arrays) -> int:
        """Learn from a batch, and return how many rollouts counted: none, the second time."""

    @abc.abstractmethod
    def cancel(self, batch: Batch) -> None:
        """Undo the asking of a batch that will not be told."""

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        """Ask, evaluate and tell one job at a time, in one loop, and return the rollouts made.

        Return None if there is no such loop for this evaluator.
        """
        return None


class Pool(abc.ABC):
    """Workers that run batches while the root does something else.

    A group is the threads that one message reaches, and that divide a batch among them. Only
    `begin` and `collect` may change `groups`, which they do by replacing it, even with nothing.
    """

    remote = False  # whether its workers can hang while the root runs on
    synchronous = False  # whether the root runs each batch itself, and so can do nothing meanwhile
    batch: int | None = None  # for a synchronous pool, the most rollouts to ask for at once
    poll_seconds = POLL_SECONDS

    def __init__(self, groups: Mapping[Hashable, int], pins: Pins | None) -> None:
        self.groups = groups  # the threads of each
        self.pacer = Pacer(pins or Pins())

    @property
    def workers(self) -> int:
        """The threads, in all groups."""
        return sum(self.groups.values())

    @property
    def preparing(self) -> bool:
        """Whether some workers are only waiting for the problem's files."""
        return False

    def now(self) -> float:
        """The clock that budgets are spent by."""
        return time.perf_counter()

    def busy(self) -> float:
        """A clock that runs only while the root works."""
        return time.thread_time()

    def check(self) -> None:  # noqa: B027
        """Raise a WorkerError if this thread would wait for the workers in vain."""

    def for_one_search(self) -> "Pool":
        """The pool that a search is to wait its turn for."""
        return self

    def beside_others(self) -> "Pool":
        """The same, for a search that need not have the workers to itself."""
        return self.for_one_search()

    def simulate(self, search: Search, rollouts: int) -> int | None:
        """Run the search's own loop, as `Search.simulate` does, if it can run where workers are."""
        return None

    @abc.abstractmethod
    def begin(self, problem: Problem, position: Arrays) -> None:
        """Set what the coming batches start from."""

    @abc.abstractmethod
    def submit(self, batch: Batch, group: Hashable, seconds: float) -> None:
        """Queue a batch, without waiting. After `seconds`, a part is worth more than the whole."""

    @abc.abstractmethod
    def collect(self, timeout: float) -> Reply | None:
        """Wait for the next reply, for `timeout` seconds at most."""

    @abc.abstractmethod
    def halt(self) -> None:
        """Give up on all batches, without waiting. No reply to them will be collected."""

    def close(self) -> None:
        """Release the workers."""
        self.halt()

    def __deepcopy__(self, _: object) -> Self:
        """A copy of a search shares the original's workers."""
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
