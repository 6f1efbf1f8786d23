"""The commands that set the clocks. They come at any time, and so leave pondering alone."""

import math

from optimistree.app.gtp.arguments import GtpError, amount, count, number
from optimistree.app.gtp.session import Session, side_named
from optimistree.games.go.player.clock import TimeControl


class ClockCommands:
    def __init__(self, session: Session) -> None:
        self._session = session

    def time_settings(self, main: str, period: str, stones: str) -> None:
        self.kgs_time_settings("canadian", main, period, stones)

    def kgs_time_settings(self, system: str, *numbers: str) -> None:
        control = _control(system.lower(), numbers)
        # gtp2ogs repeats the settings before every move.
        if control != self._session.control or not self._session.player.game.moves:
            self._session.set_clocks(control)

    kata_time_settings = kgs_time_settings

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        side = side_named(colour)
        left, stones_left = amount(seconds.lstrip("-")) * (seconds[0] != "-"), count(stones)
        control = self._session.control
        if stones_left and not (control and control.period):
            self._session.set_clocks(TimeControl(0, max(left, 1), stones=stones_left))
        elif control is None:
            if not left:
                return  # some clients send this for a game with no clock
            self._session.set_clocks(TimeControl(left))
        self._session.clocks[side].correct(left, stones_left)


def _control(system: str, numbers: tuple[str, ...]) -> TimeControl | None:
    match system, numbers:
        case "none", ():
            return None
        case "absolute", (main,):
            return TimeControl(amount(main))
        case "canadian", (main, period, stones):
            terms = amount(main), amount(period), count(stones)
            if not terms[1]:
                return TimeControl(terms[0]) if terms[0] else None
            return TimeControl(*terms) if terms[2] else None  # GTP's way to say "no limit"
        case "byoyomi", (main, period, periods):
            if not amount(period) * count(periods):
                return TimeControl(amount(main))
            return TimeControl(amount(main), amount(period), periods=count(periods))
        case "fischer", (main, increment):
            return TimeControl(amount(main), increment=amount(increment))
        case "fischer-capped", (main, increment, cap, longest):
            caps = [math.inf if number(text) < 0 else amount(text) for text in (cap, longest)]
            return TimeControl(
                amount(main), increment=amount(increment), cap=caps[0], longest=caps[1]
            )
    raise GtpError(
        "syntax error: expected none, absolute MAIN, byoyomi MAIN PERIOD PERIODS, canadian MAIN "
        "PERIOD STONES, fischer MAIN INCREMENT or fischer-capped MAIN INCREMENT CAP LONGEST"
    )
