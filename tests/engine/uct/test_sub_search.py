import numpy as np
import pytest
from toys import assert_at_rest

from optimistree.engine import UCT, Budget, InlinePool, drive, search
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.problems.compiled_game import CompiledRoot
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.games.random_game import RandomGame
from optimistree.workers import Pins, SimulatedPool


def minimax(game):
    if game.outcome() is not None:
        return game.outcome()
    children = [game.clone() for _ in game.actions()]
    for action, child in enumerate(children):
        child.play(action)
    return (min if game.player() else max)(map(minimax, children))


@pytest.mark.parametrize("seed", range(5))
def test_a_random_game_has_the_values_that_it_claims(seed):
    values = []
    for action in range(3):
        game = RandomGame(3, 5, seed=seed)
        game.play(action)
        values.append(minimax(game))
        assert game.value() == values[-1]
    assert sorted(values) == [-1, -1, 1]


@pytest.mark.parametrize("job", [2, 50, 5000])
@pytest.mark.parametrize("seed", range(5))
def test_proofs_found_by_workers_reach_the_root_and_are_true(seed, job):
    game = RandomGame(4, 6, seed=seed)
    result = search(game, playouts=10**6, pool=SimulatedPool(4, pins=Pins(job=job)), seed=seed)
    assert (result.value, result.candidates[0].proven) == (1, True)
    for candidate in filter(lambda candidate: candidate.proven, result.candidates):
        after = game.clone()
        after.play(candidate.action)
        assert candidate.value == after.value()


def test_a_workers_statistics_join_those_of_the_same_moves():
    """Each listing of a Go position has its own order, and its values are Black's."""
    go, position = Go(5), position_of(Game(5, 0.5), "b")
    tree = UCT(go.shape, settings=SETTINGS, seed=1)
    drive(tree, go, position, InlinePool(), Budget(rollouts=1))
    batch = tree.ask(2000, 1000)
    results = go.evaluator().evaluate(position, batch.jobs, new_flag())
    assert tree.tell(batch, results) == 2000
    for choice in tree.choices():
        found = results.edges[results.options["action"][:, :43] == choice.action]
        visits, total = found["visits"].sum(), found["total"].sum()
        if visits and choice.action:
            assert (choice.visits, choice.value) == (visits, pytest.approx(total / visits))
    assert sum(choice.visits for choice in tree.choices()) == 1998
    assert np.abs(tree.sums).max() > 1000
    assert_at_rest(tree)


def test_a_stopped_search_reports_nothing():
    root, stop = CompiledRoot(RandomGame(), None), new_flag()
    tree = UCT(root.shape, settings=root.settings)
    drive(tree, root.problem, root.position, InlinePool(), Budget(rollouts=1))
    batch, stop[0] = tree.ask(1000, 100), True
    assert tree.tell(batch, root.problem.evaluator().evaluate(root.position, batch.jobs, stop)) == 0
    assert_at_rest(tree)
