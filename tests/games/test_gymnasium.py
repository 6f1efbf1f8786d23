import contextlib
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers

from optimistree.engine import ProblemError, plan
from optimistree.games import from_gymnasium


def started(name, seed=0, **options):
    env = gymnasium.make(name, **options)
    env.reset(seed=seed)
    return env


def rewards_of_an_episode(env, **terms):
    model, rewards, done = from_gymnasium(env), [], False
    while not done:
        _, reward, terminated, truncated, _ = env.step(
            plan(model, seed=len(rewards), **terms).action
        )
        rewards, done = [*rewards, reward], terminated or truncated
    return rewards


@pytest.mark.slow
def test_cart_pole_stays_up():
    env = started("CartPole-v1")
    assert sum(rewards_of_an_episode(env, algorithm="hoo", budget=3000, gamma=0.95)) == 500


@pytest.mark.slow
def test_the_pendulum_is_swung_up():
    env = started("Pendulum-v1", seed=5, max_episode_steps=100)
    rewards = rewards_of_an_episode(env, algorithm="uct", budget=2000, gamma=0.95)
    assert rewards[0] < -2
    assert np.mean(rewards[-20:]) > -0.1


def test_cliff_walking_takes_the_shortest_way():
    terms = {"algorithm": "opd", "budget": 5000, "gamma": 0.95, "merge": True}
    assert sum(rewards_of_an_episode(started("CliffWalking-v1"), **terms)) == -13


@pytest.mark.slow
def test_the_slippery_lake_is_mostly_crossed():
    terms = {"algorithm": "op-mdp", "budget": 10**6, "gamma": 0.95}
    wins = sum(
        sum(rewards_of_an_episode(started("FrozenLake-v1", seed), **terms)) for seed in range(8)
    )
    assert wins >= 5


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1", "Acrobot-v1"])
@pytest.mark.parametrize("algorithm", ["olop", "opd", "uct"])
def test_the_users_environment_is_not_disturbed(name, algorithm):
    env = wrappers.RecordEpisodeStatistics(gymnasium.make(name, render_mode="rgb_array"))
    env.reset(seed=1)
    before = pickle.dumps(env)
    lucky = (name, algorithm) == ("Blackjack-v1", "opd")
    with pytest.raises(ProblemError, match="luck") if lucky else contextlib.nullcontext():
        plan(from_gymnasium(env), algorithm=algorithm, budget=200, seed=1)
    assert pickle.dumps(env) == before


def test_a_copy_cannot_foresee_the_real_ice():
    """Behind a wrapper the lake is sampled. From here, three actions each reach the goal 1 in 3."""
    env = wrappers.TransformReward(started("FrozenLake-v1"), float)
    env.reset(seed=0)
    env.unwrapped.s = 14
    result = plan(
        from_gymnasium(env), algorithm="uct", budget=4000, horizon=1, exploration=50, seed=1
    )
    values = {each.action: each.value for each in result.candidates}
    assert values == pytest.approx({0: 0, 1: 1 / 3, 2: 1 / 3, 3: 1 / 3}, abs=0.06)


@pytest.mark.parametrize("name", ["CartPole-v1", "CliffWalking-v1"])
def test_the_time_limit_ends_the_plan(name):
    result = plan(from_gymnasium(started(name, max_episode_steps=2)), algorithm="opd", budget=99)
    assert abs(result.value) == pytest.approx(1.9)


class Walk(gymnasium.Env):
    """Two steps to the right pay. The moves reach the environment in the way that `hold` makes."""

    action_space = observation_space = spaces.Discrete(2)

    def __init__(self, hold):
        self.place, self.moves = 0, [hold(self, -1), hold(self, 1)]

    def left(self):
        self.move(-1)

    def right(self):
        self.move(1)

    def move(self, by):
        self.place += by

    def step(self, action):
        self.moves[action]()
        return 0, float(self.place == 2), self.place == 2, False, {}


class Helper:
    def __init__(self, env, by):
        self.env, self.by = env, by

    def __call__(self):
        self.env.move(self.by)


@pytest.mark.parametrize(
    "hold",
    [
        lambda env, by: env.right if by > 0 else env.left,
        lambda env, by: lambda: env.move(by),
        lambda env, by: functools.partial(env.move, by),
        Helper,
    ],
)
@pytest.mark.parametrize("algorithm", ["opd", "uct"])
def test_what_refers_to_the_environment_refers_to_its_copy(hold, algorithm):
    class Forwarding(gymnasium.Wrapper):
        def __init__(self, env):
            super().__init__(env)
            self.step = env.step

    env = Forwarding(wrappers.RecordEpisodeStatistics(Walk(hold)))
    result = plan(from_gymnasium(env), algorithm=algorithm, budget=2000, gamma=0.5, seed=1)
    assert (result.line[:2], env.unwrapped.place) == ([1, 1], 0)
    assert result.value == pytest.approx(0.5, abs=0.1)


def test_blackjack_is_planned_without_the_dealers_hidden_card():
    def candidates(hidden):
        env = started("Blackjack-v1")
        env.unwrapped.player, env.unwrapped.dealer = [10, 8], [10, hidden]
        return plan(from_gymnasium(env), budget=6000, horizon=1, exploration=9, seed=1).candidates

    def standing(total, soft=False):
        """What 18 earns against a dealer who holds this much, from an endless deck."""
        if total > 21 and soft:
            return standing(total - 10)
        if total >= 17:
            return 1 if total > 21 else np.sign(18 - total)
        cards = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]
        aces = [card == 1 and total <= 10 for card in cards]
        pairs = zip(cards, aces, strict=True)
        return np.mean([standing(total + card + 10 * ace, soft or ace) for card, ace in pairs])

    best = (weak := candidates(7))[0]
    assert weak == candidates(10)
    assert (best.action, best.value) == (0, pytest.approx(standing(10), abs=0.05))


def test_the_taxi_cannot_know_whether_its_passenger_is_fickle():
    def candidates(fickle):
        env = started("Taxi-v4", fickle_passenger=True)
        env.unwrapped.s, env.unwrapped.fickle_step = env.unwrapped.encode(0, 0, 4, 2), fickle
        return plan(from_gymnasium(env), budget=6000, seed=1).candidates

    assert candidates(True) == candidates(False)


def test_continuous_actions_take_a_grid_or_a_list():
    env = started("Pendulum-v1")
    assert np.ravel(from_gymnasium(env, grid=5).actions).tolist() == [-2, -1, 0, 1, 2]
    action = plan(from_gymnasium(env, actions=[-0.5, 0.5]), budget=50).action
    assert env.action_space.contains(action)
    env.action_space = spaces.Box(-np.inf, np.inf)
    with pytest.raises(ProblemError, match="actions="):
        from_gymnasium(env)


def test_what_cannot_be_planned_in_says_what_to_do():
    class Rebuilt(gymnasium.Env, gymnasium.utils.EzPickle):
        action_space = spaces.Discrete(2)

    scaled = wrappers.TransformReward(started("CartPole-v1"), lambda reward: 10 * reward)
    for model, why in [
        (started("CartPole-v1"), "from_gymnasium"),
        (from_gymnasium(gymnasium.make("CartPole-v1")), "reset"),
        (from_gymnasium(Rebuilt()), "Simulator"),
        (from_gymnasium(scaled), "10.0 is outside reward_range"),
    ]:
        with pytest.raises(ProblemError, match=why):
            plan(model, budget=50)
    assert plan(from_gymnasium(scaled, reward_range=(0, 10)), budget=50).value > 10
