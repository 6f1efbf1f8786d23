"""UCT's jobs, for a game in plain Python.

An action is known to the root by its place in the sorted list of legal actions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from optimistree.engine.models import contract
from optimistree.engine.models.contract import LONGEST_GAME, ProblemError, Scale, blaming, shares
from optimistree.engine.models.copies import Copier, Kit, State, take_apart
from optimistree.engine.protocol import Arrays, Flag
from optimistree.engine.uct.jobs import (
    CHANCE,
    DECISION,
    NO_ROW,
    TERMINAL,
    Jobs,
    Results,
    Shape,
    blank_results,
)
from optimistree.engine.uct.settings import for_games


class _Leaf(NamedTuple):
    kind: int
    mover: int = 0
    payoff: float = 0.0
    priors: Sequence[float] = ()


@dataclass(frozen=True)
class _Problem:
    kit: Kit
    scale: Scale

    def evaluator(self) -> "_Evaluator":
        return _Evaluator(self)


class PythonRoot:
    """The root's own copy of a game, which names actions and follows the moves made."""

    def __init__(self, game: Any) -> None:
        kit, self._state = take_apart(game)
        self._copier = Copier(kit)
        game = self._copier.load(self._state)
        contract.require(game, "a game", "actions", "play", "player", "outcome")
        self.scale = Scale.of("outcome_range", getattr(game, "outcome_range", (-1, 1)))
        self.problem = _Problem(kit, self.scale)
        with blaming(list):
            self.shape = Shape(max(8, len(game.actions())))  # only a guess at later widths
        # Luck that is not a move by CHANCE makes one visit's outcome no proof.
        self.lucky = kit.has_generators or hasattr(game, "reseed")
        self.settings = for_games(priors=hasattr(game, "priors"), exact=not self.lucky)

    @property
    def position(self) -> Arrays:
        return (self._state,)

    def game(self) -> Any:
        return self._copier.load(self._state)

    def listed(self, game: Any) -> dict[int, Any]:
        return dict(enumerate(_in_order(game.actions())))

    def move_to(self, game: Any) -> None:
        self._state = self._copier.dump(game)


def _in_order(actions: Sequence[Any], by: Callable[[Any], Any] | None = None) -> Sequence[Any]:
    """An order that every process agrees on, even if the actions came from a set."""
    try:
        return sorted(actions, key=by)
    except (TypeError, ValueError):
        return list(actions)


class _Evaluator:
    def __init__(self, problem: _Problem) -> None:
        self._copier, self._scale = Copier(problem.kit), problem.scale
        self._path: list[Any] = []

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked = Jobs(*jobs)
        self._copier.seed(int(asked.seed[0]))
        path, start = asked.path.tolist(), asked.start.tolist()
        leaves: dict[int, _Leaf] = {}
        values: dict[int, float] = {}
        unfinished: dict[int, Any] = {}
        with blaming(lambda: self._path):
            for job, row in enumerate(asked.row.tolist()):
                if stop[0]:
                    break
                game = self._replay(position[0], path[start[job] : start[job + 1]])
                if row != NO_ROW:
                    leaves[row] = self._describe(game)
                if (outcome := self._roll_out(game)) is not None:
                    values[job] = self._scale.inward(outcome)
                elif hasattr(game, "leaf_values"):
                    unfinished[job] = self._copier.keep(game)
                else:
                    values[job] = 0.5
            if unfinished:
                guesses = game.leaf_values(list(unfinished.values()))
                values |= zip(unfinished, map(self._scale.inward, guesses), strict=True)
        return _write_results(asked, leaves, values)

    def _replay(self, root: State, slots: list[int]) -> Any:
        game, self._path = self._copier.copy(root), []
        for slot in slots:
            actions = _in_order(game.actions())
            if slot >= len(actions):
                raise ProblemError("the same moves led to other legal actions; let CHANCE move")
            self._path.append(actions[slot])
            game.play(actions[slot])
        return game

    def _describe(self, game: Any) -> _Leaf:
        if (outcome := game.outcome()) is not None:
            return _Leaf(TERMINAL, payoff=self._scale.inward(outcome))
        actions, player = list(game.actions()), game.player()
        count = contract.count_actions(actions)
        if player not in (0, 1, contract.CHANCE):
            raise ProblemError(f"player() must be 0, 1 or CHANCE, not {player!r}")
        kind, name = (
            (CHANCE, "probabilities") if player == contract.CHANCE else (DECISION, "priors")
        )
        if not hasattr(game, name):
            return _Leaf(kind, max(player, 0), priors=[1 / count] * count)
        weights = shares(getattr(game, name)(), count, name)
        order = _in_order(range(count), actions.__getitem__)
        return _Leaf(kind, max(player, 0), priors=[weights[i] for i in order])

    def _roll_out(self, game: Any) -> float | None:
        """The outcome, or None if the horizon came first."""
        dice, path = self._copier.dice, self._path
        if hasattr(game, "rollout"):
            return float(game.rollout(dice))
        horizon = getattr(game, "horizon", 0 if hasattr(game, "leaf_values") else None)
        policy, weighted = getattr(game, "rollout_action", None), hasattr(game, "probabilities")
        for _ in range(LONGEST_GAME if horizon is None else horizon):
            if (outcome := game.outcome()) is not None:
                return float(outcome)
            by_chance = (weighted or policy) and game.player() == contract.CHANCE
            if policy and not by_chance:
                action = policy(dice)
            elif not len(actions := game.actions()):
                contract.count_actions(actions)
            elif weighted and by_chance:
                weights = shares(game.probabilities(), len(actions), "probabilities")
                [action] = dice.choices(actions, weights)
            else:
                action = actions[int(dice.random() * len(actions))]
            path.append(action)
            game.play(action)
        if (outcome := game.outcome()) is None and horizon is None:
            raise ProblemError(f"a game went on for {LONGEST_GAME} moves; give it a `horizon`")
        return None if outcome is None else float(outcome)


def _write_results(jobs: Jobs, leaves: dict[int, _Leaf], values: dict[int, float]) -> Results:
    widest = max((len(leaf.priors) for leaf in leaves.values()), default=0)
    results, done = blank_results(Shape(widest), jobs), list(values)
    results.count[done], results.total[done] = 1, list(values.values())
    for row, (kind, mover, payoff, priors) in leaves.items():
        results.kind[row], results.mover[row], results.payoff[row] = kind, mover, payoff
        results.prior[row, : len(priors)], results.width[row] = priors, len(priors)
    results.action[:] = np.argsort(-results.prior, axis=1, kind="stable")
    results.prior[:] = np.take_along_axis(results.prior, results.action, axis=1)
    return results
