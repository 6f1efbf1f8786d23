"""The lazy trees choose what the published rules would, applied to every sequence in full."""

import itertools
import math
import random
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from optimistree.engine import KLOLOP, OLOP, HOOPlanner, UniformPlanner
from optimistree.engine.planning.open_loop import split_budget

GAMMA = 0.6


@pytest.mark.parametrize(("budget", "split"), [(1, (1, 1)), (1000, (90, 11)), (10**4, (666, 15))])
def test_the_budget_is_split_as_published(budget, split):
    assert split_budget(budget, 0.8) == split


def kl_bound(mean, level):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - level

    return optimize.brentq(excess, mean, 1 - 1e-12) if mean < 1 and excess(1 - 1e-12) > 0 else 1


def olop_bound(planner, seen, sequence):
    log, total, bounds = math.log(planner.episodes), 0.0, []
    for h in range(1, len(sequence) + 1):
        rewards = [episode[h - 1] for episode in seen[sequence[:h]]]
        if isinstance(planner, KLOLOP):
            w = (
                kl_bound(np.mean(rewards), (2 * log + 2 * math.log(log)) / len(rewards))
                if rewards
                else 1
            )
        else:
            w = np.mean(rewards) + math.sqrt(2 * log / len(rewards)) if rewards else math.inf
        total += GAMMA ** (h - 1) * w
        bounds.append(total + GAMMA**h / (1 - GAMMA))
    return min(bounds)


def hoo_bound(planner, seen, sequence):
    bounds = [math.inf]
    for h in range(1, len(sequence) + 1):
        if episodes := seen[sequence[:h]]:
            returns = np.array(episodes) @ GAMMA ** np.arange(len(sequence)) * (1 - GAMMA)
            width = math.sqrt(2 * math.log(planner.episodes) / len(returns))
            bounds.append(returns.mean() + width + GAMMA**h)
    return min(bounds)


def rewards_of(sequence, seed, dice):
    means = [
        random.Random(repr((seed, sequence[: h + 1]))).random() ** 2 for h in range(len(sequence))
    ]
    return [mean * dice.random() for mean in means]


@pytest.mark.parametrize("kind", [OLOP, KLOLOP, HOOPlanner])
@pytest.mark.parametrize(("actions", "horizon"), [(2, 3), (3, 2)])
def test_each_episode_has_the_best_bound_of_all_sequences(kind, actions, horizon):
    planner = kind(actions, budget=250 * horizon, gamma=GAMMA, horizon=horizon, seed=1)
    bound = hoo_bound if kind is HOOPlanner else olop_bound
    seen, dice = defaultdict(list), random.Random(0)
    while batch := planner.ask(1):
        chosen = tuple(batch.jobs.action[0].tolist())
        everything = itertools.product(range(actions), repeat=horizon)
        best = max(bound(planner, seen, sequence) for sequence in everything)
        assert bound(planner, seen, chosen) == pytest.approx(best, abs=1e-7)
        rewards = rewards_of(chosen, actions, dice)
        for h in range(1, horizon + 1):
            new = not seen[chosen[:h]]
            seen[chosen[:h]].append(rewards)
            if new and kind is HOOPlanner:
                break
        planner.tell(batch, ([rewards], [horizon]))
    assert planner.finished == 250
    assert planner.candidates()[0].visits == max(len(seen[(a,)]) for a in range(actions))


def test_uniform_planning_plays_each_sequence_once():
    planner, played = UniformPlanner(3, budget=400, gamma=GAMMA), []
    while batch := planner.ask(7):
        played += map(tuple, batch.jobs.action.tolist())
        planner.tell(batch, (np.zeros(batch.jobs.action.shape), [4] * batch.rollouts))
    assert sorted(played) == list(itertools.product(range(3), repeat=4))


@pytest.mark.parametrize("kind", [OLOP, KLOLOP, HOOPlanner, UniformPlanner])
def test_episodes_in_flight_spread_out(kind):
    sequences = kind(2, budget=1000, gamma=GAMMA, horizon=3).ask(8).jobs.action
    assert np.bincount(sequences[:, 0]).tolist() == [4, 4]


@given(
    kind=st.sampled_from([OLOP, KLOLOP, HOOPlanner, UniformPlanner]),
    steps=st.lists(st.tuples(st.sampled_from(["ask", "tell", "cancel"]), st.integers(1, 9))),
)
def test_each_episode_counts_once_in_any_order(kind, steps):
    planner, flying, firsts = kind(3, budget=400, gamma=GAMMA, horizon=4, seed=0), [], []

    def tell(batch):
        results = np.full(batch.jobs.action.shape, 0.5), [4] * batch.rollouts
        assert [planner.tell(batch, results) for _ in range(2)] == [batch.rollouts, 0]
        firsts.extend(batch.jobs.action[:, 0])

    for verb, number in steps:
        if verb == "ask" and (batch := planner.ask(number)):
            flying.append(batch)
        elif verb != "ask" and flying:
            (tell if verb == "tell" else planner.cancel)(flying.pop(number % len(flying)))
    for batch in flying:
        tell(batch)
    prefixes = planner.tree.prefixes[1:]
    assert (prefixes["pulls"] == prefixes["finished"]).all()
    assert planner.calls == 4 * len(firsts) <= 400
    assert all(each.visits == firsts.count(each.action) for each in planner.candidates())
