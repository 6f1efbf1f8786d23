"""Fetching the recommended network while the page goes on. The engine then turns to it."""

import threading
from dataclasses import replace

from optimistree.app.common.errors import UserError
from optimistree.app.common.networks import RECOMMENDED, download
from optimistree.app.web.shared_state import SharedState


def start_download(shared: SharedState) -> None:
    with shared.changed:
        if shared.options.network is None and shared.downloaded is None:
            shared.set(downloaded=0.0, notice="")
            threading.Thread(target=_fetch, args=[shared], daemon=True).start()


def _fetch(shared: SharedState) -> None:
    def report(done: int, size: int) -> None:
        if (share := round(done / size, 2)) != shared.downloaded:
            shared.set(downloaded=share)

    try:
        path = download(RECOMMENDED, report)
    except UserError as error:
        shared.set(downloaded=None, notice=f"Not done: {error}.")
    else:
        shared.set(downloaded=None, options=replace(shared.options, network=path))
