"""GTP scripts, run in this process."""

import io

from optimistree.app.gtp.options import GtpOptions
from optimistree.app.gtp.server import serve


def transcript(text, **options):
    replies = io.StringIO()
    options = GtpOptions(**{"playouts": 50, "workers": 1, "seed": 1, "memory": 2**22, **options})
    serve(options, io.StringIO(text, newline="\n"), replies)
    return replies.getvalue()


def replies(script, **options):
    return [r.strip() for r in transcript(script.replace("; ", "\n"), **options).split("\n\n")[:-1]]
