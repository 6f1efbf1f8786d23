import random
from types import SimpleNamespace

import pytest
from scipy import stats

from optimistree.app.common.intervals import elo
from optimistree.app.match.report import sequential_test
from optimistree.games.go.player.values import wilson_interval


@pytest.mark.parametrize(("wins", "games"), [(0, 5), (1, 1), (28, 30), (500, 1000)])
def test_the_interval_is_wilsons(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert wilson_interval(wins, games) == pytest.approx(tuple(expected), abs=1e-6)


def test_ten_to_one_is_400_elo():
    assert [elo(rate) for rate in (0, 0.5, 10 / 11, 1)] == [None, 0, pytest.approx(400), None]


def outcomes(points):
    return [SimpleNamespace(number=n, points=p) for n, p in enumerate(points, 1) if p is not None]


@pytest.mark.parametrize(("truth", "win_rate"), [(0, 0.5), (100, 0.64)])
def test_the_sequential_test_errs_about_one_time_in_twenty(truth, win_rate):
    dice = random.Random(truth)
    matches = [outcomes(dice.random() < win_rate for _ in range(600)) for _ in range(500)]
    errors = sum(sequential_test(match, 0, 100)["accepted"] != truth for match in matches)
    assert 8 <= errors <= 38


def test_the_sequential_test_waits_for_an_earlier_game():
    assert sequential_test(outcomes([1, None, *[1] * 50]), 0, 100)["accepted"] is None
