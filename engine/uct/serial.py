"""Ask, evaluate and tell in one compiled loop, for problems that are compiled too."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.jit import as_int, generic
from optimistree.engine.protocol import Arrays
from optimistree.engine.uct.backup import tell
from optimistree.engine.uct.jobs import Jobs, Results
from optimistree.engine.uct.select import ask
from optimistree.engine.uct.settings import Settings
from optimistree.engine.uct.tree import Tree, has_room


class Serial(NamedTuple):
    """The root's side of the loop: its tree, and buffers for a single job."""

    tree: Tree
    settings: Settings
    jobs: Jobs
    slots: NDArray[np.uint16]
    results: Results
    seed: np.uint64


@runtime_checkable
class SerialEvaluator(Protocol):
    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        """Call `run_serial` with the problem's own kernel."""


@generic
def run_serial(run_job: Callable[..., None], context: Any, serial: Serial, rollouts: int) -> int:
    """Make this many rollouts, or fewer if the tree fills up. Return how many."""
    tree, settings, jobs, slots, results, seed = serial
    made, job, one = 0, as_int(0), as_int(1)  # a literal would have its callee compiled anew
    while made < rollouts:
        ask(tree, settings, jobs, slots, one, one, seed)
        results.count[job], results.total[job] = 0, 0
        run_job(context, jobs, results, job)
        made += tell(tree, settings, jobs, slots, results)
        if not has_room(tree, len(tree.credit)):
            break
    return made
