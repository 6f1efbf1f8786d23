"""Either kind of environment, as a planner's problem."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from optimistree.engine.loop.protocol import Evaluator
from optimistree.engine.problems import python_environment
from optimistree.engine.problems.compiled_environment import CompiledEnvironment, CompiledRecipe
from optimistree.engine.problems.copies import State

Recipe: TypeAlias = python_environment.PythonRecipe | CompiledRecipe


@dataclass(frozen=True)
class Task:
    """An environment, with the kind of job to run on it."""

    recipe: Recipe
    kind: Callable[[Recipe], Evaluator]

    def evaluator(self) -> Evaluator:
        return self.kind(self.recipe)


def examine(environment: Any) -> tuple[Recipe, State, list[Any]]:
    """The recipe, the present state and the actions. An adapter may offer a snapshot."""
    if hasattr(environment, "planning_snapshot"):
        environment = environment.planning_snapshot()
    if isinstance(environment, CompiledEnvironment):
        return environment.recipe, environment.state.copy(), environment.actions
    return python_environment.examine(environment)
