"""Playing a Python game to its end."""

import random
from collections.abc import Callable
from typing import Any

from optimistree.engine.errors import ProblemError
from optimistree.engine.problems import contract
from optimistree.engine.problems.contract import LONGEST_GAME, normalised


def roll_out(
    game: Any, dice: random.Random, path: list[Any], play: Callable[[Any], Any] | None = None
) -> Any:
    """The outcome, or None if the horizon came first. The actions are added to `path`."""
    if hasattr(game, "rollout"):
        if (outcome := game.rollout(dice)) is None:
            raise ProblemError("rollout() must return the outcome")
        return outcome
    horizon = getattr(game, "horizon", 0 if hasattr(game, "leaf_values") else None)
    policy, weighted = getattr(game, "rollout_action", None), hasattr(game, "probabilities")
    for _ in range(LONGEST_GAME if horizon is None else horizon):
        if (outcome := game.outcome()) is not None:
            return outcome
        by_chance = (weighted or policy) and game.player() == contract.CHANCE
        if policy and not by_chance:
            action = policy(dice)
        elif not len(actions := game.actions()):
            contract.count_actions(actions)
        elif weighted and by_chance:
            weights = normalised(game.probabilities(), len(actions), "probabilities")
            [action] = dice.choices(actions, weights)
        else:
            action = actions[int(dice.random() * len(actions))]
        path.append(action)
        if play:
            play(action)
        else:
            game.play(action)
    if (outcome := game.outcome()) is None and horizon is None:
        raise ProblemError(f"a game went on for {LONGEST_GAME} moves; give it a `horizon`")
    return outcome
