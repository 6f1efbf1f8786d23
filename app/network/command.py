"""`optimistree network get`, `list` and `remove`."""

import json
import sys
from dataclasses import asdict

from rich.progress import DownloadColumn

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.networks import (
    LICENCE_PAGE,
    MAKER,
    NETWORKS,
    Network,
    default_network,
    download,
    named,
)
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.tables import print_table


def get_network(name: str) -> None:
    network = named(name)
    print(f"{network.name} ({_megabytes(network)}) is made by {MAKER}.", file=sys.stderr)
    print(f"Its licence: {network.licence}; see {LICENCE_PAGE}", file=sys.stderr)
    bar = progress_bar()
    label, length, _, time_left = bar.columns
    bar.columns = label, length, DownloadColumn(), time_left
    with bar:
        task = bar.add_task(network.name, total=network.size)
        path = download(name, lambda done, _: bar.update(task, completed=done))
    print(printable(f"{network.name} is in {path}, and is now the default."))


def list_networks(as_json: bool) -> None:
    default = default_network()
    if as_json:
        records = [
            asdict(each)
            | {"maker": MAKER, "default": each is default}
            | {"path": str(each.path) if each.path.is_file() else None}
            for each in NETWORKS.values()
        ]
        print(json.dumps(records, indent=2))
        return
    rows = []
    for each in NETWORKS.values():
        state = "default" if each is default else "yes" if each.path.is_file() else "no"
        rows.append((each.name, _megabytes(each), state, each.about, each.licence))
    heads = "name", "size", "downloaded", "what it is", "licence"
    print_table(heads, rows, left=set(heads) - {"size"})
    print(f"All are made by {MAKER}. To download one: optimistree network get NAME")


def remove_network(name: str) -> None:
    network = named(name)
    try:
        network.path.unlink()
    except FileNotFoundError:
        raise UserError(
            f"{network.name} is not downloaded; see `optimistree network list`"
        ) from None
    except OSError as error:
        raise UserError(f"cannot remove {network.path}: {error.strerror}") from None
    default = default_network()
    after = f"The default is {default.name}." if default else "No downloaded network is left."
    print(f"Removed {network.name}. {after}")


def _megabytes(network: Network) -> str:
    return f"{network.size / 1e6:.0f} MB"
