"""The command line of `optimistree status`."""

from typing import Annotated

from typer import Option

from optimistree.app.common.parsing import Json


def status(
    address: Annotated[
        str, Option(help="A running Ray cluster, as HOST:PORT, or auto for this machine's.")
    ] = "auto",
    nodes: Annotated[
        int, Option(min=1, help="First wait for this many nodes, for ten minutes at most.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """Show a cluster's nodes, actors and versions, and what is wrong."""
    from optimistree.app.status.command import show_status

    show_status(address, nodes, as_json)
