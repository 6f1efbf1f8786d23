"""`optimistree status`, from the address to the report."""

import json
import sys
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.table import Column, Table

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.plurals import counted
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
    numbers = (Column(name, justify="right") for name in ("cores", "free", "actors"))
    table = Table(
        "node", Column("name", overflow="fold"), *numbers, "optimistree", box=box.SIMPLE_HEAD
    )
    for node in health.nodes:
        counts = map(str, (node.cores, node.free_cores, node.actors))
        name = printable(node.name) + " (head)" * node.head
        table.add_row(node.address, name, *counts, node.versions.get("optimistree", "?"))
    Console(markup=False, highlight=False).print(table)
    print(printable("\n".join(f"Wrong: {each}" for each in health.faults) or "Nothing is wrong."))
