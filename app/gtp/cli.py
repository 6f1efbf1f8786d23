"""The command line of `optimistree gtp`."""

from optimistree.app.common.parsing import with_options
from optimistree.app.gtp.options import GtpOptions


@with_options
def gtp(options: GtpOptions) -> None:
    """Be a GTP engine on standard input and output."""
    from optimistree.app.gtp.server import serve_standard_streams

    serve_standard_streams(options)
