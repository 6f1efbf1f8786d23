import json

from typer.testing import CliRunner

from optimistree.app.cli import app


def test_olop_loses_far_less_than_a_random_choice_with_episodes_in_flight():
    report = json.loads(CliRunner().invoke(app, "bench in-flight --problems 20 --json").stdout)
    losses = {name: mean for name, (mean, _) in report["losses"].items()}
    assert report["problems"] == 20
    assert losses["64 in flight"] < losses["random"] / 3
