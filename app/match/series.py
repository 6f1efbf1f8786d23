"""Many games, several at a time."""

import contextlib
import datetime
import hashlib
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed

from optimistree.app.common.errors import UserError
from optimistree.app.common.gtp_client import GtpClient, ProgramError
from optimistree.app.common.openings import play_opening
from optimistree.app.match.folder import MatchFolder, Outcome
from optimistree.app.match.referee import Referee
from optimistree.games.go import Game, Record
from optimistree.games.go.rules.notation import Side


class Series:
    def __init__(self, folder: MatchFolder, timeout: float) -> None:
        self._folder, self._timeout = folder, timeout
        self._running: set[GtpClient] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def play(self, games: int, parallel: int) -> Generator[Outcome, None, None]:
        """Play and store the missing games. Closing the generator abandons those under way."""
        missing = set(range(1, games + 1)) - {outcome.number for outcome in self._folder.outcomes}
        executor = ThreadPoolExecutor(parallel)
        try:
            for done in as_completed([executor.submit(self._game, n) for n in sorted(missing)]):
                outcome, sgf = done.result()
                self._folder.add(outcome, sgf)
                yield outcome
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            with self._lock:
                self._stopped = True
                for program in self._running:
                    program.kill()
            executor.shutdown()

    @contextlib.contextmanager
    def _program(self, command: str) -> Iterator[GtpClient]:
        with contextlib.closing(GtpClient(command, self._timeout)) as program:
            with self._lock:
                self._running.add(program)
                if self._stopped:
                    program.kill()
            try:
                yield program
            finally:
                with self._lock:
                    self._running.remove(program)

    def _game(self, number: int) -> tuple[Outcome, bytes]:
        """Each game gets new processes, so that nothing carries over from the last."""
        terms = self._folder.terms
        sides: dict[str, Side] = {"a": "b", "b": "w"} if number % 2 else {"a": "w", "b": "b"}
        commands = {
            side: getattr(terms, name).replace("{game}", str(number))
            for name, side in sides.items()
        }
        game, names = Game(terms.size, terms.komi), {}
        play_opening(game, terms.opening, seed=(number + 1) // 2)
        with self._program(commands["b"]) as black, self._program(commands["w"]) as white:
            referee = Referee(game, {"b": black, "w": white}, terms.clock)
            try:
                for name, side in sides.items():
                    names[name] = referee.prepare(side)
            except ProgramError as error:  # it has lost nothing: its command is wrong
                message = f"{name.upper()} did not start: it {error}; check its command"
                raise UserError(message) from None
            ending = referee.run()
        points = 0.5 if ending.winner is None else float(ending.winner == sides["a"])
        loser = "B" if points else "A"
        note = f"{loser} {ending.note}" if ending.how == "forfeit" else ending.note
        own = game.moves[terms.opening :]
        outcome = Outcome(
            number=number,
            points=points,
            result=ending.result,
            how=ending.how,
            note=note,
            moves={name: sum(s == side for s, _ in own) for name, side in sides.items()},
            cpu_seconds={name: round(referee.cpu[side], 3) for name, side in sides.items()},
            thinking_seconds={name: round(referee.thinking[s], 3) for name, s in sides.items()},
            digest=hashlib.sha256(repr((number % 2, game.moves)).encode()).hexdigest()[:16],
            names=names,
        )
        # Not the commands, which may hold a password, or a private path or host.
        players = {s: f"{names[name]} ({name.upper()})".strip() for name, s in sides.items()}
        record = Record(game, players, ending.result, datetime.date.today().isoformat(), note)
        return outcome, record.to_sgf()
