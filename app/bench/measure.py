"""What the suites share."""

import platform
from importlib import metadata
from typing import Any, TypeAlias

import llvmlite.binding as llvm
import loky

from optimistree.app.common.machine import usable_memory

Row: TypeAlias = dict[str, float]  # one run's figures for one board size

KOMI = 7.5
PEER_TIMEOUT = 3600  # seconds for one reply of a GTP program


def environment() -> dict[str, Any]:
    """The hardware and the versions that a figure depends on."""
    installed = {package.name: package.version for package in metadata.distributions()}
    return {
        "processor": llvm.get_host_cpu_name(),
        "cores": loky.cpu_count(),
        "gigabytes": round(usable_memory() / 2**30),
        "system": platform.system(),
        "python": platform.python_version(),
        **{name: installed.get(name) for name in ("optimistree", "numba", "ray")},
    }


def fill_in(command: str, size: int, playouts: int) -> str:
    return command.replace("{size}", str(size)).replace("{playouts}", str(playouts))
