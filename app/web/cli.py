"""The options of `optimistree web`."""

from typing import Annotated

from typer import Option

from optimistree.app.common.options import GoOptions
from optimistree.app.common.parsing import with_options


@with_options
def web(
    options: GoOptions,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8361,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback demands a token.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
) -> None:
    """Play and review Go in a browser."""
    from optimistree.app.web.command import run_web

    run_web(options, host, port, browser)
