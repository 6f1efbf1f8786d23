"""Connect Four with one small network, here and in mctx and OpenSpiel. The unit is a simulation."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.app.bench.speed.tutorial import Case, Work
from optimistree.engine import PUCTSettings, search, self_play
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.problems.evaluated.choice import evaluated
from optimistree.games import ConnectFour

SIZES = 84, 128, 128, 8  # the outputs are seven logits, and the mover's value
PLAYOUTS, BATCH = 800, 16  # of one search
GAMES, GAME_PLAYOUTS = 64, 200
RULES = {"PUCT": PUCTSettings(dirichlet=0.25), "Gumbel": PUCTSettings(gumbel=16)}

ONES = np.ones(SIZES[0], "f")

Floats = NDArray[np.float32]


@functools.cache
def _layers() -> list[tuple[Floats, Floats]]:
    dice = np.random.default_rng(0)
    return [
        (dice.normal(0, inputs**-0.5, (inputs, outputs)).astype("f"), np.zeros(outputs, "f"))
        for inputs, outputs in itertools.pairwise(SIZES)
    ]


def _network(planes: Any, xp: Any = np) -> tuple[Any, Any]:
    """Logits and values, in NumPy or in JAX."""
    x = planes.reshape(len(planes), -1)
    for weights, biases in _layers()[:-1]:
        x = xp.maximum(x @ weights + biases, 0)
    x = x @ _layers()[-1][0] + _layers()[-1][1]
    return x[:, :-1], xp.tanh(x[:, -1])


def _evaluate(planes: Floats) -> tuple[Floats, Floats]:
    logits, values = _network(planes)
    second = planes.reshape(len(planes), -1) @ ONES % 2
    return np.exp(logits), values * (1 - 2 * second)


class PlainConnectFour:
    """Two bitboards, with a byte for each column."""

    batch_size = 2 * BATCH
    CELLS = np.array([64 * side + 8 * x + y for side in (0, 1) for y in range(6) for x in range(7)])

    def __init__(self, mine: int = 0, theirs: int = 0, moves: int = 0) -> None:
        self.mine, self.theirs, self.moves = mine, theirs, moves

    def clone(self) -> "PlainConnectFour":
        return type(self)(self.mine, self.theirs, self.moves)

    def state_key(self) -> tuple[int, int]:
        return self.mine, self.theirs

    def actions(self) -> list[int]:
        taken = self.mine | self.theirs
        return [column for column in range(7) if not taken >> 8 * column + 5 & 1]

    def play(self, column: int) -> None:
        cell = (self.mine | self.theirs) + (1 << 8 * column) & 63 << 8 * column
        self.mine, self.theirs, self.moves = self.theirs, self.mine | cell, self.moves + 1

    def player(self) -> int:
        return self.moves & 1

    def outcome(self) -> float | None:
        for step in (1, 7, 8, 9) if self.moves > 6 else ():
            if (pairs := self.theirs & self.theirs >> step) & pairs >> 2 * step:
                return 1 if self.moves & 1 else -1
        return 0 if self.moves == 42 else None

    @staticmethod
    def evaluate(games: list["PlainConnectFour"]) -> tuple[list[list[float]], Floats]:
        boards = np.array([(game.mine, game.theirs) for game in games], "<u8").view(np.uint8)
        cells = np.unpackbits(boards, axis=1, bitorder="little")[:, PlainConnectFour.CELLS]
        priors, values = _evaluate(cells.astype("f"))
        rows = zip(games, priors.tolist(), strict=True)
        return [[row[column] for column in game.actions()] for game, row in rows], values


class _WithoutKeys(PlainConnectFour):
    state_key = None  # type: ignore[assignment]


def cases(share: float = 1.0) -> Iterator[Case]:
    """With this share of the usual playouts."""
    one, each = math.ceil(share * PLAYOUTS), math.ceil(share * GAME_PLAYOUTS)
    for rule, settings in RULES.items():
        for batch in (BATCH, 1):
            ours = _searching(ConnectFour(evaluate=_evaluate, batch_size=batch), one, settings)
            yield f"{rule}, batches of {batch}", ours, "mctx", _mctx(rule, 1, one)
        for name, work in (("one move", _one_move), ("to the end", _self_play)):
            ours = functools.partial(work, each, settings)
            yield f"{rule}, {GAMES} games, {name}", ours, "mctx", _mctx(rule, GAMES, each)
    for name, plain in (("with keys", PlainConnectFour()), ("no keys", _WithoutKeys())):
        bot = functools.partial(_openspiel, one)
        yield f"Python class, {name}", _searching(plain, one, None), "OpenSpiel, Python", bot


def _searching(game: Any, playouts: int, settings: PUCTSettings | None) -> Work:
    return lambda: search(game, playouts=playouts, settings=settings).spent


def _one_move(playouts: int, settings: PUCTSettings) -> int:
    """The work that mctx is timed on. The games have different openings, and so share little."""
    game, stop = evaluated(ConnectFour(evaluate=_evaluate), settings, None), new_flag()
    tree, evaluator = game.tree(settings, 2**28, GAMES, None), game.evaluator()

    def search_all() -> None:
        while batch := tree.ask(GAMES):
            tree.tell(batch, evaluator.evaluate(tree.position, batch.jobs, stop))

    tree.reserve(GAMES * playouts, 2**28)
    for root, opening in enumerate(np.random.default_rng(0).integers(7, size=(GAMES, 5)).tolist()):
        tree.restart(root)
        for column in opening:
            tree.set_root(root, tree.play(root, column))
    search_all()
    for root in range(GAMES):
        tree.start(root, playouts)
    search_all()
    return int(tree.graph.nodes["visits"][tree.graph.roots["node"]].sum())


def _self_play(playouts: int, settings: PUCTSettings) -> int:
    """Its trees are kept, and so are deeper. Only simulations that call the network count."""
    sizes = []

    def evaluate(planes: Floats) -> tuple[Floats, Floats]:
        sizes.append(len(planes))
        return _evaluate(planes)

    game = ConnectFour(evaluate=evaluate, batch_size=GAMES)
    list(self_play(game, games=GAMES, playouts=playouts, settings=settings))
    return sum(sizes)


def _mctx(rule: str, games: int, playouts: int) -> Work:
    def work() -> int:
        _mctx_policy(rule, games, playouts)().block_until_ready()
        return games * playouts

    return work


@functools.cache
def _mctx_policy(rule: str, games: int, playouts: int) -> Callable[[], Any]:
    """One move in each game, with pgx's rules, compiled as a whole."""
    import jax
    import jax.numpy as jnp
    import mctx
    import pgx

    env = pgx.make("connect_four")

    def judged(states: Any) -> tuple[Any, Any]:
        logits, values = _network(states.observation.astype("f"), jnp)
        return jnp.where(states.legal_action_mask, logits, -1e9), values * ~states.terminated

    def step(_: Any, key: Any, actions: Any, states: Any) -> tuple[Any, Any]:
        after = jax.vmap(env.step)(states, actions)
        rewards, (logits, values) = (
            after.rewards[jnp.arange(games), states.current_player],
            judged(after),
        )
        discounts = jnp.where(after.terminated, 0.0, -1.0)
        outputs = {
            "reward": rewards,
            "discount": discounts,
            "prior_logits": logits,
            "value": values,
        }
        return mctx.RecurrentFnOutput(**outputs), after

    def move(key: Any, states: Any) -> Any:
        logits, values = judged(states)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        policy = mctx.muzero_policy if rule == "PUCT" else mctx.gumbel_muzero_policy
        return policy((), key, root, step, playouts).action_weights

    key = jax.random.key(0)
    states = jax.vmap(env.init)(jax.random.split(key, games))
    return functools.partial(jax.jit(move), key, states)


class _OpenSpielEvaluator:
    """It calls the network once for a position's value and its priors."""

    def __init__(self) -> None:
        self._priors: dict[str, Floats] = {}

    def evaluate(self, state: Any) -> list[float]:
        logits, values = _network(np.array([state.observation_tensor()[: SIZES[0]]], "f"))
        self._priors[state.history_str()] = logits[0]
        value = float(values[0]) * (1 - 2 * state.current_player())
        return [value, -value]

    def prior(self, state: Any) -> list[tuple[int, float]]:
        weights = np.exp(self._priors[state.history_str()][legal := state.legal_actions()])
        return list(zip(legal, (weights / weights.sum()).tolist(), strict=True))


def _openspiel(playouts: int) -> int:
    import pyspiel
    from open_spiel.python.algorithms import mcts

    game, rule = pyspiel.load_game("connect_four"), mcts.SearchNode.puct_value
    bot = mcts.MCTSBot(game, 1.25, playouts, _OpenSpielEvaluator(), child_selection_fn=rule)
    return int(bot.mcts_search(game.new_initial_state()).explore_count)
