import json
from typing import get_args

import pytest
from typer.testing import CliRunner

from optimistree.app.cli import app
from optimistree.app.common.errors import UserError
from optimistree.app.plan.command import BUILT_IN
from optimistree.app.plan.options import Algorithm
from optimistree.engine.plan_action import ALGORITHMS


def plan(line):
    return CliRunner().invoke(app, f"plan {line}", catch_exceptions=False).stdout


def test_the_command_offers_every_planner():
    assert set(get_args(Algorithm)) == set(ALGORITHMS)


@pytest.mark.parametrize("name", BUILT_IN)
def test_seeded_episodes_repeat_within_their_budget(name):
    line = f"{name} --budget 300 --episodes 2 --steps 9 --seed 1 --json"
    first, second = json.loads(plan(line)), json.loads(plan(line))
    assert first["mean_return"] == second["mean_return"]
    assert [0 < e["calls"] <= 300 * e["steps"] <= 2700 for e in first["episodes"]] == [True] * 2


def test_a_gymnasium_environment_is_found_by_its_id():
    output = plan("CliffWalking-v1 --algorithm opd --merge --episodes 2")
    assert "Mean return over 2 episodes: -13 (95%: -13 to -13)" in output


@pytest.mark.parametrize(
    ("line", "why"), [("Nowhere-v0", "none of pendulum"), ("pendulum --algorithm op-mdp", "needs")]
)
def test_what_cannot_be_planned_is_a_clear_error(line, why):
    with pytest.raises(UserError, match=why):
        plan(line)
