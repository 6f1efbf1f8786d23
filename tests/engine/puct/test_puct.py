import math
import random

import numpy as np
import pytest
from grid_game import SHAPE, GridGame
from scipy import integrate, stats

from optimistree.engine import Budget, InlinePool
from optimistree.engine.puct.search import PUCT
from optimistree.engine.puct.settings import Settings
from optimistree.workers import Costs, SimulatedPool, ThreadPool

PLAIN = Settings(value_weighting=0, noise_scale=0, bias_correction=0)
POOLS = {
    "inline": InlinePool,
    "threads": lambda: ThreadPool(3),
    "simulated": lambda: SimulatedPool(16, threads=4, costs=Costs(rollout=0.01)),
}


def run(tree, game, visits=None, pool=None, at=None, seconds=None):
    at = at or game.start()
    if game.keyed:
        tree.move_to(game.key(at))
    budget = Budget(rollouts=visits, seconds=seconds)
    return tree.run(game, (np.array(at),), pool or InlinePool(), budget)


def assert_at_rest(tree):
    graph = tree.graph
    assert not graph.nodes["pending"].any()
    for node in graph.nodes[graph.nodes["visits"] > 0]:
        edges = graph.edges[node["first"] : node["first"] + node["width"]]
        assert node["visits"] == 1 + edges["visits"].sum()
        assert (graph.nodes["visits"][edges["child"][edges["visits"] > 0]] > 0).all()


@pytest.mark.parametrize("kind", POOLS)
def test_it_finds_the_minimax_move_and_evaluates_nothing_twice(kind):
    with POOLS[kind]() as pool:
        for seed in range(25):
            dice = random.Random(seed)
            game = GridGame(dice.randint(1, 4), dice.randint(1, 6), seed, dice.choice([1, 2, 7]))
            tree = PUCT(SHAPE)
            assert run(tree, game, 3000, pool) == 3000
            best = game.after(game.start(), tree.choices()[0].action)
            assert game.minimax(best) == game.minimax(game.start())
            assert len(game.seen) == len(set(game.seen))
            assert_at_rest(tree)


def test_without_corrections_or_keys_a_value_is_the_mean_of_all_evaluations():
    game, tree = GridGame(4, 60, keyed=False), PUCT(SHAPE, settings=PLAIN)
    run(tree, game, 200)
    mean = np.mean([game.guess(position) for position in game.seen])
    assert len(game.seen) == 200
    assert tree.means == pytest.approx([mean, mean], abs=1e-6)
    assert tree.details() == pytest.approx([100 * mean], abs=0.5)


def test_the_corrections_keep_a_refuted_move_from_spoiling_the_value():
    errors = []
    for settings in (PLAIN, Settings()):
        games, error = [GridGame(4, 4, seed) for seed in range(20)], 0
        for game in games:
            run(tree := PUCT(SHAPE, settings=settings), game, 150)
            error += abs(tree.means[0] - game.minimax(game.start()))
        errors.append(error)
    assert errors[1] < 0.9 * errors[0]


def test_a_scores_utility_is_its_integral():
    game, tree = GridGame(1, 1), PUCT(SHAPE, settings=PLAIN._replace(score_scale=9))
    run(tree, game, 2)
    value = game.guess((1,))
    for centre in (0, 8, -30):
        tree.centre_on(centre)

        def utility(score, centre=centre):
            arcs = 0.1 * math.atan(score / 18) + 0.3 * math.atan((score - centre) / 6.75)
            return stats.norm.pdf(score, 10 * value, 3) * arcs * 2 / math.pi

        expected = value + integrate.quad(utility, -40, 40)[0]
        assert tree.choices()[0].value == pytest.approx(expected, abs=1e-3)


def test_positions_that_the_root_has_left_are_not_evaluated_again():
    game, tree = GridGame(5, 40), PUCT(SHAPE)
    for at in [(0, 0, 0, 0, 0), (1, 0, 0, 0, 0), (1, 0, 0, 1, 0), (0, 0, 0, 1, 0), (0,) * 5]:
        run(tree, game, 1500, at=at)
    assert len(game.seen) == len(set(game.seen)) < 7500
    assert_at_rest(tree)


def test_a_full_graph_ends_the_search_and_keeps_what_is_below_the_next_root():
    game, tree, at = GridGame(6, 200), PUCT(SHAPE, memory=100_000), (0,) * 6
    for _ in range(8):
        run(tree, game, 10**6, at=at)
        assert 100_000 <= tree.memory_used < 101_000
        best = tree.choices()[0]
        at = game.after(at, best.action)
        tree.move_to(game.key(at))
        assert tree.finished >= best.visits
        assert tree.memory_used < 100_000
        assert_at_rest(tree)


def test_lost_and_repeated_batches_count_nothing_even_while_the_graph_grows():
    game, tree, dice, out, told = GridGame(8, 60, keyed=False), PUCT(SHAPE), random.Random(0), [], 0
    while tree.finished < 5000:
        if batch := tree.ask(dice.randint(1, 60)):
            out.append(batch)
        if not batch or len(out) > 5:
            batch = out.pop(dice.randrange(len(out)))
            results = game.evaluate((np.zeros(8, int),), batch.jobs, None)
            if dice.random() < 0.3:
                tree.cancel(batch)
            elif dice.random() < 0.3:
                results.leaves["weight"][::2] = 0
            told += tree.tell(batch, results)
            assert tree.tell(batch, results) == 0
    for batch in out:
        tree.cancel(batch)
    assert tree.finished == told
    assert_at_rest(tree)


def test_a_wide_pool_is_kept_full():
    pool, game = SimulatedPool(32, threads=1, costs=Costs(rollout=0.05)), GridGame(7, 42)
    run(PUCT(SHAPE), game, 320, pool)
    assert len(game.seen) * 0.05 / pool.now() > 20


def test_batches_have_the_size_that_the_problem_asks_for():
    run(PUCT(SHAPE), game := GridGame(7, 42, batch=16, keyed=False), 800)
    assert max(game.calls) == 16
    assert np.mean(game.calls) > 14


def test_no_evaluation_starts_that_would_end_after_the_deadline():
    pool, game = SimulatedPool(4, threads=1, costs=Costs(rollout=1)), GridGame(7, 42)
    made = run(PUCT(SHAPE), game, pool=pool, seconds=3.5)
    assert made >= 9
    assert pool.now() < 3.1


def test_a_favoured_action_is_tried():
    game, tree = GridGame(30, 40), PUCT(SHAPE)
    run(tree, game, 1)
    tree.favour(29, 0.5)
    run(tree, game, 3)
    assert next(choice for choice in tree.choices() if choice.action == 29).visits
