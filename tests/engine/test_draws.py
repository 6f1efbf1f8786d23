import numba
import numpy as np
import pytest
from scipy import stats

from optimistree.engine import draws
from optimistree.engine.dice import new_dice

COUNT = 200_000


@numba.njit
def sample(dice, a, b, count):
    """Normal draws if `a` is negative."""
    out = np.empty(count)
    for i in range(count):
        if a < 0:
            out[i] = draws.normal(dice)
        else:
            out[i] = draws.beta(dice, a, b) if min(a, b) >= 1 else draws.any_beta(dice, a, b)
    return out


def test_the_ziggurats_top_layer_has_the_area_of_the_others():
    areas = draws.EDGES[1:-1] * np.diff(draws.HEIGHTS[1:])
    np.testing.assert_allclose(areas, draws.EDGES[0] * draws.HEIGHTS[1], rtol=1e-9)


def test_normal_draws_are_normal_even_in_the_tail():
    x = sample(new_dice(1), -1.0, 0.0, 10_000_000)
    assert stats.kstest(x[:COUNT], "norm").pvalue > 1e-3
    tail = abs(x[abs(x) > draws.TAIL])
    assert stats.binomtest(len(tail), len(x), 2 * stats.norm.sf(draws.TAIL)).pvalue > 1e-3
    assert stats.kstest(tail, stats.truncnorm(draws.TAIL, np.inf).cdf).pvalue > 1e-3


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2.5, 1), (40, 60), (10**6, 3), (0.3, 2)])
def test_beta_draws_follow_their_law(shape):
    x = sample(new_dice(2), *map(float, shape), COUNT)
    assert stats.kstest(x, stats.beta(*shape).cdf).pvalue > 1e-3


def test_a_beta_law_with_a_shape_of_zero_is_certain():
    assert set(sample(new_dice(3), 0.0, 5.0, 100)) == {0}
    assert set(sample(new_dice(3), 5.0, 0.0, 100)) == {1}
