import itertools
from dataclasses import asdict, replace

import pytest
from boards import diagram, play, random_game
from programs import needs_ray
from random_networks import write_network

from optimistree.games.go import Game, IllegalMoveError, Player, PlayerOptions, parse_move
from optimistree.games.go.review.effort import first_effort
from optimistree.games.go.review.mistakes import Evaluation, suspects, worst_mistakes
from optimistree.games.go.review.reviewer import Reviewer, judge_retry, run_reviews
from optimistree.workers import RayPool, ThreadPool

# Whoever takes B7 wins.
VITAL = """
    . . . O X . .
    O O O O X . .
    X X X X X . .
    . X . X X X X
    X X X X O O O
    O O O O O . O
    . O . O . O .
"""


def player_of(pool=None, **options):
    return Player(Game(), PlayerOptions(**{"playouts": 200, "memory": 2**22} | options), pool=pool)


def reviewed(player, game, known=None):
    reviewer = Reviewer(player, game, known=known)
    steps = list(reviewer.run())
    assert (reviewer.finished, len(steps) <= reviewer.steps) == (True, True)
    return reviewer.evaluations


def on_ray():
    return RayPool(2)


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize(
    "new_pool", [lambda: ThreadPool(3), pytest.param(on_ray, marks=[needs_ray, pytest.mark.slow])]
)
def test_reviews_side_by_side_equal_those_of_one_worker(new_pool, network, tmp_path):
    options = {"network": write_network(tmp_path / "n.bin.gz"), "playouts": 3} if network else {}
    games = [random_game(5, 11, seed=1), random_game(6, 4, seed=2)]
    with new_pool() as pool:
        reviewers = [Reviewer(player := player_of(pool, **options), game) for game in games]
        list(run_reviews(player, reviewers, None))
    alone = [reviewed(player_of(**options), game) for game in games]
    assert [each.evaluations for each in reviewers] == alone


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stopped_review_goes_on_from_what_it_stored(workers):
    game, pool = random_game(5, 20, seed=3), ThreadPool(workers) if workers else None
    first = Reviewer(player_of(pool), game)
    seen = list(itertools.islice(first.run(), 5))
    known = {n: Evaluation(**asdict(each)) for n, each in first.evaluations.items()}
    second = Reviewer(player_of(pool), game, known=known)
    rough = {n for n in second.run() if second.evaluations[n].rough}
    assert (first.finished, len(second.evaluations)) == (False, 21)
    assert rough == set(range(21)) - set(seen)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_watch_ends_a_search_of_any_length(workers):
    player = player_of(ThreadPool(workers) if workers else None, playouts=10**8)
    game, calls = play(Game(9), "b E5"), itertools.count()
    assert not list(Reviewer(player, game, lambda: next(calls) > 3).run())
    assert judge_retry(player, game, 1, (2, 2), lambda: True) is None


def test_a_loss_that_the_second_search_does_not_find_is_not_named():
    game = play(Game(9), "b E5")
    known = {n: Evaluation(rate, 20 * rate, ["C3"], rough=True) for n, rate in enumerate([1, 0])}
    assert (len(suspects(game, known, None)), worst_mistakes(game, known, None, 8)) == (1, [])
    evaluations = reviewed(player_of(), game, known)
    assert not any(each.rough for each in evaluations.values())
    assert not worst_mistakes(game, evaluations, None, 8)


@pytest.mark.parametrize(("after", "points", "named"), [(0.4, 2, 0), (0.4, 4, 1), (0.1, 1, 1)])
def test_a_loss_of_few_points_is_named_only_if_it_decides_the_game(after, points, named):
    before = Evaluation(0.6, points, ["E5"], lead_error=1)
    evaluations = {0: before, 1: replace(before, win_rate=after, lead=0)}
    assert len(worst_mistakes(play(Game(9), "b C3"), evaluations, None, 8)) == named


def test_a_retry_is_judged_as_the_mistake_was():
    game, player = play(diagram(VITAL, 7.5), "b G6"), player_of()
    [mistake] = worst_mistakes(game, reviewed(player, game), None, 8)
    same, right = (judge_retry(player, game, 1, parse_move(move, 7)) for move in ("G6", "B7"))
    assert asdict(same) == asdict(mistake) | {"is_mistake": True}
    assert (right.is_mistake, right.points_lost) == (False, 0)
    with pytest.raises(IllegalMoveError):
        judge_retry(player, game, 1, parse_move("A6", 7))


def test_the_default_effort_is_a_count_that_is_smaller_for_a_larger_network(tmp_path):
    paths = [write_network(tmp_path / f"{n}.bin", channels=n) for n in (12, 256)]
    small, large = (first_effort(PlayerOptions(network=path), 19) for path in paths)
    assert (small.visits > large.visits, small.seconds) == (True, None)
