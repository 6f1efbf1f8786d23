"""Each optimiser, against a literal version of its rule and against its guarantee."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy import optimize

from optimistree.engine import DOO, HOO, SOO, StoSOO, Zooming, maximize, minimize
from optimistree.games.functions import TWO_SINES_BEST, two_sines, with_noise

UNIT, SQUARE = [(0, 1)], [(0, 1), (0, 1)]


def bumps(seed):
    """A function of the square, with no two values alike."""
    waves = np.random.default_rng(seed).normal(0, 4, (5, 2))
    return lambda x: float(np.sin(waves @ x + np.arange(5)).mean())


@dataclass(eq=False)
class Cell:
    low: np.ndarray
    high: np.ndarray
    depth: int = 0
    values: list = field(default_factory=list)
    children: list = field(default_factory=list)

    @property
    def centre(self):
        return (self.low + self.high) / 2

    @property
    def diameter(self):
        return np.linalg.norm(self.high - self.low)

    def split(self, arity, axis=None):
        axis = np.round(self.high - self.low, 14).argmax() if axis is None else axis
        for ends in itertools.pairwise(np.linspace(self.low[axis], self.high[axis], arity + 1)):
            self.children.append(child := Cell(self.low.copy(), self.high.copy(), self.depth + 1))
            child.low[axis], child.high[axis] = ends
        if arity % 2:
            self.children[arity // 2].values = list(self.values)
        return self.children


class Literal:
    def __init__(self, function, budget):
        self.function, self.budget, self.points = function, budget, []
        self.root = self.sample(Cell(np.zeros(2), np.ones(2)))
        self.leaves = [self.root]

    @property
    def spent(self):
        return len(self.points) >= self.budget

    def sample(self, cell):
        self.points.append(cell.centre)
        cell.values.append(self.function(cell.centre))
        return cell

    def split(self, cell, arity, axis=None):
        self.leaves.remove(cell)
        self.leaves += cell.split(arity, axis)
        return cell.children

    def expand(self, cell, arity):
        for child in self.split(cell, arity):
            if not child.values:
                self.sample(child)

    def best_at(self, depth, score, among=None):
        return max((c for c in among or self.leaves if c.depth == depth), key=score, default=None)


def literal_doo(tree):
    while not tree.spent:
        tree.expand(max(tree.leaves, key=lambda c: c.values[0] + 3 * c.diameter**1.5), 2)


def literal_soo(tree):
    splits = 0
    while not tree.spent:
        best, old = -math.inf, list(tree.leaves)
        for depth in range(max(c.depth for c in old) + 1):
            cell = tree.best_at(depth, lambda c: c.values[0], old)
            if cell and cell.values[0] > best and (depth <= math.sqrt(splits) or best == -math.inf):
                tree.expand(cell, 3)
                best, splits = cell.values[0], splits + 1


def literal_stosoo(tree, k=3):
    def b(cell):
        n, count = tree.budget, len(cell.values)
        return (
            np.mean(cell.values) + (math.log(n * k * n**0.5) / 2 / count) ** 0.5 if count else 9e9
        )

    while not tree.spent:
        best = -math.inf
        for depth in range(
            min(max(c.depth for c in tree.leaves), int((tree.budget / k) ** 0.5)) + 1
        ):
            if (cell := tree.best_at(depth, b)) and b(cell) >= best:
                if len(cell.values) < k:
                    tree.sample(cell)
                else:
                    best = b(cell)
                    tree.split(cell, 3)


def literal_hoo(tree):
    def b(cell):
        if not cell.values:
            return math.inf
        u = np.mean(cell.values) + (2 * math.log(tree.budget) / len(cell.values)) ** 0.5
        return min(u + cell.diameter**2, max(map(b, cell.children), default=math.inf))

    while not tree.spent:
        path = [tree.root]
        while path[-1].values and path[-1].diameter ** 2 > tree.budget**-0.5:
            children = path[-1].children or path[-1].split(2)
            path.append(max(children, key=lambda c: (b(c), -len(c.values))))
        tree.sample(path[-1])
        for cell in path[:-1]:
            cell.values.append(path[-1].values[-1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("literal", "options"),
    [
        (literal_doo, {"method": "doo", "smoothness": (3, 1.5)}),
        (literal_soo, {"method": "soo", "reach": 1}),
        (literal_stosoo, {"method": "stosoo", "samples": 3}),
        (literal_hoo, {"method": "hoo", "smoothness": (1, 2)}),
    ],
)
def test_a_method_samples_the_points_that_its_rule_does(literal, options, seed):
    literal(tree := Literal(bumps(seed), 150))
    found = maximize(bumps(seed), SQUARE, budget=150, **options).points
    np.testing.assert_allclose(found, tree.points[:150], atol=1e-12)


def potentially_optimal(leaves, epsilon):
    """By the definition: some L > 0 puts the cell's bound above all others, and above the best."""
    f, s = np.array([(c.values[0], round(c.diameter / 2, 12)) for c in leaves]).T
    for i, cell in enumerate(leaves):
        least = ((f - f[i])[s < s[i]] / (s[i] - s)[s < s[i]]).max(initial=0)
        most = ((f[i] - f)[s > s[i]] / (s - s[i])[s > s[i]]).min(initial=math.inf)
        wins = f[i] == f[s == s[i]].max() and most > 0 and least <= most
        if wins and f[i] + most * s[i] >= f.max() + epsilon * abs(f.max()):
            yield cell


