import numba
import numpy as np
import pytest
from models import LUCKY_GENERATORS, Corridor, Counted, Gamble, Locked, Maze

from optimistree.engine import CompiledEnvironment, ProblemError, Simulator, plan
from optimistree.engine.plan_action import ALGORITHMS
from optimistree.games import DeceptiveChain, GridWorld, RandomMdp, RandomTree

SAMPLING = ("olop", "kl-olop", "hoo", "uct")
each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def loss(model, result, gamma):
    exact = model.action_values(gamma)
    return max(exact.values()) - exact[result.action]


@each_algorithm
def test_the_loss_falls_with_the_budget(algorithm):
    def mean_loss(budget):
        models = [RandomMdp(outcomes=1, gamma=0.6, seed=seed) for seed in range(30)]
        terms = {"algorithm": algorithm, "budget": budget, "gamma": 0.6, "seed": 1}
        return np.mean([loss(model, plan(model, **terms), 0.6) for model in models])

    assert mean_loss(3) > mean_loss(100_000) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("algorithm", [*SAMPLING, "uniform"])
def test_noisy_rewards_are_averaged(algorithm):
    trees = [RandomTree(gamma=0.6, noisy=True, seed=seed) for seed in range(20)]
    terms = {"algorithm": algorithm, "budget": 200_000, "gamma": 0.6, "seed": 1}
    assert np.mean([loss(tree, plan(tree, **terms), 0.6) for tree in trees]) < 0.01


def test_uct_with_chance_nodes_approaches_the_value_of_the_best_policy():
    world = GridWorld(". . G\n. S X", noise=0.3)
    result = plan(world, algorithm="uct", budget=3 * 10**6, gamma=0.7, seed=1, exploration=0.3)
    assert loss(world, result, 0.7) == 0
    assert result.value == pytest.approx(max(world.action_values(0.7).values()), abs=0.02)


def test_the_deceptive_chain_misleads_uct_and_not_opd():
    chain, terms = DeceptiveChain(40, gamma=0.95), {"budget": 100_000, "gamma": 0.95}
    assert plan(chain, algorithm="opd", **terms).action == "go on"
    assert plan(chain, algorithm="uct", horizon=40, seed=1, **terms).action == "stop"


@each_algorithm
@pytest.mark.parametrize("budget", [4, 5, 37, 1000, 4321])
def test_the_budget_counts_calls_and_is_never_exceeded(algorithm, budget):
    Counted.calls = 0
    assert 0 < plan(Corridor(), algorithm=algorithm, budget=budget).spent == Counted.calls <= budget


@each_algorithm
@pytest.mark.parametrize("steps_left", [100, 5])
def test_with_a_cost_for_each_step_the_plan_heads_for_the_goal(algorithm, steps_left):
    result = plan(Corridor(steps_left), algorithm=algorithm, budget=20_000, gamma=0.8, seed=1)
    assert result.action == 1
    assert -5 < result.value <= -(1 + 0.8 + 0.64) + 1e-6


@pytest.mark.parametrize("algorithm", SAMPLING)
@pytest.mark.parametrize("kind", LUCKY_GENERATORS)
def test_copies_do_not_share_the_originals_luck(algorithm, kind):
    gamble = Gamble(LUCKY_GENERATORS[kind]())
    result = plan(gamble, algorithm=algorithm, budget=5000, gamma=0.3, seed=1)
    assert (result.action, result.value) == ("keep", pytest.approx(0.6))
    assert gamble.step("bet") == (1, True)  # its generator was not touched


def test_a_simulator_is_built_once_and_reseeded():
    with pytest.raises(ProblemError, match=r"cannot be copied.*Simulator"):
        plan(real := Locked(), budget=100)
    built = Locked.built
    for algorithm in SAMPLING:
        model = Simulator(Locked, real.get_state())
        assert plan(model, algorithm=algorithm, budget=3000, gamma=0.3).action == "keep"
    assert Locked.built == built + 1


