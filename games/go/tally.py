"""What Go's rollouts add up besides their values: who owns each point, and Black's lead."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.jit import kernel

# A tally is these rows end to end, each with an element for each point. All but the first are by a
# rollout's first move from the root.
OWNERSHIP, COUNT, LEAD, SQUARE = ROWS = range(4)
NO_MOVE = 1  # a point of the border, for a rollout from the root itself


@kernel
def add_lead(tally: NDArray[np.float32], points: int, first: int, lead: float) -> None:
    tally[COUNT * points + first] += 1
    tally[LEAD * points + first] += lead
    tally[SQUARE * points + first] += lead * lead


class Averages(NamedTuple):
    ownership: NDArray[np.float64]  # [point] from 1 for Black to -1 for White
    lead: NDArray[np.float64]  # [first move] Black's, after komi; that of all, for an untried one
    spread: NDArray[np.float64]  # [first move] its standard deviation


def averages(tally: NDArray[np.float64]) -> Averages:
    rows = tally.reshape(len(ROWS), -1)
    rollouts = max(rows[COUNT].sum(), 1)
    # Each move starts with one rollout's worth of the average, so that none is left without.
    lead, square = (
        (rows[r] + rows[r].sum() / rollouts) / (rows[COUNT] + 1) for r in (LEAD, SQUARE)
    )
    return Averages(rows[OWNERSHIP] / rollouts, lead, np.sqrt(np.maximum(square - lead**2, 0)))
