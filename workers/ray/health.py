"""What a running cluster consists of, and what is wrong with it."""

import platform
import time
from collections import Counter
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from optimistree.engine.loop.protocol import WorkerError
from optimistree.workers.ray import private
from optimistree.workers.ray.starter import on_node
from optimistree.workers.ray.version import build

ANSWER_SECONDS = 20  # for every node to give its versions
JOIN_SECONDS = 600  # for the nodes that are awaited, which may be installing the package
RECENT_SECONDS = 3600  # Ray lists a dead node for ever
LIBRARIES = "ray", "numba", "numpy"


@dataclass
class Node:
    address: str
    name: str
    head: bool
    cores: int
    free_cores: int
    gpus: float
    free_gpus: float
    actors: int  # those of this package
    versions: dict[str, str] = field(default_factory=dict)  # empty if it gave none


@dataclass
class Health:
    address: str
    versions: dict[str, str]  # of the process that asks
    nodes: list[Node]  # those that are alive
    faults: list[str]


def await_nodes(count: int) -> None:
    import ray

    deadline = time.monotonic() + JOIN_SECONDS
    while (alive := sum(node["Alive"] for node in ray.nodes())) < count:
        if time.monotonic() > deadline:
            raise WorkerError(f"only {alive} of {count} nodes joined in {JOIN_SECONDS} s")
        time.sleep(0.5)


def examine() -> Health:
    """The cluster that this process has joined."""
    import ray

    cores, gpus, actors = private.free("CPU"), private.free("GPU"), Counter(private.actor_nodes())
    nodes = {
        each["NodeID"]: Node(
            address=each["NodeManagerAddress"],
            name=each["NodeManagerHostname"],
            head="node:__internal_head__" in each["Resources"],
            cores=int(each["Resources"].get("CPU", 0)),
            free_cores=int(cores.get(each["NodeID"], 0)),
            gpus=each["Resources"].get("GPU", 0),
            free_gpus=gpus.get(each["NodeID"], 0),
            actors=actors[each["NodeID"]],
        )
        for each in sorted(ray.nodes(), key=lambda each: each["NodeManagerAddress"])
        if each["Alive"]
    }
    faults = _compare_versions(nodes) + _cluster_faults(list(nodes.values()))
    return Health(ray.get_runtime_context().gcs_address, _versions(), [*nodes.values()], faults)


def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return {"optimistree": build(), "python": platform.python_version()} | libraries


def _compare_versions(nodes: dict[str, Node]) -> list[str]:
    """Fill in each node's versions, and say how they differ from this process's."""
    import ray

    task = ray.remote(num_cpus=0, max_retries=0)(_versions)
    calls: dict[str, Any] = {id: task.options(**on_node(id)).remote() for id in nodes}
    ray.wait([*calls.values()], num_returns=len(calls), timeout=ANSWER_SECONDS)
    ours, faults = _versions(), []
    for id, node in nodes.items():
        try:
            node.versions = ray.get(calls[id], timeout=0.05)
        except ray.exceptions.GetTimeoutError:
            faults.append(f"{node.address} ran no task in {ANSWER_SECONDS} s; restart Ray there")
        except ray.exceptions.RayError as error:
            why = str(error).strip().splitlines()[-1]
            faults.append(f"{node.address} cannot run this package: {why}")
        faults += [
            f"{node.address} has {name} {theirs}, and this is {ours[name]}; install the same on all"
            for name, theirs in node.versions.items()
            if theirs != ours[name]
        ]
    return faults


def _cluster_faults(nodes: list[Node]) -> list[str]:
    alive = {node.address for node in nodes}
    deaths = private.deaths_since(time.time() - RECENT_SECONDS)
    faults = [f"{host} died: {why}" for host, why in deaths.items() if host not in alive]
    if not private.uses_token():
        faults.append("anyone who can reach Ray can run code; start it with RAY_AUTH_MODE=token")
    if error := private.autoscaler_error():
        faults.append(f"the autoscaler failed: {error.strip().splitlines()[-1]}")
    return faults
