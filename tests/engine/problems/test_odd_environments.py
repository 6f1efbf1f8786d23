"""`plan` is right about odd but legal environments, or says why it cannot be."""

import os
import random

import numba
import numpy as np
import pytest
from luck_sources import SOURCES, STAMPS
from models import Corridor, Counted, Maze
from odd_games import KINDS, OddEnvironment

from optimistree.engine import CompiledEnvironment, InlinePool, ProblemError, plan
from optimistree.engine.plan_action import ALGORITHMS
from optimistree.games import RandomMdp, RandomTree, TabularMdp

WITHOUT_OUTCOMES = [name for name in ALGORITHMS if name != "op-mdp"]


@pytest.mark.parametrize("algorithm", ["uct", "opd"])
@pytest.mark.parametrize("kind", KINDS)
def test_actions_of_any_kind_may_come_in_any_order(kind, algorithm):
    model = OddEnvironment(kind)
    result = plan(model, algorithm=algorithm, budget=600, gamma=0.5, seed=1)
    assert [model.number(action) for action in result.line[:2]] == [2, 1]


def test_actions_may_be_objects_that_the_steps_change():
    class Machine:
        def __init__(self, pay):
            self.pay = pay

    class Shop:
        def __init__(self):
            self.actions = [Machine(0.5), Machine(0.9), Machine(0.7)]

        def step(self, machine):
            reward, machine.pay = machine.pay, 0
            return reward, False

        def rollout_action(self, dice):
            return dice.choice(self.actions)

    for algorithm in ("opd", "uct"):
        result = plan(shop := Shop(), algorithm=algorithm, budget=20_000, gamma=0.5, seed=1)
        assert result.action is shop.actions[1]
        assert [machine.pay for machine in shop.actions] == [0.5, 0.9, 0.7]


def test_actions_that_vary_are_refused():
    class Shrinking:
        def __init__(self):
            self.actions = [0, 1, 2]

        def step(self, action):
            self.actions = [each for each in self.actions if each != action]
            return 0, False

    with pytest.raises(ProblemError, match="must be the same in every state"):
        plan(Shrinking(), budget=100)


class Bet:
    """The bet pays 1 with some chance, and the other action pays 0.6. Both may pay late."""

    actions = ("bet", "keep")

    def __init__(self, source, chance, delay, ends):
        self.source, self.chance, self.delay, self.ends = source, chance, delay, ends
        self.luck, self.prize = random.Random(), None

    def step(self, action):
        draws = {"own": self.luck.random, "random": random.random, "numpy": np.random.random}
        if self.prize is None:
            draw = draws.get(self.source, lambda: os.urandom(1)[0] / 256)()
            self.prize = float(draw < self.chance) if action == "bet" else 0.6
        self.delay -= 1
        return self.prize * (self.delay < 0), self.ends and self.delay < 0


@pytest.mark.parametrize("source", ["own", "random", "numpy", "the system's"])
@pytest.mark.parametrize(("delay", "ends"), [(0, True), (0, False), (1, True)])
def test_opd_refuses_luck_that_is_not_listed(source, delay, ends):
    for seed in range(3):
        with pytest.raises(ProblemError, match=r"luck that it does not list.*\['bet'"):
            plan(Bet(source, 0.5, delay, ends), algorithm="opd", budget=10_000, seed=seed)


class Lock:
    """Nine dials. One setting is worse than all others, bar a jackpot that is next to never won."""

    actions = (0, 1)

    def __init__(self, draw):
        self.dials, self.draw = "", draw

    def step(self, action):
        self.dials += str(action)
        if self.dials == "011010010":
            return float(self.jackpot()), True
        return 0.9 * (len(self.dials) == 9), len(self.dials) == 9

    def jackpot(self):
        return self.draw() < 1e-9


@pytest.mark.parametrize("source", SOURCES)
def test_a_draw_at_one_leaf_forbids_all_bounds(source):
    result = plan(Lock(SOURCES[source]), algorithm="opd", budget=1600)
    assert [(each.lower, each.proven) for each in result.candidates] == [(None, False)] * 2


@pytest.mark.parametrize("source", SOURCES | STAMPS)
def test_rare_luck_beside_listed_outcomes_is_no_proof(source):
    draw = (SOURCES | STAMPS)[source]

    class Leaky(Corridor):
        def step(self, action, outcome):
            return -1, draw() < 2

    assert not plan(Leaky(), algorithm="op-mdp", budget=200).candidates[0].proven


