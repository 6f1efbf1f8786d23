"""Exact indices, and ask and tell."""

import copy
import functools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from optimistree.engine import bandits

HISTORY = [[0.2, 0.9, 0.4, 0.4], [1.0, 0.0], [0.75] * 14]
T, PULLS = 20, np.array([4, 2, 14])
MEANS, VARIANCES = (np.array([f(rewards) for rewards in HISTORY]) for f in (np.mean, np.var))
KINDS = [
    bandits.UCB1,
    bandits.UCBV,
    bandits.KLUCB,
    bandits.EmpiricalKLUCB,
    bandits.Thompson,
    bandits.Gittins,
    bandits.Softmax,
    bandits.PerturbedLeader,
    bandits.EpsilonGreedy,
    functools.partial(bandits.MOSS, horizon=1000),
]


def told(policy, history=HISTORY):
    for arm, rewards in enumerate(history):
        for reward in rewards:
            policy.tell(arm, reward)
    return policy


def indices(policy, history=HISTORY):
    arm = told(policy, history).ask()
    assert policy.indices[arm] == policy.indices.max()
    return policy.indices


def shares(policy, count=20_000):
    arms = []
    for _ in range(count):
        arms.append(policy.ask())
        policy.cancel(arms[-1])
    return np.bincount(arms, minlength=policy.arms) / count


def kl_bound(mean, level):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - level

    return optimize.brentq(excess, mean, 1 - 1e-15) if mean < 1 and excess(1 - 1e-15) > 0 else 1


def test_ucb1():
    assert indices(bandits.UCB1(3)) == pytest.approx(MEANS + np.sqrt(2 * math.log(T) / PULLS))


@pytest.mark.parametrize(
    ("options", "e"), [({}, 1.2 * math.log(T)), ({"exploration": 1, "scale": 1.2}, math.log(24))]
)
def test_ucb_v(options, e):
    expected = MEANS + np.sqrt(2 * VARIANCES * e / PULLS) + 3 * e / PULLS
    assert indices(bandits.UCBV(3, **options)) == pytest.approx(expected)


def test_moss_gives_no_bonus_to_an_arm_that_has_had_its_share():
    expected = MEANS + np.sqrt([math.log(10 / 4) / 4, math.log(10 / 2) / 2, 0])
    assert indices(bandits.MOSS(3, horizon=30)) == pytest.approx(expected)


@pytest.mark.parametrize("c", [0, 3])
def test_kl_ucb_stays_exact_from_round_to_round(c):
    policy, luck = told(bandits.KLUCB(3, c=c)), np.random.default_rng(0)
    for t in range(T, 5000):
        arm = policy.ask()
        if t % 83 == T:
            levels = (math.log(t) + c * math.log(math.log(t))) / policy.pulls
            expected = list(map(kl_bound, policy.means, levels))
            assert policy.indices == pytest.approx(expected, abs=1e-7)
        policy.tell(arm, luck.random() < MEANS[arm])


