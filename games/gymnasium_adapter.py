"""Planning in a Gymnasium environment."""

import copy
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from optimistree.engine import ProblemError
from optimistree.engine.uct.jobs import MAX_ACTIONS
from optimistree.games.environments.tabular import END, TabularMdp

# Gymnasium declares no reward ranges. These are from the source of its own environments.
REWARD_RANGES = {
    "AcrobotEnv": (-1, 0),
    "BlackjackEnv": (-1, 1.5),
    "MountainCarEnv": (-1, 0),
    "Continuous_MountainCarEnv": (-0.1, 100),
    "PendulumEnv": (-(math.pi**2 + 0.1 * 8**2 + 0.001 * 2**2), 0),
}
TABULAR = ("CliffWalkingEnv", "FrozenLakeEnv", "TaxiEnv")
# Wrappers that change no reward and no state. Copies drop them: some write files or draw.
PASSIVE = (
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("RecordVideo", "HumanRendering", "RenderCollection", "Autoreset"),
)
RENDERING = ("render_mode", "screen", "surf", "clock", "window", "window_surface", "viewer")


def from_gymnasium(
    env: Any,
    *,
    actions: Sequence[Any] | None = None,
    grid: int = 3,
    reward_range: tuple[float, float] | None = None,
) -> "GymnasiumModel":
    """A model of a Gymnasium environment. Each `plan` copies `env` as it then stands.

    A continuous action space is tried at `grid` values on each axis, unless `actions` lists some.
    """
    listed = list(actions) if actions is not None else _list_actions(env.action_space, grid)
    if type(env.action_space).__name__ == "Box":
        shape, dtype = env.action_space.shape, env.action_space.dtype
        listed = [np.asarray(action, dtype).reshape(shape) for action in listed]
    return GymnasiumModel(env, listed, reward_range)


class GymnasiumModel:
    def __init__(self, env: Any, actions: list[Any], reward_range: Any) -> None:
        self.env, self.actions, self._declared = env, actions, reward_range
        self._table: TabularMdp | None = None

    def step(self, action: Any) -> tuple[float, bool]:
        raise ProblemError("this model is for `plan`; step the Gymnasium environment itself")

    def planning_snapshot(self) -> Any:
        from gymnasium.utils import EzPickle

        layers = _layers(self.env)
        core, wrappers = layers[-1], [w for w in layers[:-1] if type(w).__name__ not in PASSIVE]
        if any(vars(layer).get("_has_reset") is False for layer in layers):
            raise ProblemError("call env.reset() before planning")
        if isinstance(core, EzPickle):
            name = type(core).__name__
            raise ProblemError(f"a copy of {name} loses its state; use Simulator(factory, state)")
        name = type(core).__name__ if type(core).__module__.startswith("gymnasium.") else ""
        plain = all(type(wrapper).__name__ == "TimeLimit" for wrapper in wrappers)
        if name in TABULAR and plain and not getattr(core, "fickle_passenger", False):
            return self._as_table(core, wrappers)
        known = REWARD_RANGES.get(name) or getattr(core, "reward_range", (0, 1))
        if name == "CartPoleEnv":
            known = (-1, 0) if core._sutton_barto_reward else (0, 1)
        if hasattr(core, "P") and name in TABULAR:
            rewards = _table_of(core, range(core.action_space.n))[2]
            known = (rewards.min(), rewards.max())
        return _snapshot_class(core)(layers, self.actions, self._declared or known)

    def _as_table(self, core: Any, limits: list[Any]) -> TabularMdp:
        """These environments are their transition tables, which compile and list their outcomes."""
        if self._table is None:
            declared = {"reward_range": self._declared} if self._declared else {}
            tables = _table_of(core, self.actions)
            self._table = TabularMdp(*tables, actions=self.actions, **declared)
        left = [limit._max_episode_steps - limit._elapsed_steps for limit in limits]
        self._table.state[:] = core.s, min(left, default=np.inf)
        return self._table


