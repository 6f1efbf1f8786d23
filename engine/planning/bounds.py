"""The rule of each open-loop planner: the bound B of a prefix of actions, which it maximises.

A prefix that was never played has B = ∞. `below` is the largest B among a prefix's children.

Virtual loss. An episode in flight counts in `pulls`, which narrows a bound, and not in the mean.
Each bound is thus the one that will hold once the results are in, if the mean stays as it is.
Counting the episode as a reward of 0 would instead push bounds below the true value, and these
planners never return to a prefix whose bound is too low. With nothing in flight, and episodes that
do not end, each rule is the published one.
"""

from typing import Any, NamedTuple, TypeAlias

from optimistree.engine.kernels.confidence import kl_ucb, ucb1
from optimistree.engine.kernels.jit import kernel

Prefix: TypeAlias = Any  # a record of `sequences.PREFIX`

OLOP, KL_OLOP, HOO, UNIFORM = range(4)


class Rule(NamedTuple):
    kind: int
    actions: int
    gamma: float
    threshold: float  # of the confidence bounds
    zero: float  # the scaled reward of each step after an episode's end


@kernel
def mean(total: float, prefix: Prefix) -> float:
    return float(total / prefix.finished) if prefix.finished else 1.0


@kernel
def most_after(prefix: Prefix, rule: Rule) -> float:
    """The paper's 1 / (1 - γ), less what the episodes that have ended by here cannot earn."""
    going_on = 1.0
    if prefix.ended:
        going_on = kl_ucb(1 - prefix.ended / prefix.finished, prefix.pulls, rule.threshold)
    return (going_on + (1 - going_on) * rule.zero) / (1 - rule.gamma)


@kernel
def olop_bound(prefix: Prefix, rule: Rule) -> float:
    """The most that the rewards from this prefix's last one onwards can be worth.

    The paper takes the least U over all prefixes of a sequence. Unrolled from the end, that is a
    bound on one reward, plus the smaller of the bound below and the bound 1 / (1 - γ).
    """
    reward = mean(prefix.rewards, prefix)
    if rule.kind == KL_OLOP:
        upper = kl_ucb(reward, prefix.pulls, rule.threshold)
    else:
        upper = ucb1(reward, prefix.pulls, rule.threshold)
    return float(upper + rule.gamma * min(prefix.below, most_after(prefix, rule)))


@kernel
def hoo_bound(prefix: Prefix, rule: Rule) -> float:
    """A bound on the mean return of a cell, scaled by 1 - γ, plus the cell's diameter."""
    scaled = mean((1 - rule.gamma) * prefix.returns, prefix)
    upper = ucb1(scaled, prefix.pulls, rule.threshold) + rule.gamma**prefix.depth
    return float(min(upper, prefix.below))


@kernel
def bound(prefix: Prefix, rule: Rule) -> float:
    if rule.kind == UNIFORM:
        return float(-prefix.pulls)
    return hoo_bound(prefix, rule) if rule.kind == HOO else olop_bound(prefix, rule)
