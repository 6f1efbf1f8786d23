"""What a player needs of a search, whether its leaves go to rollouts or to a network."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import UCT, Budget, Settings
from optimistree.engine.loop.protocol import Pool
from optimistree.engine.puct.search import DEFAULTS, PUCT
from optimistree.engine.puct.settings import Settings as PuctSettings
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.evaluator import SETTINGS
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.position import Restriction
from optimistree.games.go.player.scoring import Mask, Verdict
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side


@dataclass(frozen=True, kw_only=True)
class Techniques:
    """What the benchmarks vary, to see what each is worth."""

    settings: Settings = SETTINGS
    priors: bool = True
    dynamic_komi: bool = True
    tree_reuse: bool = True
    puct: PuctSettings = DEFAULTS


@dataclass(frozen=True)
class Root:
    game: Game
    side: Side
    restrictions: Sequence[Restriction] = ()
    cleanup: bool = False  # whether dead stones are to be captured before a pass
    region: Mask | None = None  # if there is one, `game` may have a frame around it


class Chosen(NamedTuple):
    move: Move
    win_rate: float | None  # for the side that moves, if the search was long enough to tell
    hopeless: bool  # whether to resign


class GoSearch(abc.ABC):
    """A search that follows a game, and keeps what it knows for as long as that still applies."""

    options: PlayerOptions
    root: Root
    tree: UCT | PUCT
    least_seconds = 0.0  # that it needs for a move

    def warm_up(self, pool: Pool) -> None:  # noqa: B027
        """Do what is slow only the first time."""

    def forget(self) -> None:
        """Have the next search start from nothing."""
        self.tree.clear()

    @abc.abstractmethod
    def go_to(self, root: Root) -> None: ...

    def prepare_move(self, root: Root, seconds: float) -> None:
        """Go to a position in which a move is to be made, in about so many seconds."""
        self.go_to(root)

    def prepare_study(self, root: Root, ends: bool) -> None:
        """Go to a position with no move to make. If it `ends`, only passes followed it."""
        self.go_to(root)

    @abc.abstractmethod
    def run(self, pool: Pool, budget: Budget) -> int:
        """Return the new rollouts or visits."""

    @abc.abstractmethod
    def choose(self, cleanup: bool) -> Chosen:
        """With `cleanup`, a pass is no choice while the other side has dead stones."""

    @abc.abstractmethod
    def analysis(self, most: int, least: int) -> Analysis | None:
        """The `most` best moves, and `least` however few their visits. None if it is too soon."""

    @abc.abstractmethod
    def full_analysis(self, most: int, least: int, pool: Pool) -> Analysis:
        """The same, after as much more search as it needs."""

    @abc.abstractmethod
    def ownership_after(self, move: Move) -> NDArray[np.float64]:
        """As `Analysis.ownership`, for a candidate that has visits."""

    @abc.abstractmethod
    def count(self, game: Game, pool: Pool) -> Verdict:
        """The count once dead stones are gone. The search's own tree stays as it is."""
