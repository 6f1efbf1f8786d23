"""The bandits' regret, against UCB1's bound and the line of Lai and Robbins."""

import math
from typing import Any

import numpy as np
from scipy import special

from optimistree.app.reproduce.report import Report, panels
from optimistree.engine import bandits

MEANS = np.array([0.6, 0.6, 0.6, 0.7, 0.7, 0.7, 0.8, 0.8, 0.8, 0.9])
WORSE, BEST = MEANS[:-1], MEANS[-1]
GAPS = BEST - WORSE
CONCENTRATION, EPSILON, BETA = 50, 0.1, 10


def ucb1_bound(n: Any) -> Any:
    return 8 * np.log(n) * (1 / GAPS).sum() + (1 + math.pi**2 / 3) * GAPS.sum()


def ucb_v_bound(n: int, concentration: float) -> Any:
    return 10 * (WORSE * (1 - WORSE) / (concentration + 1) / GAPS + 2).sum() * math.log(n)


def lai_robbins(n: Any) -> Any:
    divergences = special.rel_entr(WORSE, BEST) + special.rel_entr(1 - WORSE, 1 - BEST)
    return np.log(n) * (GAPS / divergences).sum()


def contenders(n: int, concentration: float) -> list[tuple[str, bandits.Policy, str, Any]]:
    """Each policy, with what the theory says of its regret."""
    arms = len(MEANS)
    shared: list[tuple[str, bandits.Policy, str, Any]] = [
        ("UCB1", bandits.UCB1(arms), "at most", ucb1_bound(n)),
        ("UCB-V", bandits.UCBV(arms), "at most", ucb_v_bound(n, concentration)),
        ("kl-UCB", bandits.KLUCB(arms), "tends to", lai_robbins(n)),
    ]
    if concentration:
        return [*shared, ("empirical KL-UCB", bandits.EmpiricalKLUCB(arms, levels=20), "", None)]
    greedy, softmax = EPSILON * GAPS.sum() / arms, special.softmax(BETA * MEANS) @ (BEST - MEANS)
    return [
        *shared,
        ("Thompson", bandits.Thompson(arms), "tends to", lai_robbins(n)),
        ("MOSS", bandits.MOSS(arms, horizon=n), "", None),
        ("perturbed leader", bandits.PerturbedLeader(arms), "", None),
        ("ε-greedy", bandits.EpsilonGreedy(arms, epsilon=EPSILON), "tends to", n * greedy),
        ("softmax", bandits.Softmax(arms, beta=BETA), "tends to", n * softmax),
        ("Gittins", bandits.Gittins(arms), "", None),
    ]


def run(seed: int, rounds: int = 20_000, runs: int = 100) -> Report:
    figure, both = panels(2, sharey=True)
    rows = []
    for axes, law, concentration in zip(
        both, ("0 or 1", "narrow"), (0, CONCENTRATION), strict=True
    ):
        for name, policy, relation, theory in contenders(rounds, concentration):
            slow = isinstance(policy, bandits.Gittins | bandits.EmpiricalKLUCB)
            count = max(2, runs // 10) if slow else runs
            outcome = bandits.simulate(
                policy, MEANS, rounds=rounds, runs=count, concentration=concentration, seed=seed
            )
            axes.loglog(outcome.rounds, outcome.regret, label=name)
            error = 2 * outcome.regrets[:, -1].std(ddof=1) / math.sqrt(count)
            ours = {"regret": round(outcome.regret[-1]), "±": math.ceil(error)}
            claim = {"theory": relation, "figure": theory and round(theory)}
            rows.append({"rewards": law, "policy": name, **ours, **claim})
        n = outcome.rounds
        axes.plot(n, ucb1_bound(n), "k--")
        axes.plot(n, lai_robbins(n), "k:")
        axes.set(xlabel="round", xlim=(50, rounds), ylim=(5, 30_000), title=f"Rewards: {law}")
        axes.legend(fontsize=8, ncols=3 - bool(concentration), loc="upper left", frameon=False)
    both[0].set_ylabel("regret")
    figure.suptitle("Dashed: UCB1's bound. Dotted: the Lai-Robbins line", fontsize=10)
    note = (
        f"Means of {runs} runs, or a tenth as many for Gittins and empirical KL-UCB, with two "
        "standard errors. Narrow rewards follow Beta laws with the same means. The Lai-Robbins "
        "line is a limit for rewards of 0 or 1, and a finite run may lie below it."
    )
    return Report(
        f"Regret after {rounds:,} rounds on ten arms, from 0.6 to 0.9", rows, note, figure
    )
