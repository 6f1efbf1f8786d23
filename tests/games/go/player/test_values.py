import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimistree.games.go.player.sums import AREAS, ROWS
from optimistree.games.go.player.values import UPSETS, extra_komi
from optimistree.games.go.rules.board import count_points


def tally_of(blacks_points):
    rows = np.zeros((len(ROWS), count_points(9)))
    np.add.at(rows[AREAS], blacks_points, 1)
    return rows.ravel()


@pytest.mark.parametrize(
    ("blacks_points", "extra"),
    [([44, 45], 0), ([45] * 7 + [0] * 3, 0), ([46] * 9, 3), ([43] * 9, -1), ([81], 73), ([0], -87)],
)
def test_komi_moves_only_as_far_as_the_nearest_open_game(blacks_points, extra):
    assert extra_komi(tally_of(blacks_points), 7.5, 9) == extra


@given(st.lists(st.integers(0, 81), min_size=1), st.integers(-100, 100))
def test_under_the_extra_komi_neither_side_is_safe_by_more_than_a_point(blacks_points, komi):
    leads = 2 * np.array(blacks_points) - 81 - (komi + 0.5)
    leads -= extra_komi(tally_of(blacks_points), komi + 0.5, 9)
    assert min((leads > -2).mean(), (leads < 2).mean()) >= UPSETS