@each_algorithm
@pytest.mark.parametrize("make", [Corridor, lambda: RandomMdp(seed=1)], ids=["python", "compiled"])
def test_a_seed_repeats_a_plan(algorithm, make):
    first, second = (plan(make(), algorithm=algorithm, budget=20_000, seed=4) for _ in range(2))
    assert (first.candidates, first.line) == (second.candidates, second.line)


@each_algorithm
def test_time_alone_is_a_budget(algorithm):
    assert plan(RandomMdp(branching=2, seed=1), algorithm=algorithm, seconds=0.3).spent > 1000


def test_uct_takes_priors_a_rollout_policy_and_values_at_the_horizon():
    class Guided:
        actions, horizon, batches = ("left", "right"), 3, []

        def __init__(self):
            self.path = []

        def step(self, action):
            self.path.append(action)
            return 0, False

        def priors(self):
            return [1, 3]

        def rollout_action(self, dice):
            return "left"

        @staticmethod
        def leaf_values(states):
            Guided.batches.append([state.path for state in states])
            return [1.6 * (state.path[0] == "left") for state in states]

    result = plan(Guided(), algorithm="uct", budget=3000, gamma=0.5)
    assert (result.action, result.value) == ("left", pytest.approx(1.6 / 8))
    assert Guided.batches[:2] == [[["left"] * 3], [["right", "left", "left"]]]
    assert max(map(len, Guided.batches)) > 10


class Faulty(Corridor):
    reward_range = (-1, 0)

    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def step(self, action, outcome):
        answer = super().step(action, 0)
        return self.fault() if self.place == 2 else answer


@each_algorithm
@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (lambda: (float("nan"), False), "nan is outside reward_range"),
        (lambda: (5, False), r"5 is outside reward_range, \(-1.0, 0.0\)"),
        (lambda: 0.5, r"must return \(reward, done\)"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_broken_contract_names_the_cause_and_the_path(algorithm, fault, why):
    with pytest.raises(ProblemError, match=f"{why}.*after the actions") as caught:
        plan(Faulty(fault), algorithm=algorithm, budget=2000, seed=1)
    assert sum(caught.value.path) == 2
    assert caught.value.__cause__.__traceback__ is not None


@numba.njit
def climb(state, action, outcome, constants, dice):
    state[0] += action
    if state[0] == constants[0]:
        raise OverflowError("too high")
    return action, False


def test_a_users_compiled_environment_plans_and_reports_its_faults():
    def ladder(top):
        return CompiledEnvironment([0], actions=["stay", "up"], step=climb, constants=[top])

    assert plan(ladder(-1), algorithm="opd", budget=100).line[:3] == ["up"] * 3
    with pytest.raises(ProblemError, match=r"too high \(after the actions \['up', 'up', 'up'\]"):
        plan(ladder(3), algorithm="opd", budget=100)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "budget=, seconds= or both"),
        ({"budget": 0}, "at least 1"),
        ({"budget": 9, "gamma": 1}, "gamma must be"),
        ({"budget": 9, "algorithm": "best"}, "one of olop"),
        ({"budget": 2, "algorithm": "opd"}, "raise the budget"),
        ({"budget": 2, "algorithm": "uniform"}, "too small"),
        ({"budget": 9, "algorithm": "op-mdp"}, "needs the probabilities"),
        ({"budget": 9, "merge": True}, "opd alone"),
    ],
)
def test_bad_arguments_are_named(options, why):
    with pytest.raises(ValueError, match=why):
        plan(Maze(0), **options)


def test_a_closure_in_a_copy_sees_the_copy():
    class Hooked:
        actions = (0, 1)

        def __init__(self):
            self.count = 0
            self.add = lambda action: setattr(self, "count", self.count + action)

        def step(self, action):
            self.add(action)
            return self.count == 2, self.count == 2

    model = Hooked()
    assert (plan(model, algorithm="opd", budget=20).line, model.count) == ([1, 1], 0)
