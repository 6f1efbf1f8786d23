"""Who owns each point when both sides fight, with a search, over the groups that are in doubt."""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import focus_on, position_of
from optimistree.games.go.player.sums import averages
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import SIDE_NAMES

ROLLOUTS = 500  # to find the best lines, and then as many again that count


def read_out(game: Game, fight: NDArray[np.bool_], even_komi: float) -> NDArray[np.float64]:
    """[row, column] from 1 for Black to -1 for White: the mean over both sides moving first."""
    game, go, pool, found = game.copy(), Go(game.size), InlinePool(), []
    game.edit({})  # no last move, no ko and no passes
    for side in SIDE_NAMES:
        position = position_of(game, side, focus_on(game, fight))
        position = position._replace(komi=np.array([even_komi]))
        search = UCT(go.shape, settings=SETTINGS, memory=2**24, seed=0)
        for _ in range(2):
            search.sums[:] = 0
            drive(search, go, position, pool, Budget(rollouts=ROLLOUTS))
        found.append(averages(search.sums).ownership[game.points])
    return np.asarray(np.mean(found, axis=0))
