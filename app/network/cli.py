"""The command line of `optimistree network`."""

from typing import Annotated

from typer import Argument, Typer

from optimistree.app.common.networks import NETWORKS, RECOMMENDED
from optimistree.app.common.parsing import Json

Name = Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(NETWORKS)}.")]

network = Typer(
    help="Download, list and remove KataGo's networks.", rich_markup_mode=None, no_args_is_help=True
)


@network.command()
def get(name: Name = RECOMMENDED) -> None:
    """Download a network from its maker, and make it the default."""
    from optimistree.app.network.command import get_network

    get_network(name)


@network.command("list")
def list_(as_json: Json = False) -> None:
    """Show the networks that can be downloaded, and which have been."""
    from optimistree.app.network.command import list_networks

    list_networks(as_json)


@network.command()
def remove(name: Name) -> None:
    """Delete a downloaded network."""
    from optimistree.app.network.command import remove_network

    remove_network(name)
