"""A match on disk: `match.json` with the terms and each outcome, and an SGF file for each game."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from optimistree.app.common.errors import UserError
from optimistree.app.common.files import read_stored, write_new, write_whole

FORMAT = 1


@dataclass(frozen=True)
class Terms:
    """What must stay the same for games to belong to one match."""

    a: str
    b: str
    size: int
    komi: float
    clock: int | None = None  # each side's seconds for a whole game
    opening: int = 0  # random moves


@dataclass(frozen=True)
class Outcome:
    number: int  # from 1; A is Black in the odd games
    points: float  # A's: 1, 0.5 or 0
    result: str
    how: str
    note: str
    moves: dict[str, int]  # by "a" and "b"
    cpu_seconds: dict[str, float]
    thinking_seconds: dict[str, float]  # by the referee's clock
    digest: str  # of the moves, to find games that repeat
    names: dict[str, str] = field(default_factory=dict)  # as the programs give them


class MatchFolder:
    """Opens the match that a folder holds, or starts one in a folder that holds none."""

    def __init__(self, path: Path, terms: Terms) -> None:
        self.path, self.terms = path, terms
        self._index = path / "match.json"
        self.outcomes: list[Outcome] = []
        if self._index.exists():
            games = read_stored(
                self._index, FORMAT, asdict(terms), "games", unstated={"opening": 0}
            )
            try:
                self.outcomes = [Outcome(**game) for game in games]
            except TypeError as error:
                raise UserError(f"{self._index} is not a record of games: {error}") from None
        elif any(path.glob("game-*.sgf")):
            raise UserError(f"{path} holds games but no match.json; choose another --output")
        else:
            self._save()

    def add(self, outcome: Outcome, sgf: bytes) -> None:
        path = self.path / f"game-{outcome.number:04}.sgf"
        if path.exists():
            write_new(path.with_stem(f"unlisted-{path.stem}"), path.read_bytes())
        write_whole(path, sgf)
        self.outcomes.append(outcome)
        self._save()

    def _save(self) -> None:
        games = [vars(outcome) for outcome in self.outcomes]
        index = {"format": FORMAT, "terms": asdict(self.terms), "games": games}
        write_whole(self._index, json.dumps(index).encode())
