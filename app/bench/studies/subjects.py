"""What the studies search: Go, OLOP, a random tree, or the user's own game."""

import copy
import functools
import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import cloudpickle

from optimistree.app.bench.studies.options import SweepOptions
from optimistree.app.bench.studies.watched import Sleepy
from optimistree.app.common.errors import UserError
from optimistree.engine import OLOP, UCT, Budget, Settings, drive
from optimistree.engine.loop.protocol import Arrays, Pool, Problem, Search
from optimistree.engine.planning.episodes import EpisodeEvaluator
from optimistree.engine.problems.compiled_game import CompiledRoot
from optimistree.engine.problems.environment import Task, examine
from optimistree.engine.problems.python_game import PythonRoot
from optimistree.engine.search_game import root_of
from optimistree.games import Pendulum
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.games.random_game import RandomGame

BUILT_IN = ("go", "olop", "tree")
OLOP_EPISODES = 10**7  # planned for, when the budget is one of time
ENDLESS = 40  # the depth of a random tree that no search will solve

S = TypeVar("S", bound=Search, covariant=True)


@dataclass(frozen=True)
class Trial(Generic[S]):
    """A search that is ready to run."""

    search: S
    problem: Problem
    position: Arrays

    def run(self, pool: Pool, budget: Budget, sleep: float | None = None) -> int:
        problem = Sleepy(self.problem, sleep) if sleep else self.problem
        return drive(self.search, problem, self.position, pool, budget)


def pinned(settings: Settings, options: SweepOptions) -> Settings:
    loss = options.virtual_loss
    return settings if loss is None else settings._replace(virtual_loss=loss)


def long_trial(series: str, options: SweepOptions, seed: int | None) -> Trial[Search]:
    """One for timing, which is not soon solved."""
    if series == "go":
        go, settings = Go(options.size), pinned(SETTINGS, options)
        tree = UCT(go.shape, settings=settings, memory=options.memory, seed=seed)
        return Trial(tree, go, position_of(Game(options.size), "b"))
    if series == "olop":
        return olop_trial(Pendulum(), options, seed, gamma=0.9, horizon=30)
    game = RandomGame(depth=ENDLESS, seed=seed) if series == "tree" else users_game(series)
    return game_trial(root_of(game), options, seed)


def olop_trial(
    environment: Any, options: SweepOptions, seed: int | None, *, gamma: float, horizon: int
) -> Trial[OLOP]:
    recipe, state, actions = examine(environment)
    terms: dict[str, Any] = {"gamma": gamma, "horizon": horizon, "memory": options.memory}
    budget = horizon * (options.playouts or OLOP_EPISODES)
    planner = OLOP(len(actions), budget=budget, seed=seed, **terms)
    return Trial(planner, Task(recipe, EpisodeEvaluator), (state,))


def game_trial(
    root: CompiledRoot | PythonRoot, options: SweepOptions, seed: int | None
) -> Trial[UCT]:
    settings = pinned(root.settings, options)
    tree = UCT(root.shape, settings=settings, memory=options.memory, seed=seed)
    return Trial(tree, root.problem, root.position)


def users_game(name: str) -> Any:
    """A new game from MODULE:NAME, where NAME is a game, or makes one with no arguments."""
    source = _load(name)
    try:
        game = source() if callable(source) else copy.deepcopy(source)
        root_of(game)
        if game.outcome() is not None:
            raise ValueError("it is over before it starts")
    except Exception as error:
        raise UserError(f"{name} gives no game to search: {error}") from None
    return game


@functools.cache
def _load(name: str) -> Any:
    """The module is sent along with the game, so the nodes of a cluster need not have it."""
    place, _, attribute = name.rpartition(":")
    if not place or not attribute:
        raise UserError(f"{name!r} is none of {', '.join(BUILT_IN)}, nor like my_module:MyGame")
    file = Path(place)
    folder, place = (file.parent, file.stem) if file.suffix == ".py" else (Path(), place)
    sys.path.insert(0, str(folder.absolute()))
    try:
        source = getattr(module := importlib.import_module(place), attribute)
    except Exception as error:
        raise UserError(f"cannot load {name}: {type(error).__name__}: {error}") from None
    if not place.startswith("optimistree."):
        cloudpickle.register_pickle_by_value(module)
    return source
