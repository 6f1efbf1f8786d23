"""How long and how well the player thinks."""

from dataclasses import dataclass
from pathlib import Path

from optimistree.engine.checks import between, whole
from optimistree.games.go.player.levels import LEVELS, NETWORK_LEVEL, Level, top_level

DEFAULT_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class PlayerOptions:
    """A `Player`'s limits and habits. A value out of range raises ValueError.

    A search ends after `playouts` new rollouts or after `seconds`; with neither, after 2 seconds.
    `level` is from 1, about 20 kyu, to 10, the full strength of rollouts; 11 needs a `network`, and
    the default is the highest there is. With a `seed`, one worker and a limit of playouts, searches
    repeat. `memory` is the most bytes for the tree. `weights` is a file of priors from `optimistree
    train`. Without `heavy`, rollouts are uniformly random. `ponder` lets `Player.ponder` think, and
    `resign` lets the player give up a hopeless game.

    `network` is one of KataGo's files, which runs on `device`. It makes the moves of level 11, and
    all analysis and counts. `playouts` then counts the root's visits, those that were kept too.
    """

    playouts: int | None = None
    seconds: float | None = None
    level: int | None = None
    seed: int | None = None
    memory: int = 2**30
    weights: Path | str | None = None
    heavy: bool = True
    ponder: bool = False
    resign: bool = True
    network: Path | str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.level is not None:
            between("level", whole("level", self.level), 1, NETWORK_LEVEL)
            if self.level > top_level(self.network):
                raise ValueError(f"level {self.level} needs a network")
        whole("memory", self.memory)
        if self.playouts is not None:
            whole("playouts", self.playouts)
        if self.seconds is not None and not between("seconds", self.seconds, 0):
            raise ValueError("seconds must be above 0")
        if self.seed is not None:
            whole("seed", self.seed, least=0)

    @property
    def strength(self) -> Level:
        """The level's playouts, temperature and rank."""
        return LEVELS[int(self.level or top_level(self.network)) - 1]

    def limits(self, *, on_a_clock: bool = False) -> tuple[int | None, float | None]:
        """The rollouts and the seconds for one move."""
        if self.playouts is not None:
            return int(self.playouts), self.seconds
        return self.strength.playouts, self.seconds or (None if on_a_clock else DEFAULT_SECONDS)
