"""Ask, evaluate and tell in one compiled loop, for problems that are compiled too."""

import abc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from optimistree.engine.kernels.jit import as_int, generic
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.uct.backup import tell
from optimistree.engine.uct.jobs import Jobs, Results
from optimistree.engine.uct.select import ask
from optimistree.engine.uct.settings import Constants
from optimistree.engine.uct.tree import ROOT, Steps, Tree, has_room, is_solved


class Serial(NamedTuple):
    """The root's side of the loop: its tree, and buffers for a single job."""

    tree: Tree
    settings: Constants
    jobs: Jobs
    steps: Steps
    results: Results
    seed: np.uint64


class CompiledEvaluator(abc.ABC):
    """An evaluator whose jobs are kernels, so that the root's loop can be compiled around them."""

    @abc.abstractmethod
    def simulate(self, position: Arrays, serial: Serial, rollouts: int) -> int:
        """Call `run_serial` with the problem's own kernel."""


@generic
def run_serial(run_job: Callable[..., None], context: Any, serial: Serial, rollouts: int) -> int:
    """Make this many rollouts, or fewer if the tree fills up or is solved. Return how many."""
    tree, settings, jobs, steps, results, seed = serial
    made, job, one = 0, as_int(0), as_int(1)  # a literal would have its callee compiled anew
    while made < rollouts:
        ask(tree, settings, jobs, steps, one, one, seed)
        results.values[job].count, results.values[job].total = 0, 0
        run_job(context, jobs, results, job)
        made += tell(tree, settings, jobs, steps, results)
        if not has_room(tree, len(tree.credit)) or is_solved(tree, ROOT):
            break
    return made
