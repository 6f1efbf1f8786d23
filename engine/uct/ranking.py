"""Which of a node's actions to recommend."""

import numpy as np
from numpy.typing import NDArray

TRUSTED_SHARE = 0.25  # of the most visits; a mean of fewer may well be luck
TRUSTED_VISITS = 64  # where RAVE or priors steer, their visits say more than a mean of fewer

Floats = NDArray[np.float64]
Priors = NDArray[np.float32]


def by_visits(visits: NDArray[np.int32], total: Floats, prior: Priors) -> NDArray[np.intp]:
    """The order for Go, whose values are noisy and never proven."""
    return np.lexsort((-prior, -total, -visits))


def by_value(
    visits: NDArray[np.int32],
    values: Floats,
    prior: Priors,
    proven: NDArray[np.bool_],
    bounds: tuple[float, float],
    steered: bool,
) -> NDArray[np.intp]:
    """The best value first, among those that are proven or well visited; then the others.

    Visits alone would mislead: a proven action gets no more, and one whose value has just collapsed
    keeps those that it had.
    """
    won, lost = proven & (values >= bounds[1]), proven & (values <= bounds[0])
    most = visits.max(initial=1, where=~proven)
    enough = max(TRUSTED_SHARE * most, min(most, TRUSTED_VISITS * steered))
    trusted = proven | (visits >= enough)
    return np.lexsort((-prior, -visits, -np.where(trusted, values, -np.inf), lost, ~won))