@settings(max_examples=40)
@given(st.lists(st.sampled_from([0, 1]), min_size=1, max_size=50), st.integers(1, 300))
def test_empirical_kl_ucb_is_kl_ucb_on_zeros_and_ones(rewards, others):
    found = indices(bandits.EmpiricalKLUCB(2), [rewards, [0] * others])[0]
    level = math.log(len(rewards) + others) / len(rewards)
    assert found == pytest.approx(kl_bound(np.mean(rewards), level), abs=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_empirical_kl_ucb_solves_its_programme(seed):
    luck = np.random.default_rng(seed)
    rewards = luck.integers(0, luck.integers(3, 12), luck.integers(3, 400)) / 10
    values, counts = np.unique(rewards, return_counts=True)
    p, level = counts / len(rewards), math.log(len(rewards) + 1) / len(rewards)
    # What q leaves over goes to the point 1.
    limits = [lambda q: level - p @ np.log(p / q), lambda q: 1 - q.sum()]
    best = optimize.minimize(
        lambda q: q @ (1 - values),
        p,
        bounds=[(1e-9, 1)] * len(p),
        constraints=[{"type": "ineq", "fun": limit} for limit in limits],
        tol=1e-12,
    )
    found = indices(bandits.EmpiricalKLUCB(2), [rewards, [0]])[0]
    assert found == pytest.approx(1 - best.fun, abs=1e-5)
    assert found <= kl_bound(rewards.mean(), level) + 1e-9


def test_gittins_has_the_known_values():
    expected = [0.7029, 0.5001, 0.8001]
    assert indices(bandits.Gittins(3), [[], [0], [1]]) == pytest.approx(expected, abs=5e-5)


def test_at_its_gittins_index_playing_on_ties_with_retiring():
    charge, gamma = indices(bandits.Gittins(1, gamma=0.7), [[1, 0, 0, 0, 1]])[0], 0.7

    @functools.cache
    def playing(a, b):
        p = a / (a + b)
        if a + b > 70:
            return p / (1 - gamma)
        won, lost = (max(charge / (1 - gamma), playing(*to)) for to in ((a + 1, b), (a, b + 1)))
        return p * (1 + gamma * won) + (1 - p) * gamma * lost

    assert playing(3, 4) == pytest.approx(charge / (1 - gamma), abs=1e-5)


@pytest.mark.parametrize("beta", [0, 5, 1e6])
def test_softmax_plays_in_proportion(beta):
    found = shares(told(bandits.Softmax(3, beta=beta, seed=1)))
    assert found == pytest.approx(special.softmax(beta * MEANS), abs=0.012)


def test_epsilon_greedy_explores_every_arm():
    for options in ({"epsilon": 0.3}, {"decay": 0.3 * (T + 1)}):
        found = shares(told(bandits.EpsilonGreedy(3, seed=1, **options)))
        assert found == pytest.approx([0.1, 0.1, 0.8], abs=0.012)


def test_the_perturbed_leader_is_overtaken_as_often_as_its_noise_says():
    found = shares(told(bandits.PerturbedLeader(2, noise=0.5, seed=1), HISTORY[1:]))[0]
    assert found == pytest.approx(stats.norm.sf(0.25, 0, 0.5 * (1 / 2 + 1 / 14) ** 0.5), abs=0.012)
    assert indices(bandits.PerturbedLeader(3, noise=0)) == pytest.approx(MEANS)


def test_thompson_plays_an_arm_as_often_as_it_may_be_the_best():
    found = shares(told(bandits.Thompson(2, seed=1), [[1, 1, 0], [1, 0, 0, 0]]))[0]
    assert found == pytest.approx(stats.beta(3, 2).expect(stats.beta(2, 4).cdf), abs=0.012)


def test_thompson_takes_a_fraction_for_a_chance_of_winning():
    assert indices(bandits.Thompson(1, seed=1), [[0.3] * 20_000]) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(
    ("beta", "reaches_one", "power"), [(0.5, False, 1 / 4), (0.5, True, 1 / 3), (2, False, 2 / 3)]
)
def test_ucb_air_opens_arms_on_schedule(beta, reaches_one, power):
    policy = bandits.UCBAIR(beta=beta, reaches_one=reaches_one)
    for t in range(2000):
        opened, arm = policy.arms, policy.ask()
        assert (arm == opened) == (t == 0 or opened < t**power)
        policy.tell(arm, 0.5)
    level = math.log(math.log(2000)) / policy.pulls
    policy.ask()
    assert policy.indices == pytest.approx(0.5 + 3 * level)


def test_an_awaited_reward_narrows_the_bound_and_leaves_the_mean():
    policy = told(bandits.UCB1(3))
    first = policy.ask()
    assert policy.pending.tolist() == [0, 1, 0]
    policy.ask()
    assert policy.indices[first] == pytest.approx(0.5 + math.sqrt(2 * math.log(T + 1) / 3))


@pytest.mark.parametrize("kind", KINDS)
def test_a_policy_finds_the_best_arm_with_late_lost_and_shuffled_rewards(kind):
    policy, luck, awaited = kind(3, seed=1), np.random.default_rng(1), []
    for t in range(1020):
        awaited += [policy.ask()] if t < 1000 else []
        if t >= 20:
            arm = awaited.pop(luck.integers(len(awaited)))
            policy.tell(arm, luck.random() < (0.2, 0.4, 0.9)[arm]) if t % 10 else policy.cancel(arm)
    assert (policy.best, policy.pulls.sum(), policy.pending.tolist()) == (2, 900, [0, 0, 0])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("log", "best"),
    [
        ([[1] * 90 + [0] * 810, [1] * 90 + [0] * 10], 1),
        ([[1] * 90 + [0] * 810, [1] * 4 + [0]], 1),
        ([[1], [1] * 60 + [0] * 40, [1, 1]], 1),
        ([[1], [0], [1] * 50 + [0] * 950], 2),
        ([[0.5] * 900, [0.6] * 40], 1),
        ([[0.5] * 20, [1] * 11 + [0] * 9], 1),
        ([[], [0] * 5, [0] * 4 + [0.01]], 2),
        ([[], []], 0),
    ],
    ids=["a habit", "few pulls", "luck", "rare wins", "steady", "equal pulls", "untried", "empty"],
)
def test_the_best_arm_of_a_log_is_neither_the_most_pulled_nor_the_luckiest(kind, log, best):
    policy = kind(len(log))
    for arm, rewards in enumerate(log):
        for reward in rewards:
            policy.tell(arm, reward)
    assert policy.best == best


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copied_policy_goes_on_as_the_original_does(kind, duplicate):
    policy = told(kind(3, seed=4))
    policy.ask()
    twin = duplicate(policy)
    assert [policy.ask() for _ in range(30)] == [twin.ask() for _ in range(30)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p: p.tell(0, 1.5), "must lie in"),
        (lambda p: p.tell(0, math.nan), "must lie in"),
        (lambda p: p.tell(-1, 1), "no arm -1"),
        (lambda p: p.tell(3, 1), "no arm 3"),
        (lambda p: p.cancel(1), "awaits no reward"),
        (lambda p: bandits.UCB1(0), "arms must be a whole number"),
        (lambda p: bandits.EpsilonGreedy(2, epsilon=2), "epsilon must be a number from 0 to 1"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(mistake, message):
    policy = told(bandits.UCB1(3))
    with pytest.raises(ValueError, match=message):
        mistake(policy)
    assert (policy.pulls.tolist(), policy.pending.sum()) == (PULLS.tolist(), 0)
