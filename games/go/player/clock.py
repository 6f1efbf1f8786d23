"""Game clocks: what is left on one, and how much of that a move should take."""

import math
from dataclasses import dataclass
from typing import NamedTuple

MARGIN = 0.03  # seconds kept back from any limit, for our own delays,
MARGIN_SHARE = 0.05  # with this share of the time, for a busy machine,
MOST_MARGIN = 1.0  # up to here; the lag that we learn comes on top
MOVE_COST = 0.012  # the seconds that the quickest move takes, on a busy machine,
LEAST_THOUGHT = 0.004  # with this much search; with none it would pass while its stones are killed
EMPTIES_A_MOVE, FEWEST_MOVES = 4.0, 10  # main time is planned for this many more of our moves
MOST_MOVES = 300  # and enough is kept back to make up to this many more at that cost
STRETCH = 2.5  # an unsettled move may take this many times its share


@dataclass(frozen=True)
class TimeControl:
    """Main time, and then at most one of Canadian or Japanese byo-yomi and Fischer's increment.

    All times are in seconds. Canadian byo-yomi has `stones` moves in each `period`, and Japanese
    has so many `periods`. With an `increment`, the clock holds `cap` at most, and a move may take
    `longest` at most.
    """

    main: float
    period: float = 0.0
    stones: int = 0
    periods: int = 0
    increment: float = 0.0
    cap: float = math.inf
    longest: float = math.inf


class Allowance(NamedTuple):
    """The seconds for one move."""

    usual: float
    most: float
    saves: bool  # whether time that is not used is kept for later


class Lag:
    """The time that a move loses on its way, learned from what the server says is left."""

    def __init__(self) -> None:
        self._lost, self._moves, self._penalty = 0.0, 0, 0.0

    @property
    def seconds(self) -> float:
        return self._penalty + max(0.0, self._lost) / max(self._moves, 1)

    def observe(self, lost: float, moves: int, whole_seconds: bool) -> None:
        """Rounding errors cancel in the sum but for the last, which is under a second."""
        if not self._moves and whole_seconds:
            self._lost -= 1
        self._lost += min(max(lost, -1.0), 10.0 * moves)
        self._moves += moves

    def overran(self, period: float) -> None:
        """A period that starts afresh hides the lag, until one is lost to it."""
        self._penalty += 0.1 + min(0.1 * period, 1.0)


class Clock:
    """One side's clock. `spend` runs it down, and `correct` sets it to a server's."""

    def __init__(self, control: TimeControl, lag: Lag | None = None) -> None:
        self.control, self._lag = control, lag or Lag()
        self.main, self.period = control.main, control.period
        self.stones, self.periods = control.stones, control.periods
        self._unconfirmed = 0  # moves since the last correction

    def spend(self, seconds: float) -> None:
        """Charge one move's time."""
        control, over = self.control, seconds - self.main
        self.main = min(max(-over, 0.0) + control.increment, control.cap)
        self._unconfirmed += 1
        if over > 0 and control.stones:
            self.period, self.stones = self.period - over, self.stones - 1
            if self.stones <= 0:
                self.period, self.stones = control.period, control.stones
        elif over > 0 and control.periods:
            self.periods = max(1, self.periods - int(over // control.period))

    def correct(self, seconds: float, count: int) -> None:
        """GTP's `time_left`. A count of 0 means main time, and any other stones or periods."""
        control, expected = self.control, None
        if not count:
            expected, self.main = self.main or None, seconds
        elif control.periods:
            if self._unconfirmed and count < self.periods:
                self._lag.overran(control.period)
            self.main, self.periods = 0.0, count
        else:
            same_period = not self.main and count == self.stones != control.stones
            expected = self.period if same_period else None
            self.main, self.period, self.stones = 0.0, seconds, count
        if expected is not None and self._unconfirmed:
            self._lag.observe(expected - seconds, self._unconfirmed, seconds == int(seconds))
        self._unconfirmed = 0

    def allow(self, empties: int, points: int) -> Allowance:
        """The time for a move, on a board of so many points with so many empty."""
        control, lag = self.control, self._lag.seconds
        moves = max(empties / EMPTIES_A_MOVE, FEWEST_MOVES)
        if not self.main and self.stones:
            left = self._safe(self.period) - (lag + MOVE_COST) * (self.stones - 1)
            usual, saves = left / self.stones, self.stones > 1
            most = min(STRETCH * usual, left / 2 + usual / 2)
        elif control.period:
            # Main time may run out in mid-move, for overtime follows.
            overtime = self._safe(control.period) / max(control.stones, 1)
            usual, saves = self.main / moves + overtime, self.main > 0
            most = STRETCH * self.main / moves + overtime
        else:
            # An opponent may play on and on, and even a move at once then costs its lag.
            reserve = max(0.0, lag + MOVE_COST - control.increment) * min(3 * points, MOST_MOVES)
            left = max(self._safe(self.main), 0.0)
            usual = max((left - reserve) / moves, min(LEAST_THOUGHT + lag / 10, left / moves / 4))
            usual += 0.9 * max(control.increment - lag, 0)
            most = min(STRETCH * usual, left * (0.8 if control.increment else 0.3))
            saves = self.main + control.increment - usual < control.cap
        most = max(0.0, min(most, self._safe(control.longest)))
        return Allowance(min(max(usual, 0.0), most), most, saves)

    def _safe(self, seconds: float) -> float:
        return seconds - MARGIN - min(MARGIN_SHARE * seconds, MOST_MARGIN) - 1.5 * self._lag.seconds
