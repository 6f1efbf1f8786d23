"""Playing a job's path on a copy of a Python game, and checking that it leads where it once did."""

import json
import reprlib
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.problems.actions import INCOMPARABLE, Names, names_of, sort_names
from optimistree.engine.problems.copies import Copier

LOOKS = 4  # that must all see a draw, since another thread may use a global generator at any time
ROOT_KEY = 0  # a position's key is a hash of the path to it
MOST_REMEMBERED = 2**19  # positions and actions
# Each ending is replayed under watch before it counts as a proof. A library in C may draw unseen,
# so the first few endings share this many further replays, for at most these seconds each.
SPARE_REPLAYS, REPLAY_SECONDS = 256, 0.01

# The actions as the game last gave them to this worker; then their places there and their names,
# both in the root's order. A named tuple would be slower to unpack at every move.
Listing: TypeAlias = tuple[list[Any] | None, list[int], Names]
_UNSEEN: Listing = None, [], []


class Replayer:
    """One worker's. `lucky` turns true once the same moves are known to have other effects."""

    def __init__(self, copier: Copier, lucky: bool) -> None:
        self.copier, self.lucky = copier, lucky
        self.path: list[Any] = []  # the actions played on the latest copy
        self._position: Arrays = ()
        self._drawn = False
        self._watch, self._spare, self._room = copier.watch(), SPARE_REPLAYS, 0

    def start_from(self, position: Arrays) -> None:
        """A position is the game's state, and the names of its actions as the root found them."""
        if not self._position or position[0] is not self._position[0] or self._room < 0:
            self._position, self._room = position, MOST_REMEMBERED
            names = json.loads(position[1].tobytes())
            self._listings: dict[int, Listing] = {ROOT_KEY: (None, [], names)}
            self._players: dict[int, int] = {}
            # Positions share these. An object for each would keep the garbage collector busy.
            self._of_integers: dict[tuple[int, ...], Listing] = {}
            self.copier.adopt(position[0], lambda game: game.actions())

    def replay(self, slots: list[int], play: Callable[..., Any] | None = None) -> tuple[Any, int]:
        """A copy after these moves, or as far as it got if luck ended the game; and its key.

        `play(game.play, action)` makes each move, if it is given.
        """
        game, key, careful = self.copier.copy(self._position[0]), ROOT_KEY, self.lucky or play
        path = self.path = []
        listing_at = self._listings.get
        for slot in slots:
            if careful and self._ends_early(game, key):
                break
            actions = [*game.actions()]
            before, order, _ = listing_at(key, _UNSEEN)
            try:
                same = actions == before and slot < len(order)
            except INCOMPARABLE:
                same = False
            if not same:
                if self._ends_early(game, key):
                    break
                order = self.list_actions(key, actions, slot)
            path.append(action := actions[order[slot]])
            if play:
                play(game.play, action)
            else:
                game.play(action)
            key = hash((key, slot))
        return game, key

    def list_actions(self, key: int, actions: list[Any], slot: int = 0) -> list[int]:
        """The places of these actions, in the root's order."""
        _, order, names = listing = self._listing(actions)
        before, _, names_before = self._listings.get(key, listing)
        if names != names_before or slot >= len(actions):
            earlier = reprlib.repr(before) if before and names != names_before else "some"
            raise ProblemError(
                f"the same moves led to other legal actions: first {earlier}, and then "
                f"{reprlib.repr(actions)}. The search replays moves, so let CHANCE make any draw, "
                "or seed the draw by the position"
            )
        self._listings[key], self._room = listing, self._room - 1
        return order

    def look_for_luck(self, paths: list[tuple[list[int], float | None]]) -> None:
        """Replay these paths, each with its outcome if it is an ending."""
        watch = self._watch
        for slots, outcome in paths:
            again = watch.call(self.replay(slots, watch.call)[0].outcome)
            self.lucky = self.lucky or watch.drawn or watch.stamped or outcome not in (None, again)
            if outcome is not None:
                self._confirm_ending(slots, outcome)
        if watch.moved():  # in play, or only in a rollout?
            for slots, _ in paths:
                self.lucky = self.lucky or all(self._draws(slots) for _ in range(LOOKS))

    def _confirm_ending(self, slots: list[int], outcome: float) -> None:
        until, repeats = time.perf_counter() + REPLAY_SECONDS, self._spare // 3
        self._spare -= repeats
        for _ in range(repeats):
            if self.lucky or time.perf_counter() > until:
                return
            self.lucky = self.replay(slots)[0].outcome() != outcome or self.lucky

    def _listing(self, actions: list[Any]) -> Listing:
        integers = tuple(actions) if set(map(type, actions)) == {int} else ()
        if (listing := self._of_integers.get(integers)) is None:
            listing = actions, *sort_names(names_of(actions, self.copier.numbers))
            self._room -= len(actions)
            if integers:
                self._of_integers[integers] = listing
        return listing

    def _draws(self, slots: list[int]) -> bool:
        self._drawn = False
        game, _ = self.replay(slots, self._play_watched)
        game.outcome()
        return self._watch.moved() or self._drawn

    def _play_watched(self, play: Callable[[Any], None], action: Any) -> None:
        self._watch.moved()  # luck in the order of the actions does no harm
        play(action)
        self._drawn |= self._watch.moved()

    def _ends_early(self, game: Any, key: int) -> bool:
        if game.outcome() is not None:
            self.lucky = True
            return True
        if self._players.setdefault(key, player := game.player()) != player:
            raise ProblemError("the same moves led to another player's turn; let CHANCE move")
        return False