class _Snapshot:
    """Shallow copies of an environment's layers, which are pickled before anything steps them."""

    def __init__(self, layers: list[Any], actions: list[Any], reward_range: Any) -> None:
        core = layers[-1]
        self.env = copy.copy(core)
        vars(self.env).update({name: None for name in RENDERING if name in vars(core)})
        self.env.np_random = np.random.default_rng()
        # A bound method, a closure or a helper may hold a layer, and must get its copy instead.
        self.replacements_by_id = {id(core): self.env}
        for wrapper in reversed(layers[:-1]):
            if type(wrapper).__name__ not in PASSIVE:
                inner, self.env = self.env, copy.copy(wrapper)
                self.env.env = inner
            self.replacements_by_id[id(wrapper)] = self.env
        self.actions, self.reward_range = actions, reward_range
        fixed = ("action_space", "observation_space", "spec", "_cached_spec", "_saved_kwargs")
        parts = (vars(layer).get(name) for layer in layers for name in fixed)
        self.constants = [actions, *(part for part in parts if part is not None)]

    def step(self, action: Any) -> tuple[float, bool]:
        _, reward, terminated, truncated, _ = self.env.step(action)
        return float(reward), terminated or truncated


class _BlackjackSnapshot(_Snapshot):
    def reseed(self, seed: int) -> None:
        """The dealer's second card is hidden. The deck is endless, so draw that card anew."""
        from gymnasium.envs.toy_text.blackjack import draw_card

        core = self.env.unwrapped
        core.dealer[1] = draw_card(core.np_random)


class _TaxiSnapshot(_Snapshot):
    def reseed(self, seed: int) -> None:
        """Whether the passenger will change their mind is hidden until the taxi has driven off."""
        core = self.env.unwrapped
        row, column, passenger, _ = core.decode(core.s)
        if passenger < len(core.locs) or (row, column) in core.locs:
            core.fickle_step = core.np_random.random() < getattr(core, "fickle_probability", 0.3)


def _snapshot_class(core: Any) -> type[_Snapshot]:
    kinds = {cls.__name__ for cls in type(core).__mro__ if cls.__module__.startswith("gymnasium.")}
    if "TaxiEnv" in kinds and getattr(core, "fickle_passenger", False):
        return _TaxiSnapshot
    return _BlackjackSnapshot if "BlackjackEnv" in kinds else _Snapshot


def _layers(env: Any) -> list[Any]:
    return [env] if env is env.unwrapped else [env, *_layers(env.env)]


def _table_of(core: Any, actions: Sequence[int]) -> Any:
    """Probabilities, successors and rewards, each by [state, action, outcome]."""
    widest = max(len(outcomes) for row in core.P.values() for outcomes in row.values())
    tables = np.zeros((3, len(core.P), len(actions), widest))
    for state, (i, action) in itertools.product(core.P, enumerate(actions)):
        for j, (chance, successor, reward, done) in enumerate(core.P[state][action]):
            tables[:, state, i, j] = chance, END if done else successor, reward
    return tables


def _list_actions(space: Any, grid: int) -> list[Any]:
    from gymnasium import spaces

    axes: list[Any]
    if isinstance(space, spaces.Discrete):
        return list(range(space.start, space.start + space.n))
    if isinstance(space, spaces.Box) and space.is_bounded() and grid >= 2:
        axes = [
            np.linspace(*ends, grid) for ends in zip(space.low.flat, space.high.flat, strict=True)
        ]
    elif isinstance(space, spaces.MultiDiscrete):
        axes = [range(a, a + n) for a, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    elif isinstance(space, spaces.MultiBinary):
        axes = [(0, 1)] * math.prod(space.shape)
    else:
        raise ProblemError(f"cannot make a grid of {grid} over {space}; list some as actions=[...]")
    if math.prod(map(len, axes)) > MAX_ACTIONS:
        raise ProblemError(f"{space} has over {MAX_ACTIONS} actions; list some as actions=[...]")
    return [np.array(point, space.dtype).reshape(space.shape) for point in itertools.product(*axes)]
