"""Dividing a batch among the threads of a group, and joining their results again.

By default each array has one row for each job. A family with another layout registers its own way.
"""

import functools
import itertools
from typing import Any

import numpy as np

from optimistree.engine.loop.protocol import Arrays


def spans(jobs: int, parts: int) -> list[slice]:
    """At most `parts` runs of jobs, of nearly one length, and none empty."""
    parts = min(parts, jobs)
    return [
        slice(*ends) for ends in itertools.pairwise(jobs * i // parts for i in range(parts + 1))
    ]


@functools.singledispatch
def divide(jobs: Any, parts: int) -> list[Arrays]:
    return [tuple(array[span] for array in jobs) for span in spans(len(jobs[0]), parts)]


@functools.singledispatch
def combine(jobs: Any, results: list[Arrays]) -> Arrays:
    """The results of `jobs`, from those of its parts."""
    return tuple(map(np.concatenate, zip(*results, strict=True)))
