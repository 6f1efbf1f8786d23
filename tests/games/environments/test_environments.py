import numpy as np
import pytest
from scipy import integrate

from optimistree.games import DeceptiveChain, GridWorld, Pendulum, RandomMdp, RandomTree
from optimistree.games.environments.random_problems import BASE


def brute_force(tree, gamma, depth):
    values = []
    for action in tree.actions if depth else ():
        child = tree.clone()
        values.append(child.step(action)[0] + gamma * max(brute_force(child, gamma, depth - 1)))
    return values or [0]


@pytest.mark.parametrize("branching", [1, 2, 3])
def test_a_random_tree_has_the_values_and_the_branching_that_it_claims(branching):
    tree = RandomTree(3, branching, gamma=0.2, seed=branching)
    exact = list(tree.action_values(0.2).values())
    assert brute_force(tree, 0.2, 7) == pytest.approx(exact, abs=2e-5)
    assert np.isclose(exact, max(exact)).sum() == branching


@pytest.mark.parametrize("branching", [1, 2])
def test_value_iteration_finds_a_random_mdps_designed_value(branching):
    mdp = RandomMdp(30, 4, branching, outcomes=3, gamma=0.8, seed=5)
    values = list(mdp.action_values(0.8).values())
    assert np.isclose(values, BASE / 0.2 + mdp.potentials[0]).sum() == branching


def test_the_chain_pays_as_in_the_paper():
    chain, last = DeceptiveChain(5, gamma=0.9), 0.9**4
    assert chain.action_values(0.9) == pytest.approx({"stop": 0.8 * last, "go on": last})
    assert [chain.step("go on") for _ in range(5)] == [(0, False)] * 4 + [(1, True)]


def test_a_grid_world_slips_as_often_as_it_says():
    rewards = [GridWorld("X .\nS G", noise=0.4, seed=seed).step("right")[0] for seed in range(1000)]
    assert np.bincount(np.add(rewards, 1).astype(int)) / 1000 == pytest.approx(
        [0.2, 0.2, 0.6], abs=0.05
    )


def test_the_pendulum_follows_its_equation_and_cannot_be_lifted_directly():
    def motion(_, x):
        torque = 0.055 * 9.81 * 0.042 * np.sin(x[0]) - (3e-6 + 0.0536**2 / 9.5) * x[1]
        return x[1], (torque + 0.0536 / 9.5 * 3) / 1.91e-4

    pendulum = Pendulum(1.0, -2.0)
    pendulum.step(3.0)
    exact = integrate.solve_ivp(motion, (0, 0.05), [1, -2], rtol=1e-9).y[:, -1]
    assert pendulum.state == pytest.approx(exact, rel=2e-3)
    pendulum = Pendulum()
    for _ in range(100):
        pendulum.step(3.0)
        assert abs(pendulum.state[0]) > 1
