"""One of KataGo's networks, loaded and ready to run."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from optimistree.engine.networks.layers import Floats, Graph
from optimistree.engine.networks.onnx_runner import DeviceError, OnnxRunner
from optimistree.games.go.network.files import Header, Multipliers, NetworkError, read_network

__all__ = [
    "DeviceError",
    "Multipliers",
    "Network",
    "NetworkError",
    "Outputs",
    "Runner",
    "best_batch",
    "digest_of",
    "load_network",
]


class Outputs(NamedTuple):
    """Raw, and for the side to move. They are valid until the runner's next run."""

    policy: Floats  # [position, point, channel]
    passing: Floats  # [position, channel]
    outcome: Floats  # [position, (win, loss, no result)]
    scores: Floats  # [position, 4 or 6]
    ownership: Floats  # [position, point]


class Runner:
    """A network on one board size and device, for one thread."""

    def __init__(self, backend: OnnxRunner) -> None:
        self._backend = backend

    def run(self, planes: Floats, globals: Floats) -> Outputs:
        """Evaluate positions, given as [position, y, x, 22] and [position, 19]."""
        policy, passing, outcome, scores, ownership = self._backend.run(planes, globals)
        policy = policy.reshape(*ownership.shape, passing.shape[1])
        return Outputs(policy, passing, outcome, scores, ownership)


class Network:
    def __init__(self, header: Header, graph: Graph) -> None:
        self.name, self.version, self.multipliers, self.pass_alive = header
        self.graph = graph

    def runner(self, size: int, device: str = "cpu") -> Runner:
        return Runner(OnnxRunner(self.graph, size, device))


def load_network(path: Path) -> Network:
    return Network(*read_network(path))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def best_batch(network: Network, size: int, device: str) -> int:
    return 1
