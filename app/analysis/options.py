"""The options of `optimistree analysis`. Those with one dash are KataGo's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from optimistree.app.common.options import MAX_PLAYOUTS, GoOptions
from optimistree.app.common.parsing import positive

DEFAULT_VISITS = 500


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(GoOptions):
    network: Annotated[
        str | None,
        Option(
            "--network",
            "-model",
            metavar="FILE|NAME|none",
            show_default="the one fetched last, if any",
            help="A KataGo network, in place of rollouts. See `optimistree network`.",
        ),
    ] = None
    seconds: Annotated[
        float | None,
        Option(callback=positive, show_default="no limit", help="For a query with no maxTime."),
    ] = None
    playouts: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default=str(DEFAULT_VISITS),
            help="Visits, for a query with no maxVisits.",
        ),
    ] = None
    config: Annotated[
        Path | None,
        Option("-config", exists=True, dir_okay=False, help="KataGo's file of settings."),
    ] = None
    overrides: Annotated[
        list[str] | None,
        Option("-override-config", metavar="KEY=VALUE,...", help="Settings in place of its own."),
    ] = None
    side_by_side: Annotated[
        int,
        Option("-analysis-threads", min=1, max=1024, help="The positions to search at a time."),
    ] = 4
    quit_without_waiting: Annotated[
        bool, Option("-quit-without-waiting", help="End all queries when the input ends.")
    ] = False
    human_model: Annotated[str | None, Option("-human-model", help="Ignored.")] = None
    # These are for playing, or each query has its own.
    level: int | None = None
    rules: None = None
    ponder: bool = False
    resign: bool = True
