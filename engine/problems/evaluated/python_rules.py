"""The positions of a game in plain Python, as PUCT's nodes keep them.

No move is replayed: a job carries the position before its action. An action is its place in the
list that the position was kept with.
"""

import hashlib
import inspect
import marshal
import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.errors import ProblemError
from optimistree.engine.kernels.jit import entry
from optimistree.engine.loop.attempts import Attempts, awaited
from optimistree.engine.problems import contract
from optimistree.engine.problems.actions import are_plain
from optimistree.engine.problems.copies import Copier, Sharing
from optimistree.engine.problems.evaluated.results import as_payoffs
from optimistree.engine.problems.replay import LOOKS
from optimistree.engine.puct.jobs import Shape

FIRST_WATCHED, MOVES_A_WATCH = 8, 251  # a move under the profiler costs as much as many others


class LuckError(ProblemError):
    """A move drew a random number, so that its node would be one sample taken for the truth."""

    def __init__(self, *message: str) -> None:
        advice = "let CHANCE make the draw, or set `keep_states` to search the samples as they fall"
        super().__init__(*message or [f"the game draws random numbers as it is played; {advice}"])


class Kept(NamedTuple):
    """A position, and its actions once they are listed."""

    game: Any  # an object that can clone itself, or else a pickle of it with its actions
    actions: list[Any] | None  # None in a pickle
    gathered: Any = 0.0  # the rewards on the way to it
    value: Any = None  # of its evaluation, which stands in for one below it that is skipped
    rollout: tuple[float, Any] | None = None  # the payoff and actions of one by player 0 alone


@dataclass(frozen=True)
class Terms:
    """What a game declares."""

    sharing: Sharing
    shape: Shape
    attempts: Attempts
    evaluate: Any
    keep_states: bool
    rewards: bool
    has_keys: bool  # whether it has `state_key`
    recognises: bool  # whether to look for positions that several paths reach


class Rules:
    """One thread's means to make moves."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.copier = terms, Copier(terms.sharing)
        self.watch, self.watching, self._moves = self.copier.watch(), False, 0
        self.beyond: list[Any] = []  # the actions past a leaf, for an error's sake
        self._movers = range(contract.CHANCE, terms.shape.players)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self.terms,)

    def keep(self, game: Any, actions: list[Any] | None, gathered: Any) -> Kept:
        """Any other action than a plain one may be a part of the game, and so is copied with it."""
        if actions is not None and self.copier.can_clone(game) and are_plain(actions):
            return Kept(game, actions, gathered)
        return Kept(self.copier.pack(game, actions), None, gathered)

    def open(self, kept: Kept) -> tuple[Any, Any]:
        """A copy of the game, and its actions if they are listed."""
        if kept.actions is None:
            return self.copier.unpack(kept.game)
        return kept.game.clone(), kept.actions

    def portable(self, kept: Kept) -> Kept:
        if kept.actions is None:
            return kept
        return kept._replace(game=self.copier.pack(kept.game, kept.actions), actions=None)

    def send(self, kept: Sequence[Kept | None], remote: bool) -> NDArray[Any]:
        """As an array for a message. Within one process it holds the objects themselves."""
        if remote:
            return np.array([pickle.dumps(each and self.portable(each)) for each in kept])
        return np.fromiter(kept, object, len(kept))

    def receive(self, array: NDArray[Any]) -> list[Any]:
        return array.tolist() if array.dtype == object else list(map(pickle.loads, array.tolist()))

    def after(self, kept: Kept, number: int) -> tuple[Any, Any]:
        """The game after one of its actions, and the rewards so far."""
        self._moves += 1
        due = self._moves < FIRST_WATCHED or not self._moves % MOVES_A_WATCH
        if (due or self.watching or self.watch.suspect) and not self.terms.keep_states:
            self._look_for_luck(kept, number)
        game, actions = self.open(kept)
        if (played := game.play(actions[number])) is not None:
            self.result_of(played)
        return game, kept.gathered + self.reward(game) if self.terms.rewards else 0.0

    def look_ahead(self, kept: Kept, width: int) -> tuple[list[int], list[tuple[int, Any]]]:
        """The key after each action, so that the root never asks twice; and the endings."""
        keys, endings = [], []
        for number in range(width):
            try:
                game, gathered = self.after(kept, number)
                if (outcome := game.outcome()) is not None:
                    endings.append((number, gathered + self.payoff(outcome)))
                keys.append(self.key(game, gathered))
            except Exception:
                self.beyond = [self.open(kept)[1][number]]
                raise
        return keys, endings

    def result_of(self, returned: Any) -> Any:
        waits = inspect.isawaitable(returned)
        return awaited(returned, self.terms.attempts.seconds) if waits else returned

    def list_actions(self, game: Any) -> list[Any]:
        actions = game.actions()
        actions = list(actions if type(actions) is list else self.result_of(actions))
        contract.count_actions(actions)
        return actions

    def mover(self, game: Any) -> int:
        if (player := game.player()) not in self._movers:
            names = ", ".join(map(str, self._movers[1:]))
            raise ProblemError(f"player() must be {names} or CHANCE, not {player!r}")
        return int(player)

    def reward(self, game: Any) -> Any:
        return self.payoff(game.last_reward()) if self.terms.rewards else 0.0

    def payoff(self, given: Any) -> Any:
        """A float, or with more than two players an array."""
        shape, plain = self.terms.shape, type(given) in (int, float) and math.isfinite(given)
        if plain and shape.values == 1 and shape.bounds[0] <= given <= shape.bounds[1]:
            return float(given)
        payoffs = as_payoffs([given], 1, shape)[0]
        return payoffs if shape.values > 1 else float(payoffs[0])

    def key(self, game: Any, gathered: Any) -> int:
        if not self.terms.has_keys:
            name = self.copier.fingerprint(game)
        else:
            try:  # this version writes equal contents alike, whichever objects are shared
                name = marshal.dumps(key := game.state_key(), 2)
            except ValueError as error:
                if "unmarshallable" not in str(error):
                    raise
                raise ProblemError(
                    f"state_key() must give numbers, strings, bytes or tuples of them: {key!r:.80}"
                ) from None
        if self.terms.rewards:
            name += np.asarray(gathered).tobytes()
        return int.from_bytes(hashlib.blake2b(name, digest_size=8).digest()) or 1

    def _look_for_luck(self, kept: Kept, number: int) -> None:
        watch = self.watch
        for _ in range(LOOKS):
            game, actions = self.open(kept)
            watch.moved()  # luck in the order of the actions, or in a rollout, does no harm
            watch.call(game.play, actions[number])
            watch.call(game.outcome)
            # A clock or a UUID is most likely a label, but with `leaf_values` UCT can take over.
            stamped = watch.stamped and hasattr(game, "leaf_values")
            if not (watch.moved() or watch.drawn or stamped):
                return
        raise LuckError


@entry
def key_by_path(parent: np.uint64, number: int) -> np.uint64:
    """For a position that is not recognised."""
    return max(scramble(scramble(parent) + np.uint64(number)), np.uint64(1))
