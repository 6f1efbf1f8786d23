"""KataGo's networks: those that can be downloaded, where they are kept, and which one to use."""

import io
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optimistree.app.common.errors import UserError
from optimistree.app.common.files import data_folder

MAKER = "David J. Wu (lightvector), the author of KataGo"
RECOMMENDED = "b10c128"

_CC0 = "CC0"
_KATAGO = "KataGo Neural Network License"
LICENCE_PAGE = "https://katagotraining.org/network_license/"

_REPOSITORY = (
    "https://raw.githubusercontent.com/lightvector/KataGo/"
    "6a1fc5de9fc253723ac475a0683bf0b9d9b7bd19/cpp/tests/models"
)
_RELEASES = "https://github.com/lightvector/KataGo/releases/download"
_TRAINING = "https://media.katagotraining.org/uploaded/networks/models/kata1"


@dataclass(frozen=True)
class Network:
    name: str
    about: str
    url: str
    sha256: str
    size: int  # in bytes
    licence: str

    @property
    def path(self) -> Path:
        """Where it is, once downloaded."""
        return data_folder("networks") / self.url.rpartition("/")[2]


NETWORKS = {
    network.name: network
    for network in (
        Network(
            "b6c96",
            "the fastest and weakest",
            f"{_REPOSITORY}/g170-b6c96-s175395328-d26788732.bin.gz",
            "f5d32604e3675c480c7c8f6aa579a1ea857135628a0afccc8fa56330fbacd38d",
            3_827_339,
            _CC0,
        ),
        Network(
            "b10c128",
            "small enough for one core",
            f"{_REPOSITORY}/g170e-b10c128-s1141046784-d204142634.bin.gz",
            "1a8e05a4ea3fca20dab79410cbb566c760767fcdd2fa0b701cfe259a84cc8b04",
            11_138_361,
            _CC0,
        ),
        Network(
            "b10c384",
            "a transformer: stronger, and slower",
            f"{_RELEASES}/v1.17.1/b10c384h6nbttflrs.bin.gz",
            "0ba27eced5180b3e3d0b898b280c541112989765e789d1eb6cd0d31b2b2c1229",
            38_245_488,
            _KATAGO,
        ),
        Network(
            "b28c512nbt",
            "the largest and slowest",
            f"{_TRAINING}/kata1-b28c512nbt-s8209287936-d4596492266.bin.gz",
            "98cc831c49753972f5afb8e2132d6bcfcecaddaf479f1021c46ab722322e77da",
            271_379_670,
            _KATAGO,
        ),
    )
}


def named(name: str) -> Network:
    if (network := NETWORKS.get(name.lower())) is None:
        raise UserError(f"no network is called {name!r}; choose one of {', '.join(NETWORKS)}")
    return network


def default_network() -> Network | None:
    """The one that was fetched last, of those that are still there."""
    present = [network for network in NETWORKS.values() if network.path.is_file()]
    return max(present, key=lambda network: network.path.stat().st_mtime_ns, default=None)


def resolve_network(text: str | None) -> Path | None:
    """The file that `--network FILE|NAME|none` stands for. Without the option, the default's."""
    if text is None:
        return default.path if (default := default_network()) else None
    if text.lower() == "none":
        return None
    if network := NETWORKS.get(text.lower()):
        if not network.path.is_file():
            raise UserError(
                f"{network.name} is not downloaded; run `optimistree network get {network.name}`"
            )
        return network.path
    if not (path := Path(text).expanduser()).is_file():
        raise UserError(
            f"there is no network file {text!r}; give a .bin.gz or .txt.gz file, or none, or run "
            f"`optimistree network get NAME` for one of {', '.join(NETWORKS)}"
        )
    return path.absolute()


def download(name: str, progress: Callable[[int, int], object] = lambda *_: None) -> Path:
    """Fetch a network, unless a good copy is there, and make it the default.

    `progress` is told the bytes so far and the bytes in all. It may raise to stop the download.
    """
    import pooch

    network = named(name)
    path, url = network.path, network.url

    class Draft(io.BufferedWriter):
        def write(self, chunk: Any) -> int:
            if (done := self.tell() + len(chunk)) > network.size:
                raise ValueError("too long")
            progress(done, network.size)
            return super().write(chunk)

    def fetch(url: str, draft: str, _: object) -> None:
        with Draft(io.FileIO(draft, "w")) as file:
            pooch.HTTPDownloader(chunk_size=1 << 16)(url, file, None)

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, f"sha256:{network.sha256}", path.name, path.parent, downloader=fetch)
        path.touch()
    except (OSError, ValueError) as error:
        raise UserError(f"cannot get {network.name}: {_explain(error, network)}") from None
    return path


def _explain(error: Exception, network: Network) -> str:
    import requests

    later = f"try again, or save it yourself as {network.path}"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"{network.url} answers {error.response.status_code}; {later}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return f"the download from {network.url} was cut short; {later}"
    if isinstance(error, requests.RequestException):
        cause = type(error).__name__
        return f"no answer from {network.url} ({cause}); check the connection and {later}"
    if isinstance(error, OSError):
        reason = getattr(error.__cause__ or error, "strerror", error)
        return (
            f"cannot write to {network.path.parent}: {reason}; "
            "mend that, or set OPTIMISTREE_DATA to another folder"
        )
    return f"what came from {network.url} has the wrong checksum, so it was not kept; {later}"