def test_a_draw_that_is_seeded_by_the_state_keeps_the_proof():
    class Seeded(Lock):
        def jackpot(self):
            return random.Random(self.dials).random() < 2

    best = plan(Seeded(None), algorithm="opd", budget=1600).candidates[0]
    assert (best.action, best.value, best.proven) == (0, pytest.approx(0.9**8), True)


@pytest.mark.parametrize("budget", [2, 10])
def test_a_draw_that_the_budget_cannot_check_is_refused(budget):
    with pytest.raises(ProblemError, match="too few calls"):
        plan(Bet("own", 2, 0, True), algorithm="opd", budget=budget)


def test_a_draw_with_no_effect_costs_only_the_bounds():
    result = plan(Bet("own", 2, 1, True), algorithm="opd", budget=400)
    assert (result.action, result.value) == ("bet", pytest.approx(0.9))
    assert (result.candidates[0].lower, result.spent) == (None, 400)


def test_a_generator_that_is_never_used_costs_nothing():
    maze = Maze(0)
    maze.luck, Counted.calls = np.random.default_rng(), 0
    result = plan(maze, algorithm="opd", budget=3000)
    assert result.candidates == plan(Maze(0), algorithm="opd", budget=3000).candidates
    assert result.candidates[0].lower is not None
    assert 2 * result.spent == Counted.calls <= 6000


@numba.njit
def toss(state, action, outcome, constants, dice):
    return np.random.random(), False


def test_luck_is_found_in_compiled_models_and_beside_listed_outcomes():
    class Noisy(Corridor):
        reward_range = (-1, 0)

        def step(self, action, outcome):
            return -random.random(), super().step(action, outcome)[1]

    tossed = CompiledEnvironment([0], actions="ab", step=toss)
    for model, name in [(RandomTree(noisy=True), "opd"), (tossed, "opd"), (Noisy(), "op-mdp")]:
        with pytest.raises(ProblemError, match="luck that it does not list"):
            plan(model, algorithm=name, budget=1000)


@pytest.mark.parametrize("seed", range(4))
def test_opds_bounds_hold_where_outcomes_are_listed(seed):
    mdp = RandomMdp(seed=seed)
    exact = mdp.action_values(0.6)
    for each in plan(mdp, algorithm="opd", budget=20_000, gamma=0.6).candidates:
        assert each.lower - 1e-9 <= exact[each.action] <= each.upper + 1e-9
    with pytest.raises(ProblemError, match="merge needs a deterministic model"):
        plan(mdp, algorithm="opd", budget=100, merge=True)


def test_merging_takes_certain_outcomes_that_are_padded():
    result = plan(Corridor(slip=0), algorithm="opd", budget=100, merge=True)
    assert (result.line, result.candidates[0].lower) == ([1, 1, 1], pytest.approx(-2.71))


class Patience:
    """Cash pays 0.3 and ends the episode. Waiting pays 1 a step, from the sixth."""

    actions = ("cash", "wait")

    def __init__(self, always_open):
        self.steps, self.always_open = 0, always_open

    def step(self, action):
        self.steps += 1
        if action == "cash" and (self.always_open or self.steps == 1):
            return 0.3, True
        return float(self.steps >= 6), False


@pytest.mark.parametrize("algorithm", WITHOUT_OUTCOMES)
def test_the_action_returned_has_the_best_value(algorithm):
    result = plan(Patience(False), algorithm=algorithm, budget=10_000, gamma=0.9, seed=1)
    assert [each.action for each in result.candidates] == ["wait", "cash"]
    assert result.value > result.candidates[1].value == pytest.approx(0.3)


@pytest.mark.parametrize("algorithm", ["olop", "kl-olop"])
def test_episodes_that_end_draw_no_more_hope(algorithm):
    result = plan(Patience(True), algorithm=algorithm, budget=100_000, gamma=0.9, seed=1)
    assert result.action == "wait"


@pytest.mark.parametrize(("sign", "best"), [(1, 0), (-1, 1)])
def test_uct_weighs_a_rare_outcome_by_its_listed_probability(sign, best):
    rewards = [[[0, 0], [sign, -50_000 * sign]]]
    mdp = TabularMdp([[[1, 0], [0.9999, 0.0001]]], -1, rewards)
    result = plan(mdp, budget=1000, seed=1)
    values = {each.action: each.value for each in result.candidates}
    assert (result.action, values) == (best, pytest.approx({0: 0, 1: -4 * sign}, abs=0.1))


