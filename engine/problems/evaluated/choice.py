"""Which games PUCT searches, and with what."""

from typing import Any

from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.problems.compiled_game import CompiledGame
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.evaluated.compiled_tree import EvaluatedCompiledGame
from optimistree.engine.problems.evaluated.python_tree import (
    EvaluatedPythonGame,
    evaluator_of,
    has_method,
    players_of,
)
from optimistree.engine.problems.evaluated.tree import EvaluatedGame
from optimistree.engine.puct.options import PUCTSettings


def _live(game: Any) -> Any:
    return game.live() if isinstance(game, Simulator) else game


def needs_puct(game: Any) -> bool:
    """Whether it declares something that UCT cannot search."""
    if isinstance(game := _live(game), CompiledGame):
        return evaluator_of(game) is not None
    return (
        evaluator_of(game) is not None
        or bool(getattr(game, "keep_states", False))
        or has_method(game, "last_reward")
        or has_method(game, "more_actions")
        or players_of(game) > 2
    )


def has_only_leaf_values(game: Any) -> bool:
    """Whether no rollout comes before `leaf_values`, so that it is an evaluator like any other."""
    rolls_out = getattr(game, "horizon", 0) != 0 or hasattr(game, "rollout")
    return hasattr(game, "leaf_values") and not rolls_out


def evaluated(game: Any, options: PUCTSettings, attempts: Attempts | None) -> EvaluatedGame:
    if not isinstance(attempts := attempts or Attempts(), Attempts):
        raise TypeError(f"attempts must be such as Attempts(retries=2), not {attempts!r}")
    if not isinstance(options, PUCTSettings):
        raise TypeError(f"PUCT searches this game, so give it PUCTSettings, not {options!r:.60}")
    if not isinstance(game, CompiledGame):
        problem = EvaluatedPythonGame(game, _live(game), attempts)
        if problem.shape.widest and options.has_noise:
            raise ValueError("noise needs all of the root's actions, and so no `more_actions`")
        return problem
    if game.evaluate is None or game.observe is None:
        raise ProblemError("PUCT needs a compiled game to have `observe` and `evaluate`")
    return EvaluatedCompiledGame(game, attempts)
