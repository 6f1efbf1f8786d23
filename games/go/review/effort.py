"""How long a review searches each position. It counts visits, so a busy machine changes nothing."""

from pathlib import Path
from typing import NamedTuple

from optimistree.engine.networks.layers import Convolution
from optimistree.games.go.network.network import load_network
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.rollout_analysis import FEWEST_IN_ALL

# For a position, by default. Either makes 250 moves on 19x19 take about 45 seconds on two cores.
ROLLOUT_POINTS = 250_000  # rollouts, times the board's points
PRODUCTS = 32e9  # visits, times the network's weights and the board's points: 30 with b10c128
FEWEST_VISITS, MOST_VISITS, MOST_ROLLOUTS = 2, 100, 3000
SECOND_LOOK = 8  # times as long; the worst of many noisy figures are mostly the noise


class Effort(NamedTuple):
    visits: int | None  # or rollouts
    seconds: float | None

    def longer(self) -> "Effort":
        visits, seconds = self
        return Effort(visits and SECOND_LOOK * visits, seconds and SECOND_LOOK * seconds)


def first_effort(options: PlayerOptions, size: int) -> Effort:
    if options.playouts or options.seconds:
        least = 1 if options.network else FEWEST_IN_ALL
        return Effort(options.playouts and max(options.playouts, least), options.seconds)
    if not options.network:
        return Effort(min(ROLLOUT_POINTS // size**2, MOST_ROLLOUTS), None)
    layers = load_network(Path(options.network)).graph.layers
    weights = sum(layer.weights.size for layer in layers if isinstance(layer, Convolution))
    return Effort(min(max(round(PRODUCTS / weights / size**2), FEWEST_VISITS), MOST_VISITS), None)
