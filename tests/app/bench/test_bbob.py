import json
import sys
from types import SimpleNamespace

import numpy as np
from typer.testing import CliRunner

from optimistree.app.bench.speed import bbob
from optimistree.app.cli import app
from optimistree.app.common.errors import UserError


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


class Plateau:
    """In place of COCO's functions: every point is 0.9 above the optimum."""

    def __init__(self, suite, function, dimension, instance):
        pass

    def __call__(self, x):
        return 3.9

    def best_value(self):
        return 3.0


def test_the_command_counts_the_targets_reached(monkeypatch):
    monkeypatch.setitem(sys.modules, "cocoex", SimpleNamespace(BareProblem=Plateau))
    monkeypatch.setattr(bbob, "BUDGET_A_DIMENSION", 2)
    report = json.loads(CliRunner().invoke(app, "bench bbob --instances 2 --json").stdout)
    assert report["targets"] == 24 * 2 * 51
    # Five targets a decade, from 100 down to 1, are above 0.9.
    assert report["reached"]["direct"] == dict.fromkeys(["2", "5", "10"], 24 * 2 * 11)


def test_without_coco_the_command_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cocoex", None)
    error = CliRunner().invoke(app, "bench bbob").exception
    assert isinstance(error, UserError)
    assert "pip install coco-experiment" in str(error)
