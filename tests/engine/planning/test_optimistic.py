"""OPD and OP-MDP, against literal versions and against their guarantees."""

import math
import random

import numpy as np
import pytest
from models import Maze

from optimistree.engine import OPD, OPMDP, InlinePool, plan
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.planning.expansions import ExpansionEvaluator
from optimistree.games import GridWorld, Pendulum, RandomMdp, RandomTree, TabularMdp

GAMMA = 0.8


def literal_opd(root, expansions):
    """The best u under each first action, and the deepest depth expanded."""
    leaves, lower, deepest = [(0.0, (), root)], {}, 0
    for _ in range(expansions):
        leaf = max(leaves, key=lambda leaf: leaf[0] + GAMMA ** len(leaf[1]) / (1 - GAMMA))
        leaves.remove(leaf)
        u, path, state = leaf
        deepest = max(deepest, len(path))
        for action in state.actions:
            child = state.clone()
            leaves.append((u + GAMMA ** len(path) * child.step(action)[0], (*path, action), child))
            first = leaves[-1][1][0]
            lower[first] = max(lower.get(first, 0), leaves[-1][0])
    return lower, deepest


@pytest.mark.parametrize("seed", range(10))
def test_opd_is_the_published_algorithm_and_meets_its_bound(seed):
    tree = RandomTree(3, 1 + seed % 2, gamma=GAMMA, seed=seed)
    result, exact = plan(tree, algorithm="opd", budget=450, gamma=GAMMA), tree.action_values(GAMMA)
    lower, deepest = literal_opd(tree, 150)
    assert {each.action: each.lower for each in result.candidates} == pytest.approx(lower)
    assert max(exact.values()) - exact[result.action] <= GAMMA**deepest / (1 - GAMMA)


def literal_op_mdp(mdp, expansions):
    """The lower and the upper bound of each first action."""

    def grow(node):
        rows = mdp.table[node["state"]]
        node["below"] = [[(p, r, {"state": int(s)}) for p, s, r in row] for row in rows]

    def bounds(node, leaf):
        return [sum(p * (r + GAMMA * value(c, leaf)) for p, r, c in row) for row in node["below"]]

    def value(node, leaf):
        return max(bounds(node, leaf)) if "below" in node else leaf

    def reached(node, weight):
        if "below" not in node:
            return [(weight, node)]
        row = node["below"][np.argmax(bounds(node, 1 / (1 - GAMMA)))]
        return [leaf for p, _, child in row for leaf in reached(child, weight * p * GAMMA)]

    root = {"state": 0}
    for _ in range(expansions):
        grow(max(reached(root, 1), key=lambda leaf: leaf[0])[1])
    return list(zip(bounds(root, 0), bounds(root, 1 / (1 - GAMMA)), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_op_mdp_is_the_published_algorithm(seed):
    mdp = RandomMdp(20, gamma=GAMMA, seed=seed)
    result = plan(mdp, algorithm="op-mdp", budget=6 * 80, gamma=GAMMA)
    found = [(c.lower, c.upper) for c in sorted(result.candidates, key=lambda c: c.action)]
    np.testing.assert_allclose(found, literal_op_mdp(mdp, 80))


@pytest.mark.parametrize("batch", [1, 16])
@pytest.mark.parametrize("budget", [12, 300, 20_000])
@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_the_optimal_values_in_the_users_units(seed, budget, batch):
    cases = [("opd", Maze(seed)), ("op-mdp", RandomMdp(seed=seed)), ("op-mdp", GridWorld())]
    for algorithm, model in cases:
        exact, pool = model.action_values(GAMMA), InlinePool(batch)
        result = plan(model, algorithm=algorithm, budget=budget, gamma=GAMMA, pool=pool)
        for each in result.candidates:
            assert each.lower - 1e-9 <= exact[each.action] <= each.upper + 1e-9


def test_op_mdp_equals_opd_where_nothing_is_random():
    mdp = RandomMdp(1000, outcomes=1, seed=3)
    opd, op_mdp = (
        plan(mdp, algorithm=name, budget=3000, gamma=GAMMA) for name in ("opd", "op-mdp")
    )
    assert opd.line == op_mdp.line
    assert opd.value == pytest.approx(op_mdp.value)


@pytest.mark.parametrize("seed", range(8))
def test_merging_repeated_states_finds_the_optimum_on_a_small_budget(seed):
    maze = Maze(seed)
    result = plan(maze, algorithm="opd", budget=4000, gamma=GAMMA, merge=True)
    assert result.value == pytest.approx(max(maze.action_values(GAMMA).values()), abs=1e-9)
    assert result.spent < 3900


def test_the_best_line_earns_the_value():
    tree = RandomTree(gamma=GAMMA, seed=2)
    result = plan(tree, algorithm="opd", budget=5000, gamma=GAMMA)
    rewards = [tree.step(action)[0] for action in result.line]
    assert np.dot(rewards, GAMMA ** np.arange(len(rewards))) == pytest.approx(result.value)


@pytest.mark.parametrize("kind", [OPD, OPMDP])
def test_lost_and_reordered_batches_leave_no_leaf_behind(kind):
    """A tree of depth three, which either planner must expand in full."""
    successors = [[[1], [1]], [[2], [2]], [[-1], [-1]]]
    mdp, dice = TabularMdp(1.0, successors, 0.0), random.Random(0)
    planner = kind(
        2, mdp.state, budget=100, gamma=GAMMA, **({"outcomes": 1} if kind is OPMDP else {})
    )
    evaluator, flying = ExpansionEvaluator(mdp.recipe), []
    while (batch := planner.ask(2)) or flying:
        flying += [batch] if batch else []
        if dice.random() < 0.3:
            continue
        batch = flying.pop(dice.randrange(len(flying)))
        if dice.random() < 0.3:
            planner.cancel(batch)
        planner.tell(batch, evaluator.evaluate((mdp.state,), batch.jobs, new_flag()))
    assert (planner.finished, planner.calls) == (7, 14)
    assert [each.upper for each in planner.candidates()] == pytest.approx([0, 0])


def test_opd_swings_the_pendulum_up_and_balances_it():
    pendulum, angles = Pendulum(), []
    for _ in range(100):
        pendulum.step(plan(pendulum, algorithm="opd", budget=3000, gamma=0.95).action)
        angles.append(abs(pendulum.state[0]))
    assert max(angles[50:]) < math.pi / 8


@pytest.mark.parametrize("algorithm", ["opd", "op-mdp", "olop"])
def test_a_full_tree_ends_the_plan_early(algorithm):
    result = plan(RandomMdp(seed=1), algorithm=algorithm, budget=10**6, memory=2**20)
    assert 1000 < result.spent < 50_000
