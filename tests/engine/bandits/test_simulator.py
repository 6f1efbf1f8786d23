"""The simulator, and through it each policy's guarantee."""

import math

import numpy as np
import pytest
from scipy import special

from optimistree.engine import bandits, simulate

MEANS = np.array([0.3, 0.5, 0.6, 0.8])
GAPS, N = 0.8 - MEANS[:-1], 20_000


def run(policy, means=MEANS, **options):
    return simulate(policy, means, **{"rounds": N, "runs": 20, "seed": 1, **options})


def late_growth(outcome):
    """The regret of the last nine tenths of the rounds."""
    return outcome.regret[-1] - np.interp(outcome.rounds[-1] / 10, outcome.rounds, outcome.regret)


def test_the_simulator_is_ask_and_tell():
    policy, means, regrets = bandits.UCB1(3), [0, 1, 0], [0]
    outcome = run(policy, means, rounds=5000, runs=2)
    for _ in range(5000):
        policy.tell(arm := policy.ask(), means[arm])
        regrets.append(regrets[-1] + 1 - means[arm])
    assert outcome.regret.tolist() == [regrets[n] for n in outcome.rounds]
    assert outcome.pulls.tolist() == [policy.pulls.tolist()] * 2


def test_runs_differ_and_a_seed_repeats_them():
    first, again = (run(bandits.Thompson(4), rounds=500).regrets for _ in range(2))
    assert np.array_equal(first, again)
    assert len(set(first[:, -1])) > 10


def test_one_round_is_a_curve_too():
    assert run(bandits.UCB1(4), rounds=1).regret == pytest.approx([0.5])


def test_ucb1_meets_its_bound_for_each_arm():
    pulls = run(bandits.UCB1(4)).pulls.mean(axis=0)[:-1]
    assert (pulls <= 8 * math.log(N) / GAPS**2 + 1 + math.pi**2 / 3).all()


def test_ucb_v_meets_its_bound_and_beats_ucb1_where_rewards_vary_little():
    means = [0.4, 0.45, 0.5]
    v, one = (run(kind(3), means, concentration=99) for kind in (bandits.UCBV, bandits.UCB1))
    bound = 10 * sum(m * (1 - m) / 100 / (0.5 - m) + 2 for m in means[:-1]) * math.log(N)
    assert v.regret[-1] < min(bound, 0.6 * one.regret[-1])


@pytest.mark.parametrize("kind", [bandits.KLUCB, bandits.Thompson])
def test_regret_grows_at_about_the_rate_of_lai_and_robbins(kind):
    divergences = special.rel_entr(MEANS, 0.8) + special.rel_entr(1 - MEANS, 0.2)
    rate = (GAPS / divergences[:-1]).sum()
    # It is a limit, which a finite run may miss on either side. UCB1's rate is 5 times as high.
    assert 0.5 < late_growth(run(kind(4), runs=100)) / (rate * math.log(10)) < 1.5


def test_empirical_kl_ucb_gains_on_rewards_that_are_not_zero_or_one():
    kinds = bandits.EmpiricalKLUCB, bandits.KLUCB
    full, mean_only = (run(kind(4), rounds=3000, runs=3, concentration=200) for kind in kinds)
    assert full.regret[-1] < 0.6 * mean_only.regret[-1]


def test_at_the_hardest_gaps_moss_loses_about_the_root_of_k_n_and_less_than_ucb1():
    def worst(policy):
        gaps = math.sqrt(10 / N) * np.array([1, 2, 4, 8])
        return max(run(policy, [0.5] * 9 + [0.5 + gap], runs=8).regret[-1] for gap in gaps)

    assert worst(bandits.MOSS(10, horizon=N)) < 1.5 * math.sqrt(10 * N) < worst(bandits.UCB1(10))


def test_fixed_exploration_loses_a_share_of_each_round():
    greedy, softmax = bandits.EpsilonGreedy(4, epsilon=0.2), bandits.Softmax(4, beta=5)
    losses = 0.2 * GAPS.sum() / 4, special.softmax(5 * MEANS) @ (0.8 - MEANS)
    for policy, loss in zip((greedy, softmax), losses, strict=True):
        assert late_growth(run(policy)) == pytest.approx(0.9 * N * loss, rel=0.05)


def test_shrinking_exploration_loses_only_a_logarithm():
    decaying = run(bandits.EpsilonGreedy(4, decay=200))
    assert late_growth(decaying) == pytest.approx(200 * GAPS.sum() / 4 * math.log(10), rel=0.1)
    # An arm stops being tried once its gap is about √(2 ln n / T), as under UCB1.
    assert run(bandits.PerturbedLeader(4)).regret[-1] < 2 * math.log(N) * (1 / GAPS).sum()


def test_gittins_earns_the_most_discounted_reward_over_its_prior():
    def discounted_regret(policy):
        outcome = run(policy, lambda luck, count: luck.random(count), rounds=25, runs=1500)
        return np.diff(outcome.regret, prepend=0) @ 0.8 ** np.arange(25)

    others = bandits.Thompson(3), bandits.KLUCB(3), bandits.EpsilonGreedy(3, epsilon=0)
    assert discounted_regret(bandits.Gittins(3, gamma=0.8)) < min(map(discounted_regret, others))


def test_ucb_air_loses_the_root_of_n_but_for_a_logarithm():
    outcome = run(bandits.UCBAIR(), lambda luck, count: luck.random(count), best=1, runs=5)
    assert outcome.regret[-1] < 2 * math.sqrt(N) * math.log(N)
    assert np.count_nonzero(outcome.pulls[0]) == math.ceil(math.sqrt(N))


@pytest.mark.parametrize("means", [[0.5] * 3, [0.5, 0.5, 0.5, 1.5], [0.5, 0.5, 0.5, math.nan]])
def test_wrong_means_are_refused(means):
    with pytest.raises(ValueError, match="means must be 4 numbers"):
        run(bandits.UCB1(4), means)
