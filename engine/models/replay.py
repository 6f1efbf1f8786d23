"""Playing a job's path on a copy of a Python game, and checking that it leads where it once did."""

import json
import reprlib
import time
from collections import defaultdict
from typing import Any

from optimistree.engine.models.actions import Names, names_of, same_lists, sort_names
from optimistree.engine.models.contract import ProblemError
from optimistree.engine.models.copies import Copier
from optimistree.engine.protocol import Arrays

MOST_REMEMBERED = 2**19  # actions, over all positions
POSITION_COST = 16  # in the same units
# Some luck comes from no generator that can be watched, so each ending is replayed before it counts
# as a proof. The first few endings share this many further replays, for at most these seconds each.
SPARE_REPLAYS, REPLAY_SECONDS = 256, 0.01


class Seen:
    """What this worker found the last time that a path led here."""

    __slots__ = ("actions", "after", "names", "order", "player")

    def __init__(self) -> None:
        self.actions: list[Any] | None = None
        self.names: Names | None = None  # sorted
        self.order: list[int] = []  # where each of them was in `actions`
        self.player: int | None = None
        self.after: defaultdict[int, Seen] = defaultdict(Seen)


class Replayer:
    """One worker's. `lucky` turns true once the same moves are known to have other effects."""

    def __init__(self, copier: Copier, lucky: bool) -> None:
        self.copier, self.lucky = copier, lucky
        self.path: list[Any] = []  # the actions played on the latest copy
        self._position: Arrays = ()
        self._room = 0
        self._watch, self._spare = copier.watch(), SPARE_REPLAYS

    def start_from(self, position: Arrays) -> None:
        """A position is the game's state, and the names of its actions as the root found them."""
        if not self._position or position[0] is not self._position[0] or self._room < 0:
            self._position, self._root, self._room = position, Seen(), MOST_REMEMBERED
            self._root.names = json.loads(position[1].tobytes())
            self.copier.adopt(position[0], lambda game: game.actions())

    def replay(self, slots: list[int], *, watched: bool = False) -> tuple[Any, Seen]:
        """A copy after these moves, or as far as it got if luck ended the game sooner."""
        game, seen, careful = self.copier.copy(self._position[0]), self._root, self.lucky or watched
        path = self.path = []
        for slot in slots:
            if careful and self._ends_early(game, seen):
                break
            actions = list(game.actions())
            if not same_lists(actions, seen.actions) or slot >= len(actions):
                if self._ends_early(game, seen):
                    break
                self.list_actions(seen, actions, slot)
            path.append(action := actions[seen.order[slot]])
            if watched:
                self._watch.moved()  # luck in the order of the actions does no harm
            game.play(action)
            if watched:
                self.lucky |= self._watch.moved()
            seen = seen.after[slot]
        return game, seen

    def list_actions(self, seen: Seen, actions: list[Any], slot: int = 0) -> list[int]:
        """The places of these actions, in the root's order."""
        order, names = sort_names(names_of(actions, self.copier.numbers))
        if seen.names is None:
            seen.names, self._room = names, self._room - len(names) - POSITION_COST
        if names != seen.names or slot >= len(names):
            before = reprlib.repr(seen.actions) if seen.actions else "others"
            raise ProblemError(
                f"the same moves led to other legal actions: {before}, and then "
                f"{reprlib.repr(actions)}. The search replays moves, so let CHANCE make any draw, "
                "or seed the draw by the position"
            )
        seen.actions, seen.order = actions, order
        return order

    def look_for_draws(self, paths: list[list[int]]) -> None:
        """If a generator has moved, find out whether it was in play along one of these paths."""
        if self._watch.moved():
            for slots in paths:
                if not self.lucky:
                    game, _ = self.replay(slots, watched=True)
                    game.outcome()
                    self.lucky |= self._watch.moved()

    def confirm_ending(self, slots: list[int], outcome: float) -> None:
        until, repeats = time.perf_counter() + REPLAY_SECONDS, self._spare // 3
        self._spare -= repeats
        for _ in range(1 + repeats):
            self.lucky = self.lucky or self.replay(slots)[0].outcome() != outcome
            if self.lucky or time.perf_counter() > until:
                return

    def check_player(self, seen: Seen, player: int) -> None:
        if seen.player not in (None, player):
            raise ProblemError("the same moves led to another player's turn; let CHANCE move")
        seen.player = player

    def _ends_early(self, game: Any, seen: Seen) -> bool:
        if game.outcome() is not None:
            self.lucky = True
            return True
        self.check_player(seen, game.player())
        return False
