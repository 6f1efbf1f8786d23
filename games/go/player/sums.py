"""What Go's rollouts add up besides their values: who owns each point, and Black's lead."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import as_int, kernel
from optimistree.games.go.rules.board import Board

# The sums are these rows end to end, each with an element for each point. The second is a histogram
# of Black's area, and the rest are by a rollout's first move from the root.
OWNERSHIP, AREAS, COUNT, WINS, LEAD, SQUARE = ROWS = range(6)
NO_MOVE = 1  # a point of the border, for a rollout from the root itself


@kernel
def add_count(sums: NDArray[np.float32], board: Board, first: int, area: int, komi: float) -> None:
    """`area` is Black's less White's."""
    points, lead = as_int(board.points), area - komi
    sums[AREAS * points + (area + as_int(board.size) ** 2) // 2] += 1
    sums[COUNT * points + first] += 1
    sums[WINS * points + first] += (1 + np.sign(lead)) / 2
    sums[LEAD * points + first] += lead
    sums[SQUARE * points + first] += lead * lead


def area_histogram(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """[points] the rollouts in which Black had that many, with half of the neutral ones."""
    return np.asarray(sums.reshape(len(ROWS), -1)[AREAS])


class Averages(NamedTuple):
    """For Black. A first move that too few rollouts made has the average of all."""

    ownership: NDArray[np.float64]  # [point] from 1 to -1
    rollouts: NDArray[np.float64]  # [first move] how many
    wins: NDArray[np.float64]  # [first move]
    lead: NDArray[np.float64]  # [first move] after komi
    spread: NDArray[np.float64]  # [first move] its standard deviation


def averages(sums: NDArray[np.float64], fewest: int = 1) -> Averages:
    rows = sums.reshape(len(ROWS), -1)
    rollouts = max(rows[COUNT].sum(), 1)
    own = rows[COUNT] >= fewest
    # Each move starts with one rollout's worth of the average, so that none is left without.
    wins, lead, square = (
        (own * rows[r] + rows[r].sum() / rollouts) / (own * rows[COUNT] + 1)
        for r in (WINS, LEAD, SQUARE)
    )
    spread = np.sqrt(np.maximum(square - lead**2, 0))
    return Averages(rows[OWNERSHIP] / rollouts, rows[COUNT], wins, lead, spread)
