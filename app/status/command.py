"""`optimistree status`, from the address to the report."""

import json
import sys
from dataclasses import asdict

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.plurals import counted
from optimistree.app.common.tables import print_table
from optimistree.workers import WorkerError
from optimistree.workers.ray.cluster import cluster_address, joined, require_ray
from optimistree.workers.ray.health import Health, await_nodes, examine


def show_status(address: str, nodes: int, as_json: bool) -> None:
    """Exit with 1 if anything is wrong."""
    try:
        require_ray()
        with joined(cluster_address(address) or "auto"):
            await_nodes(nodes)
            health = examine()
    except WorkerError as error:
        raise UserError(error) from None
    if as_json:
        print(json.dumps(asdict(health), indent=2))
    else:
        _print_report(health)
    sys.exit(1 if health.faults else 0)


def _print_report(health: Health) -> None:
    cores = counted(sum(node.cores for node in health.nodes), "core")
    free = sum(node.free_cores for node in health.nodes)
    print(f"{health.address}: {counted(len(health.nodes), 'node')}, {cores}, {free} free")
    print("Here:", ", ".join(f"{name} {version}" for name, version in health.versions.items()))
    gpus = ("GPUs", "free GPUs") if any(node.gpus for node in health.nodes) else ()
    rows = [
        [node.address, node.name + " (head)" * node.head]
        + [str(count) for count in (node.cores, node.free_cores, node.actors)]
        + [f"{count:g}" for count in (node.gpus, node.free_gpus) if gpus]
        + [node.versions.get("optimistree", "?")]
        for node in health.nodes
    ]
    heads = "node", "name", "cores", "free", "actors", *gpus, "optimistree"
    print_table(heads, rows, left=("node", "name", "optimistree"))
    print(printable("\n".join(f"Wrong: {each}" for each in health.faults) or "Nothing is wrong."))
