"""KataGo's settings that have a meaning here, from its file, the command line or a query."""

import contextlib
import re
from typing import Any, NamedTuple

from optimistree.app.analysis.fields import FieldError, Json, expected, number, read, text, whole
from optimistree.app.analysis.options import DEFAULT_VISITS, AnalysisOptions
from optimistree.app.common.errors import UserError
from optimistree.games.go.player.analysis import LONGEST_LINE
from optimistree.games.go.rules.notation import Side, parse_side

KEYS = "maxVisits", "maxTime", "analysisPVLen", "reportAnalysisWinratesAs"
_SETTING = re.compile(r"^\s*(\w+)[ \t]*=[ \t]*\"?([^#\s\"]+)", re.MULTILINE)


class Settings(NamedTuple):
    visits: int = DEFAULT_VISITS
    seconds: float = 1e20  # KataGo's way to write no limit
    line_length: int = LONGEST_LINE  # after a candidate's own move
    viewpoint: Side | None = None  # None for the side to move

    def changed_by(self, fields: Json) -> "Settings":
        return Settings(
            read(fields, "maxVisits", whole(1), self.visits),
            read(fields, "maxTime", number(0, 1e20), self.seconds),
            read(fields, "analysisPVLen", whole(1), self.line_length),
            read(fields, "reportAnalysisWinratesAs", _viewpoint, self.viewpoint),
        )


def default_settings(options: AnalysisOptions) -> Settings:
    """Our own options come before `-override-config`, and that before `-config`."""
    lines = [options.config.read_text("utf-8-sig", "replace")] if options.config else []
    lines += [each.replace(",", "\n") for each in options.overrides or ()]
    written = {key: _value(value) for key, value in _SETTING.findall("\n".join(lines))}
    ours = {"maxVisits": options.playouts, "maxTime": options.seconds}
    try:
        return Settings().changed_by(written | {key: ours[key] for key in ours if ours[key]})
    except FieldError as error:
        raise UserError(f"{error.field} in -config or -override-config {error}") from None


def _value(written: str) -> float | str:
    with contextlib.suppress(ValueError):
        return float(written)
    return written


def _viewpoint(value: Any) -> Side | None:
    if text(value).upper() == "SIDETOMOVE":
        return None
    with contextlib.suppress(ValueError):
        return parse_side(value)
    raise expected("BLACK, WHITE or SIDETOMOVE", value)