@pytest.mark.parametrize("epsilon", [1e-4, 0.05])
@pytest.mark.parametrize("seed", range(3))
def test_direct_divides_the_potentially_optimal_cells(seed, epsilon):
    tree = Literal(function := bumps(seed), 150)
    while not tree.spent:
        for cell in list(potentially_optimal(tree.leaves, epsilon)):
            sides = np.round(cell.high - cell.low, 14)
            steps = {i: np.eye(2)[i] * sides[i] / 3 for i in np.flatnonzero(sides == sides.max())}
            probes = {
                i: max(function(cell.centre + d), function(cell.centre - d))
                for i, d in steps.items()
            }
            for axis in sorted(probes, key=probes.get, reverse=True):
                left, cell, right = tree.split(cell, 3, axis)
                tree.sample(left), tree.sample(right)
    found = maximize(function, SQUARE, method="direct", epsilon=epsilon, budget=len(tree.points))
    assert set(map(tuple, found.points.round(9))) == set(map(tuple, np.round(tree.points, 9)))


@pytest.mark.parametrize("locally_biased", [False, True])
def test_direct_finds_the_minimum_of_a_rugged_function_of_four_axes(locally_biased):
    def styblinski_tang(x):
        return (x**4 - 16 * x**2 + 5 * x).sum() / 2

    best = 4 * optimize.minimize_scalar(lambda x: styblinski_tang(np.array(x)), (-4, -2)).fun
    options = {"method": "direct", "budget": 3000, "locally_biased": locally_biased}
    assert minimize(styblinski_tang, [(-5, 5)] * 4, **options).fun == pytest.approx(best, rel=1e-3)


def grown(optimizer, function):
    optimizer.run(function)
    return optimizer.tree.cells[: optimizer.tree.state["cells"][0]]


@pytest.mark.parametrize("smoothness", [14, (222, 2)])
@pytest.mark.parametrize("budget", [10, 50, 120])
def test_doo_splits_only_cells_that_might_hold_the_maximum(smoothness, budget):
    cells = grown(doo := DOO(UNIT, smoothness=smoothness, budget=budget), two_sines)
    split = cells[cells["child"] > 0]
    assert (split["total"] + split["delta"] >= TWO_SINES_BEST - 1e-15).all()
    assert TWO_SINES_BEST - doo.result().fun <= split["delta"].min()


def test_soo_sees_only_the_order_of_the_values():
    plain, bent = (maximize(f, SQUARE).points for f in (bumps(0), lambda x: 9 ** bumps(0)(x) - 7))
    assert np.array_equal(plain, bent)


