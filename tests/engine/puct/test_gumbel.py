"""Gumbel search against mctx, on fixed trees with fixed noise."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from optimistree.engine import PUCTSettings, search
from optimistree.engine.puct.game_tree import GameTree

NODES = 997


class Table:
    """An endless game, whose priors and values for the mover are drawn once."""

    state_key, batch_size = None, 1

    def __init__(self, seed, width):
        dice, self.node, self.turn, self.width = np.random.default_rng(seed), 0, 0, width
        self.logits, self.values = dice.normal(size=(NODES, width)), dice.uniform(-1, 1, NODES)
        self.noise, self.constants = dice.gumbel(size=width), [self.logits, self.values]

    def actions(self):
        return range(self.width)

    def play(self, action):
        self.node, self.turn = (self.node * self.width + action + 1) % NODES, 1 - self.turn

    def player(self):
        return self.turn

    def outcome(self):
        return None

    @staticmethod
    def evaluate(games):
        values = [game.values[game.node] * (1 - 2 * game.turn) for game in games]
        return [np.exp(game.logits[game.node]) for game in games], values


def ours(seed, width, considered, visits):
    game = Table(seed, width)

    def reseed(tree, _):
        noise = game.noise[np.argsort(-game.logits[0])]
        tree.dice = SimpleNamespace(gumbel=lambda *_: noise, bit_generator=np.random.PCG64(0))

    with mock.patch.object(GameTree, "reseed", reseed):
        result = search(game, playouts=1 + visits, settings=PUCTSettings(gumbel=considered))
    found = sorted(zip(result.candidates, result.policy, strict=True), key=lambda x: x[0].action)
    return result.action, [each.visits for each, _ in found], [share for _, share in found]


def theirs(seed, width, considered, visits):
    jax, mctx = pytest.importorskip("jax"), pytest.importorskip("mctx")
    game, array = Table(seed, width), jax.numpy.array
    logits, values = array(game.logits), array(game.values)

    def step(_, key, action, node):
        node = (node * width + action + 1) % NODES
        outputs = {"prior_logits": logits[node], "value": values[node]}
        return mctx.RecurrentFnOutput(reward=array([0.0]), discount=array([-1.0]), **outputs), node

    root = mctx.RootFnOutput(prior_logits=logits[:1], value=values[:1], embedding=array([0]))
    with mock.patch.object(jax.random, "gumbel", lambda *_, **__: array(game.noise[None])):
        found = mctx.gumbel_muzero_policy(
            (), jax.random.key(0), root, step, visits, max_num_considered_actions=considered
        )
    counts = found.search_tree.summary().visit_counts[0]
    return int(found.action[0]), counts.tolist(), found.action_weights[0].tolist()


# By (seed, width, considered, visits): mctx 0.0.71's action, visits and policy.
FROM_MCTX = {
    (0, 5, 4, 16): (3, [0, 2, 6, 6, 2], [0.04724, 0.00244, 0.05652, 0.83495, 0.05886]),
    (1, 7, 16, 50): (
        5,
        [17, 7, 2, 2, 2, 18, 2],
        [0.09085, 0.07019, 0.00262, 0.45933, 0.02351, 0.29178, 0.06171],
    ),
    (2, 7, 16, 200): (
        6,
        [9, 31, 9, 9, 66, 9, 67],
        [1e-05, 6e-05, 0.00014, 3e-05, 0.00041, 0.00029, 0.99905],
    ),
    (3, 6, 3, 5): (
        2,
        [1, 0, 2, 0, 0, 2],
        [0.02381, 0.00156, 0.85191, 0.0114, 0.01279, 0.09853],
    ),
}


@pytest.mark.parametrize("case", FROM_MCTX)
def test_it_gives_what_mctx_gave(case):
    action, visits, policy = FROM_MCTX[case]
    assert ours(*case) == (action, visits, pytest.approx(policy, abs=1e-4))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(24))
def test_it_gives_what_mctx_gives_where_that_is_installed(seed):
    case = seed, (2, 5, 7, 30)[seed % 4], (1, 4, 16)[seed % 3], (3, 16, 50, 200, 33)[seed % 5]
    action, visits, policy = theirs(*case)
    assert ours(*case) == (action, visits, pytest.approx(policy, abs=1e-4))