def test_a_loose_reward_range_costs_uct_no_accuracy():
    def shortfall(reward_range, seed):
        maze = Maze(seed)
        maze.reward_range = reward_range
        result = plan(maze, budget=10_000, gamma=0.6, seed=1, exploration=0.5)
        return max(maze.action_values(0.6).values()) - result.value

    tight, loose = (np.mean([shortfall(r, s) for s in range(8)]) for r in [(-2, 3), (-1e9, 1e9)])
    assert loose < 1.5 * tight < 1


def random_mdp(seed, outcomes, reward_range):
    rng, shape = np.random.default_rng(seed), (60, 3, outcomes)
    tables = rng.dirichlet(np.ones(outcomes), shape[:2]), rng.integers(60, size=shape)
    return TabularMdp(*tables, rng.random(shape), reward_range=reward_range)


@pytest.mark.parametrize("algorithm", ["olop", "kl-olop", "hoo", "opd", "op-mdp"])
@pytest.mark.parametrize("batch", [1, 8])
def test_a_loose_reward_range_costs_no_planner_much(algorithm, batch):
    bounded = algorithm in ("opd", "op-mdp")

    def shortfall(reward_range, seed):
        mdp = random_mdp(seed, 1 + (algorithm == "op-mdp"), reward_range)
        budget, exact = 1000 if bounded else 20_000, mdp.action_values(0.7)
        terms = {"budget": budget, "gamma": 0.7, "seed": 1, "pool": InlinePool(batch)}
        result = plan(mdp, algorithm=algorithm, **terms)
        for each in result.candidates:
            assert each.lower is None or each.lower - 1e-5 < exact[each.action] < each.upper + 1e-5
        return max(exact.values()) - result.value

    ranges = (0, 1), (0, 1000), (-1e9, 1e9)
    tight, *loose = (np.mean([shortfall(r, seed) for seed in range(6)]) for r in ranges)
    assert max(loose) < (1.5 if bounded else 1.05) * tight + 0.01


@pytest.mark.parametrize("algorithm", ["opd", "op-mdp"])
def test_small_rewards_do_not_hide_a_large_one(algorithm):
    """Going on pays nothing for five steps, and then 1 for ever. Anything else pays 0.01."""
    successors = [[[6], [min(state + 1, 5)]] for state in range(6)] + [[[6], [6]]]
    rewards = [[[0.01], [state == 5]] for state in range(6)] + [[[0.01], [0.01]]]
    assert plan(TabularMdp(1.0, successors, rewards), algorithm=algorithm, budget=400).action == 1


@pytest.mark.parametrize("algorithm", ["olop", "kl-olop"])
def test_on_noisy_rewards_the_action_is_about_as_good_as_the_most_played(algorithm):
    returned = most_played = 0
    for seed in range(300):
        tree = RandomTree(noisy=True, seed=seed)
        result = plan(tree, algorithm=algorithm, budget=300, seed=seed)
        exact, favourite = tree.action_values(0.9), max(result.candidates, key=lambda c: c.visits)
        returned += max(exact.values()) - exact[result.action]
        most_played += max(exact.values()) - exact[favourite.action]
        assert result.value == max(each.value for each in result.candidates)
        assert result.line[0] == result.action
    assert returned < 1.15 * most_played


def test_a_long_list_of_actions_belongs_to_each_copy():
    class Wide:
        def __init__(self):
            self.same = self.actions = list(range(100))

        def step(self, action):
            assert self.same is self.actions
            top = self.actions[0]
            self.actions.reverse()
            return float(action == top), False

    result = plan(wide := Wide(), algorithm="opd", budget=500)
    assert (result.line[:3], wide.actions) == ([0, 99, 0], list(range(100)))


@pytest.mark.parametrize("algorithm", WITHOUT_OUTCOMES)
def test_a_range_too_wide_for_double_precision_is_refused(algorithm):
    maze = Maze(0)
    maze.reward_range = (-1e18, 3)
    with pytest.raises(ProblemError, match="reward_range is so wide"):
        plan(maze, algorithm=algorithm, budget=300)


@pytest.mark.parametrize("algorithm", WITHOUT_OUTCOMES)
def test_the_best_of_thousands_of_actions_is_found(algorithm):
    class Wide:
        actions = range(2000)

        def step(self, action):
            return float(action == 1234), True

    assert plan(Wide(), algorithm=algorithm, budget=3000, horizon=1, seed=1).action == 1234