@pytest.mark.parametrize("power", [0.5, 1, 2])
@pytest.mark.parametrize("budget", [101, 401, 1601])
def test_soos_loss_is_a_stretched_exponential_at_any_smoothness(power, budget):
    """At most C = 3 cells of a depth are within its δ = 3^(-power · depth) of the maximum."""
    loss = minimize(lambda x: abs(x[0] - 1 / math.e) ** power, UNIT, budget=budget).fun
    assert loss <= (3**-power) ** (math.sqrt(budget // 2) / 3 - 1)


def test_soo_does_not_stall_on_a_binary_tree_or_a_plateau():
    assert len(grown(SOO(UNIT, budget=501, arity=2), lambda x: 0.0)) == 501


def test_stosoo_keeps_to_k_samples_and_meets_its_rate():
    for n, k in ((1000, 4), (10_000, 13)):
        losses = []
        for seed in range(5):
            cells = grown(stosoo := StoSOO(UNIT, budget=n), with_noise(two_sines, 1, seed=seed))
            assert cells["count"].max() == k
            losses.append(TWO_SINES_BEST - two_sines(stosoo.result().x))
        assert np.mean(losses) < 0.05 * math.log(n) ** 2 / math.sqrt(n)


@pytest.mark.parametrize("deviation", [0.01, 0.1])
def test_stosoo_beats_random_search_with_a_small_budget(deviation):
    def regrets(seed):
        luck = np.random.default_rng(seed)
        peak, guesses = luck.uniform(0.1, 0.9, 3), luck.random((100, 3))

        def noisy(x):
            return -((x - peak) ** 2).sum(axis=1) + luck.normal(0, deviation, len(x))

        ours = maximize(noisy, UNIT * 3, method="stosoo", budget=100, vectorized=True).x
        return ((np.array([ours, guesses[noisy(guesses).argmax()]]) - peak) ** 2).sum(axis=1)

    ours, guessed = np.mean([regrets(seed) for seed in range(100)], axis=0)
    assert ours < 0.9 * guessed


def test_stosoo_is_not_misled_by_many_points_in_flight():
    stosoo, out = StoSOO(UNIT, budget=1000, noise=0.1), []
    while (trials := stosoo.ask() if len(out) < 64 else None) or out:
        out.append(trials) if trials else stosoo.tell(old := out.pop(0), two_sines(old.points))
    assert TWO_SINES_BEST - two_sines(stosoo.result().x) < 1e-3


def tent(x):
    return 1 - abs(x[..., 0] - 1 / math.e)


@pytest.mark.parametrize("method", ["hoo", "zooming"])
def test_the_mean_loss_of_the_samples_falls_at_about_the_root_of_the_budget(method):
    def mean_loss(n):
        noisy = with_noise(tent, 0.1, seed=n)
        result = maximize(noisy, UNIT, method=method, smoothness=1, noise=0.1, budget=n)
        assert 1 - tent(result.x) < 0.05
        return 1 - tent(result.points).mean()

    assert mean_loss(50_000) < mean_loss(500) / 4


def test_hoo_is_truncated_unless_told_not_to_be():
    depths = [
        grown(HOO(UNIT, smoothness=1, budget=1000, truncate=truncate), tent)["depth"].max()
        for truncate in (True, False)
    ]
    assert depths[0] == math.ceil(math.log(1000) / 2 / math.log(2)) < depths[1]


def test_zooming_plays_no_point_again_while_its_balls_leave_a_gap():
    zooming, plays = Zooming(UNIT, smoothness=4, noise=0.2, budget=1024), {}
    everywhere = np.linspace(0, 1, 300)[:, None]
    while trials := zooming.ask():
        if (x := trials.points[0, 0]) in plays:
            radii = 0.2 * np.sqrt(8 * 10 / (2 + np.array(list(plays.values()))))
            assert (4 * abs(everywhere - list(plays)) <= radii).any(axis=1).all()
        plays[x] = plays.get(x, 0) + 1
        zooming.tell(trials, tent(trials.points))
    assert 9 <= len(plays) < 100
    assert zooming.result().x[0] == max(plays, key=plays.get)


def test_the_grid_is_the_finest_that_the_budget_pays_for():
    points = maximize(lambda x: 0, [(0, 8), (0, 6), (1, 7)], method="grid", budget=40).points
    assert points.tolist() == list(map(list, itertools.product((1, 3, 5, 7), (1, 3, 5), (2, 4, 6))))
