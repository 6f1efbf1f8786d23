"""The options of `optimistree gtp`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from optimistree.app.common.options import GoOptions
from optimistree.app.common.parsing import one_line


@dataclass(frozen=True, kw_only=True)
class GtpOptions(GoOptions):
    name: Annotated[str, Option(callback=one_line, help="The reply to `name`.")] = "optimistree"
    version: Annotated[
        str | None, Option(callback=one_line, show_default="ours", help="The reply to `version`.")
    ] = None
    log: Annotated[
        Path | None, Option(dir_okay=False, help="A file to add all traffic and statistics to.")
    ] = None
    save_games: Annotated[
        Path | None, Option(file_okay=False, help="A folder to keep each game in, as SGF.")
    ] = None
