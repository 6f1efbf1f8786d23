"""What the groups of commands share: the player, the clocks, and the game's file."""

import datetime
import logging

from optimistree.app.common.files import unique_name, write_whole
from optimistree.app.common.go_startup import Startup
from optimistree.app.gtp.arguments import refusing
from optimistree.app.gtp.channel import Channel
from optimistree.app.gtp.options import GtpOptions
from optimistree.games.go import Clock, Game, Record, TimeControl
from optimistree.games.go.player.clock import Lag
from optimistree.games.go.rules.notation import SIDE_NAMES, Side, format_score, parse_side


def side_named(colour: str) -> Side:
    with refusing("syntax error"):
        return parse_side(colour)


class Session:
    def __init__(self, startup: Startup, options: GtpOptions, channel: Channel) -> None:
        self.player, self.options, self.channel = startup.player, options, channel
        self.wait_for_engine = startup.ready.result
        self.control: TimeControl | None = None
        self.clocks: dict[Side, Clock] = {}
        self.may_ponder = False  # after a move of our own
        self._lag = Lag()  # it belongs to the connection, and so outlasts a game
        self._saved: object = None
        self._begin(self.player.game)

    @property
    def game(self) -> Game:
        """To look at it or to change it, which ends any pondering."""
        self.player.stop_pondering()
        return self.player.game

    def start(self, game: Game) -> None:
        self.player.stop_pondering()
        self.save()
        self._begin(game)

    def set_clocks(self, control: TimeControl | None) -> None:
        if control:
            self.wait_for_engine()  # now, and not while a clock runs
            self.player.warm_up()
        self.control = control
        self.clocks = {side: Clock(control, self._lag) for side in SIDE_NAMES} if control else {}

    def record(self, count: bool = True) -> Record:
        game, today = self.player.game, datetime.date.today().isoformat()
        moves, result = self.resignation
        if moves != game.moves:
            result = ""
            if game.over and count:
                self.wait_for_engine()
                result = format_score(self.player.count().lead)
        return Record(game, dict.fromkeys(self.our_sides, self.options.name), result, today)

    def between_commands(self) -> None:
        if not self.channel.has_input:
            self.save()
        if self.may_ponder:
            self.may_ponder = False
            self.player.ponder()

    def save(self, count: bool = True) -> None:
        game, folder = self.player.game, self.options.save_games
        state = self._file, game.moves.copy(), game.komi, game.rules, self.resignation
        if folder is None or not game.moves or state == self._saved:
            return
        try:
            write_whole(folder / self._file, self.record(count).to_sgf())
            self._saved = state
        except OSError as error:
            logging.getLogger("optimistree").warning("Could not save the game: %s", error)

    def _begin(self, game: Game) -> None:
        self.player.game = game
        self.our_sides: set[Side] = set()
        self.resignation: tuple[object, str] = None, ""  # the moves before it, and the result
        self._file = f"{unique_name()}.sgf"
        self.set_clocks(self.control)
