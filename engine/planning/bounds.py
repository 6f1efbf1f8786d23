"""The rule of each open-loop planner: the bound B of a prefix of actions, which it maximises.

A prefix that was never played has B = ∞. `below` is the largest B among a prefix's children. A
gain is a reward less `Rule.zero`, so that an episode gains nothing after its end.

Virtual loss. An episode in flight counts in `pulls`, which narrows a bound, and not in the mean.
Each bound is thus the one that will hold once the results are in, if the mean stays as it is.
Counting the episode as a reward of 0 would instead push bounds below the true value, and these
planners never return to a prefix whose bound is too low. With nothing in flight, episodes that do
not end and a tight range of rewards, each rule is the published one.
"""

from typing import Any, NamedTuple, TypeAlias

from optimistree.engine.kernels.confidence import kl_ucb, ucb1
from optimistree.engine.kernels.jit import kernel
from optimistree.engine.planning.reward_range import RewardRange

Prefix: TypeAlias = Any  # a record of `sequences.PREFIX`

OLOP, KL_OLOP, HOO, UNIFORM = range(4)


class Rule(NamedTuple):
    kind: int
    actions: int
    gamma: float
    threshold: float  # of the confidence bounds
    zero: float  # the scaled reward of each step after an episode's end


@kernel
def scaled(gain: float, rule: Rule, rewards: RewardRange) -> float:
    """A gain's place in the range that is assumed, from 0 to 1."""
    above, width = gain + rule.zero - rewards.low, rewards.high - rewards.low
    return float(above if width == 1 else min(max(above / width, 0.0), 1.0))


@kernel
def mean(gains: float, prefix: Prefix, rule: Rule, rewards: RewardRange) -> float:
    return scaled(gains / prefix.finished, rule, rewards) if prefix.finished else 1.0


@kernel
def most_after(prefix: Prefix, rule: Rule, rewards: RewardRange) -> float:
    """The paper's 1 / (1 - γ), less what the episodes that have ended by here cannot earn."""
    if not prefix.ended:
        return 1 / (1 - rule.gamma)
    going_on = kl_ucb(1 - prefix.ended / prefix.finished, prefix.pulls, rule.threshold)
    return (going_on + (1 - going_on) * scaled(0.0, rule, rewards)) / (1 - rule.gamma)


@kernel
def olop_bound(prefix: Prefix, rule: Rule, rewards: RewardRange) -> float:
    """The most that the rewards from this prefix's last one onwards can be worth.

    The paper takes the least U over all prefixes of a sequence. Unrolled from the end, that is a
    bound on one reward, plus the smaller of the bound below and the bound 1 / (1 - γ).
    """
    reward = mean(prefix.gains, prefix, rule, rewards)
    if rule.kind == KL_OLOP:
        upper = kl_ucb(reward, prefix.pulls, rule.threshold)
    else:
        upper = ucb1(reward, prefix.pulls, rule.threshold)
    return float(upper + rule.gamma * min(prefix.below, most_after(prefix, rule, rewards)))


@kernel
def hoo_bound(prefix: Prefix, rule: Rule, rewards: RewardRange) -> float:
    """A bound on the mean return of a cell, scaled by 1 - γ, plus the cell's diameter."""
    reward = mean((1 - rule.gamma) * prefix.returns, prefix, rule, rewards)
    upper = ucb1(reward, prefix.pulls, rule.threshold) + rule.gamma**prefix.depth
    return float(min(upper, prefix.below))


@kernel
def bound(prefix: Prefix, rule: Rule, rewards: RewardRange) -> float:
    if rule.kind == UNIFORM:
        return float(-prefix.pulls)
    if rule.kind == HOO:
        return hoo_bound(prefix, rule, rewards)
    return olop_bound(prefix, rule, rewards)
