"""One of KataGo's networks, loaded and ready to run."""

import functools
import threading
import weakref
from pathlib import Path
from typing import NamedTuple

from optimistree.engine.loop.shared_files import SharedFile
from optimistree.engine.networks.cpu_runner import CpuRunner
from optimistree.engine.networks.layers import Floats, Graph
from optimistree.engine.networks.onnx_runner import DeviceError, OnnxRunner
from optimistree.engine.networks.store import code_in, stored
from optimistree.engine.networks.vectors import PANEL
from optimistree.engine.networks.weights import Weights, prepare
from optimistree.engine.networks.winograd import tile_for
from optimistree.games.go.network.files import Header, Multipliers, NetworkError, read_network
from optimistree.games.go.network.tokens import MOST_BYTES

__all__ = [
    "DeviceError",
    "Multipliers",
    "Network",
    "NetworkError",
    "Outputs",
    "Runner",
    "best_batch",
    "load_network",
]

_GPU_POINTS = 32 * 19 * 19  # in a batch; no GPU has been timed

_lock = threading.Lock()
_loaded: weakref.WeakValueDictionary[str, "Network"] = weakref.WeakValueDictionary()
_latest: list["Network"] = []  # it stays loaded while nothing uses it


class Outputs(NamedTuple):
    """Raw, and for the side to move. They are valid until the runner's next run."""

    policy: Floats  # [position, point, channel]
    passing: Floats  # [position, channel]
    outcome: Floats  # [position, (win, loss, no result)]
    scores: Floats  # [position, 4 or 6]
    ownership: Floats  # [position, point]


class Runner:
    """A network on one board size and device, for one thread."""

    def __init__(self, network: "Network", backend: CpuRunner | OnnxRunner) -> None:
        self.network, self._backend = network, backend

    def run(self, planes: Floats, globals: Floats) -> Outputs:
        """Evaluate positions, given as [position, y, x, 22] and [position, 19]."""
        policy, passing, outcome, scores, ownership = self._backend.run(planes, globals)
        policy = policy.reshape(*ownership.shape, passing.shape[1])
        return Outputs(policy, passing, outcome, scores, ownership)


class Network:
    """What a file holds. All its runners share its weights."""

    def __init__(self, key: tuple[str, str], header: Header, graph: Graph) -> None:
        self.name, self.version, self.multipliers, self.pass_alive = header
        self.graph, self.digest, self._key = graph, key[0], key
        self._weights: dict[int, Weights] = {}
        self._session = functools.lru_cache(2)(functools.partial(OnnxRunner, graph))

    def runner(self, size: int, device: str = "cpu", batch: int = 1) -> Runner:
        """The device cpu is our kernels. Others, such as cuda or onnx-cpu, are ONNX Runtime's.

        It takes any number of positions, and is laid out to be quickest for `batch` of them.
        """
        with _lock:
            if device != "cpu":
                return Runner(self, self._session(size, device))
            if (tile := tile_for(size, batch)) not in self._weights:
                key = *self._key, tile, PANEL
                self._weights[tile] = stored(key, lambda: prepare(self.graph, tile))
        return Runner(self, CpuRunner(self.graph, self._weights[tile], size))


def load_network(path: Path) -> Network:
    """The same object for as long as it is in use. NetworkError if the file will not do."""
    digest = _digest_of(path)
    with _lock:
        if (network := _loaded.get(digest)) is None:
            key = digest, code_in(Path(__file__).parent)
            network = _loaded[digest] = Network(key, *stored(key, lambda: read_network(path)))
        _latest[:] = [network]
        return network


def _digest_of(path: Path) -> str:
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size <= MOST_BYTES):
            limit = f"a network is one file of at most {MOST_BYTES >> 30} GB"
            raise NetworkError(f"{path} is no network: {limit}. Name a .bin.gz or .txt.gz file.")
        return SharedFile.of(path).digest
    except OSError as error:
        raise NetworkError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def best_batch(size: int, device: str) -> int:
    """The fewest positions at a time that get near the best rate. A fixed rule, so seeds repeat.

    One position keeps a core busy, except on boards so small that it waits for the weights.
    """
    if device in ("cpu", "onnx-cpu"):
        return 1 if size >= 7 else 4
    return min(64, _GPU_POINTS // size**2)
