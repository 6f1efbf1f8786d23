"""Each choice of the search, against the formulas in `select.py` worked out in plain Python."""

import functools
import math
import random
from collections import defaultdict
from dataclasses import dataclass

import pytest
from toys import DECISION_NODE, NOWHERE, TERMINAL_NODE, Toy

from optimistree.engine import UCT, Settings
from optimistree.engine.loop.protocol import new_flag

ACTIONS, PLIES = 5, 6


class Repeats(Toy):
    """Either player may repeat any action, so it matters who played it first."""

    def __init__(self):
        self.seen = []  # the states of the last rollout, from its leaf to its end

    @functools.cache  # noqa: B019
    def describe(self, state):
        dice = random.Random(repr(state))
        if len(state) == PLIES:
            lead = (sum(state[::2]) - sum(state[1::2])) / (ACTIONS * PLIES)
            return TERMINAL_NODE, 0, 0.4 + lead + 0.2 * dice.random(), {}
        weights = sorted((0.05 + dice.random() ** 2 for _ in range(ACTIONS)), reverse=True)
        order = dice.sample(range(ACTIONS), ACTIONS)
        priors = {a: weight / sum(weights) for a, weight in zip(order, weights, strict=True)}
        return DECISION_NODE, len(state) % 2, 0.0, priors

    def roll_out(self, state, *arguments):
        self.seen.append(state)
        return super().roll_out(state, *arguments)


@dataclass
class Edge:
    visits: int = 0
    total: float = 0
    rave_visits: int = 16  # an edge starts with this many even games
    rave_total: float = 8


def score(settings, edge, prior, node_visits):
    n, m = edge.visits, edge.rave_visits
    value = edge.total / n if n else 0.5
    if settings.rave:
        beta = m / (n + m + n * m / settings.rave)
        value = (1 - beta) * value + beta * edge.rave_total / m
    if settings.exploration and node_visits > 1:
        value += settings.exploration * math.sqrt(math.log(node_visits) / n) if n else math.inf
    value += settings.prior_weight * math.sqrt(prior / (1 + n / 30))
    return value + settings.puct * prior * math.sqrt(node_visits) / (3 + n)


def back_up(edges, leaf, moves, payoff):
    """`edges` are named by the path that ends in them."""
    edges[()].visits += 1
    for depth in range(len(leaf)):
        value = 1 - payoff if depth % 2 else payoff
        edges[leaf[: depth + 1]].visits += 1
        edges[leaf[: depth + 1]].total += value
        for action in set(moves[depth:]):
            if moves[depth:].index(action) % 2 == 0:
                edges[(*leaf[:depth], action)].rave_visits += 1
                edges[(*leaf[:depth], action)].rave_total += value


@pytest.mark.parametrize(
    "terms",
    [
        {"rave": 50},
        {"rave": 3000},
        {"puct": 1.5},
        {"prior_weight": 0.4},
        {"exploration": 0.2, "rave": 300, "prior_weight": 0.3, "puct": 0.5},
    ],
    ids=str,
)
def test_each_step_down_takes_the_edge_with_the_highest_score(terms):
    toy, settings, edges = Repeats(), Settings(**{"exploration": 0} | terms), defaultdict(Edge)
    search = UCT(toy.shape, settings=settings, memory=2**22, seed=1)
    for _ in range(600):
        toy.seen.clear()
        batch = search.ask(1)
        search.tell(batch, toy.evaluate(NOWHERE, batch.jobs, new_flag()))
        leaf, end = toy.seen[0], toy.seen[-1]
        for depth, taken in enumerate(leaf):
            node = leaf[:depth]
            scores = {
                action: score(settings, edges[(*node, action)], prior, edges[node].visits)
                for action, prior in toy.describe(node)[-1].items()
            }
            assert scores[taken] >= max(scores.values()) - 1e-5, (node, taken, scores)
        back_up(edges, leaf, end, toy.describe(end)[2])
    assert max(map(len, edges)) == PLIES
    for choice in search.choices():
        edge = edges[choice.action,]
        assert choice.visits == edge.visits
        assert not edge.visits or choice.value == pytest.approx(edge.total / edge.visits)
