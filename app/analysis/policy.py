"""The `policy` of a reply: every move's prior, whatever the query bars and the tree has kept."""

from pathlib import Path

import numpy as np

from optimistree.app.analysis.replies import from_the_top
from optimistree.engine import Budget
from optimistree.games.go import IllegalMoveError, Player
from optimistree.games.go.network.network import load_network
from optimistree.games.go.network.raw import evaluate_raw

ILLEGAL = -1


def policy_of(player: Player) -> list[float]:
    """For the side to move in the player's game. The pass comes last."""
    game, options = player.game, player.options
    if options.network:
        device = "cpu" if player.pool().remote else options.device  # the root may have no GPU
        raw = evaluate_raw(load_network(Path(options.network)), game, game.to_move, device=device)
        return [*from_the_top(np.nan_to_num(raw.policy, nan=ILLEGAL)), raw.passing]
    player.study(game.to_move, Budget(rollouts=1))
    listed = player.full_analysis(1, least=game.size**2 + 1).candidates
    priors, grid = {each.move: each.prior for each in listed}, np.zeros(game.points.shape)
    for row, column in np.ndindex(game.size, game.size):
        try:
            game.copy().play(game.to_move, (row, column))
            grid[row, column] = priors.get((row, column), 0)
        except IllegalMoveError:
            grid[row, column] = ILLEGAL
    return [*from_the_top(grid), priors.get(None, 0)]
