"""Games and environments: their rules, rollouts and priors. Go is in `optimistree.games.go`."""

from optimistree.games.connect_four import ConnectFour
from optimistree.games.environments.pendulum import Pendulum
from optimistree.games.environments.puzzles import DeceptiveChain, GridWorld
from optimistree.games.environments.random_problems import RandomMdp, RandomTree
from optimistree.games.environments.tabular import TabularMdp
from optimistree.games.functions import two_envelopes, two_sines, with_noise
from optimistree.games.gymnasium_adapter import from_gymnasium
from optimistree.games.hex import Hex
from optimistree.games.openspiel_adapter import from_openspiel
from optimistree.games.random_game import RandomGame

__all__ = [
    "ConnectFour",
    "DeceptiveChain",
    "GridWorld",
    "Hex",
    "Pendulum",
    "RandomGame",
    "RandomMdp",
    "RandomTree",
    "TabularMdp",
    "from_gymnasium",
    "from_openspiel",
    "two_envelopes",
    "two_sines",
    "with_noise",
]
