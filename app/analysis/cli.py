"""The command line of `optimistree analysis`."""

from optimistree.app.analysis.options import AnalysisOptions
from optimistree.app.common.parsing import with_options


@with_options
def analysis(options: AnalysisOptions) -> None:
    """Be an engine for KaTrain, Ogatak or LizzieYzy, by KataGo's JSON protocol."""
    from optimistree.app.analysis.server import serve_standard_streams

    serve_standard_streams(options)
