"""The root's side of a game in plain Python."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from optimistree.engine.errors import blaming
from optimistree.engine.loop.protocol import Arrays
from optimistree.engine.problems import contract
from optimistree.engine.problems.actions import Names, names_of, place_of, sort_names
from optimistree.engine.problems.contract import Scale
from optimistree.engine.problems.copies import Copier, take_snapshot
from optimistree.engine.problems.python_game_jobs import PythonProblem
from optimistree.engine.uct.jobs import Shape
from optimistree.engine.uct.settings import Settings, for_games

OWN_LUCK = "a copy cannot follow a game's own luck; let CHANCE move, or call `search` for each move"


class PythonRoot:
    """The root's own copy of a game, which names actions and follows the moves made."""

    def __init__(self, game: Any, settings: Settings | None = None) -> None:
        sharing, state, self._originals = take_snapshot(game, _legal_actions)
        self._copier = Copier(sharing)
        game = self._copier.load(state)
        self.scale = Scale.of("outcome_range", getattr(game, "outcome_range", (-1, 1)))
        with blaming(list):
            names = self._move_to(state, game)
            cloned = sharing.numbered and hasattr(game, "clone")
            if cloned and self._listing(self._copier.copy(state))[1] != names:
                # The objects in a clone are new ones, which cannot be traced to the user's.
                self._copier = Copier(sharing := replace(sharing, clones=False))
        self._lucky = sharing.has_generators or hasattr(game, "reseed")
        self.problem = PythonProblem(sharing, self.scale, self._lucky)
        # The number of actions is only a guess at later widths.
        self.shape = Shape(max(8, len(names)), bounds=(self.scale.low, self.scale.high))
        self.settings = (settings or Settings()).over(for_games(priors=hasattr(game, "priors")))

    def game(self) -> Any:
        return self._copier.copy(self.position[0])

    def listed(self, game: Any) -> dict[int, Any]:
        return dict(enumerate(self._listing(game)[0]))

    def for_user(self, action: Any) -> Any:
        """An action of the latest copy, with the user's own objects in place of their copies."""
        return self._copier.restore([action], self._originals)[0]

    def advance(self, action: Any) -> int:
        """Play the action, and return its number."""
        if self._lucky:
            raise ValueError(OWN_LUCK)
        game = self.game()
        actions, numbers = self._listing(game)[0], self._copier.numbers()
        numbers = numbers | {id(part): number for number, part in enumerate(self._originals)}
        # An object with no contents of its own may be known only as one of a result's actions.
        number = next((slot for slot, each in self.actions.items() if each is action), None)
        if number is None and (number := place_of(action, actions, numbers)) is None:
            raise ValueError(f"{action!r} is not a legal action here")
        watch = self._copier.watch()
        with blaming(lambda: [action]):
            watch.call(game.play, actions[number])
        if watch.drawn or watch.moved():
            raise ValueError(OWN_LUCK)
        with blaming(lambda: [action]):
            state = self._copier.dump(game)
            self._move_to(state, self._copier.load(state))
        return number

    def replay_alone(self, payoff: float, record: Any) -> list[int] | None:
        """The numbers of a rollout's actions, if player 0 takes them all and gets this payoff."""
        copier, numbers = self._copier, []
        if not isinstance(record, list):
            record = copier.restore(copier.unpack(record)[1], self._originals)
        game, theirs = self.game(), {id(part): i for i, part in enumerate(self._originals)}
        for action in record:
            if game.outcome() is not None or game.player() != 0:
                return None
            actions = self._listing(game)[0]
            if (number := place_of(action, actions, copier.numbers() | theirs)) is None:
                return None
            numbers.append(number)
            game.play(actions[number])
        return numbers if game.outcome() == payoff else None

    def _move_to(self, state: Any, game: Any) -> Names:
        actions, names = self._listing(game)
        self.actions = dict(enumerate(self._copier.restore(actions, self._originals)))
        self.position: Arrays = state, np.frombuffer(json.dumps(names).encode(), np.uint8)
        return names

    def _listing(self, game: Any) -> tuple[list[Any], Names]:
        actions = _legal_actions(game)
        order, names = sort_names(names_of(actions, self._copier.numbers))
        return [actions[place] for place in order], names


def _legal_actions(game: Any) -> list[Any]:
    contract.require(game, "a game", "actions", "play", "player", "outcome")
    return [] if game.outcome() is not None else list(game.actions())
