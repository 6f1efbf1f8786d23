"""What PUCT asks of a worker, and what it gets back.

A job is a path of actions from the root, and its result is an evaluation of the position there.
Each array lists the jobs in order, so the results of a batch's parts are simply put end to end.

A worker that looks one move ahead may add a fifth array to its `Results`, [option, value]: the
payoffs where the option ends the game, and else NaN.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_ACTIONS = 2**16  # of one node
MAX_DEPTH = 1024  # the longest path
NO_KEY = np.uint64(0)
# In place of a mover: nobody chooses, and the priors are probabilities; or the position could not
# be made, or has no more actions to give.
CHANCE, FAILED = -1, -2

LEAF = np.dtype(
    [
        ("width", np.int32),  # its number of options; 0 at the end of the game
        ("mover", np.int32),
        ("weight", np.float32),  # how many ordinary evaluations this one is worth; 0 if not made
        ("score", np.float32),  # the expected margin of player 0, in games that have one
        ("spread", np.float32),  # the standard deviation of that margin
        ("pattern", np.uint32),  # leaves with one pattern are misjudged alike; 0 for none
    ]
)
OPTION = np.dtype(
    [
        # Names the position after the action. Equal keys share a node, and so one evaluation.
        # With NO_KEY, the action has a node of its own.
        ("key", np.uint64),
        ("action", np.int32),
        ("prior", np.float32),
    ]
)


class Shape(NamedTuple):
    """All that the root knows about a problem."""

    values: int = 1  # player 0's payoff, and then other figures to be averaged
    details: int = 0  # small integers that are averaged only on request, such as ownership
    players: int = 2  # with more than two, the values are their payoffs
    bounds: tuple[float, float] = (-1.0, 1.0)  # of a payoff; see `payoffs.py` for any others
    widest: int = 0  # if not 0, a job at a node that was evaluated adds actions, up to so many


class Jobs(NamedTuple):
    path: NDArray[np.int32]  # [job, step]
    depth: NDArray[np.int32]  # [job] the length of its path


class Results(NamedTuple):
    leaves: NDArray[Any]  # [job] of LEAF
    values: NDArray[Any]  # [job, value] in single or double precision
    details: NDArray[np.int8]  # [job, detail]
    options: NDArray[Any]  # of OPTION: each leaf's in turn, the likeliest first

    @classmethod
    def blank(cls, shape: Shape, jobs: int, options: int) -> "Results":
        return cls(
            np.zeros(jobs, LEAF),
            np.zeros((jobs, shape.values), np.float32),
            np.zeros((jobs, shape.details), np.int8),
            np.zeros(options, OPTION),
        )

    @classmethod
    def of(cls, arrays: tuple[NDArray[Any], ...]) -> "Results":
        """A message keeps the bytes of a record, and not the names of its fields."""
        leaves, values, details, options = arrays
        return cls(leaves.view(LEAF), values, details, options.view(OPTION))
