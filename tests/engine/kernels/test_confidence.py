import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from optimistree.engine.kernels import confidence as indices


@numba.njit
def kl_ucb(mean, pulls, threshold):
    return indices.kl_ucb(mean, pulls, threshold)


@given(st.floats(0, 1), st.integers(1, 10**9), st.floats(0, 40))
def test_kl_ucb_solves_its_equation(mean, pulls, threshold):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - threshold / pulls

    top = 1 - 1e-12
    root = optimize.bisect(excess, mean, top) if mean < top and excess(top) > 0 else 1
    assert kl_ucb(mean, pulls, threshold) == pytest.approx(root, abs=1e-7)
