import numpy as np

from optimistree.app.bench.speed import bbob


def test_evaluations_beyond_the_budget_do_not_count():
    def greedy(function, bounds, budget):
        for step in range(budget + 10):
            function(np.full(len(bounds), -step))

    assert bbob.least_value(greedy, lambda x: x[0], 2) == -1999


def test_the_default_method_gets_closer_than_scipys_direct_on_a_raised_bowl():
    def bowl(x):
        return 100 + (x[0] - 1.234) ** 2 + (x[1] + 3.21) ** 2

    ours, theirs = (
        bbob.least_value(bbob.SOLVERS[name], bowl, 2)
        for name in ("soo, the default", "SciPy's direct")
    )
    assert ours <= min(theirs, 100 + bbob.TARGETS[-1])
