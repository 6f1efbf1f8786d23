import json

import pytest
from programs import run

from optimistree.app.bench.strength import tuning
from optimistree.app.bench.strength.duels import Contestant, first_wins
from optimistree.app.bench.strength.options import SelfPlayOptions
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.evaluator import SETTINGS


@pytest.mark.slow
def test_more_playouts_win_with_either_colour():
    strong, weak = (Contestant(PlayerOptions(playouts=n, memory=2**24)) for n in (600, 8))
    assert sum(first_wins(strong, weak, 9, number) for number in range(8)) >= 7


def test_every_technique_can_be_switched_off():
    done = run("bench", "techniques", "--games=2", "--size=5", "--seconds=0.005", "--json")
    assert [row["games"] for row in json.loads(done.stdout).values()] == [2] * 6


def test_the_tuner_finds_the_constant_that_wins(monkeypatch, capsys):
    def nearer_wins(first, second, *_):
        errors = [abs(each.techniques.settings.puct - 2) for each in (first, second)]
        return errors[0] < errors[1]

    monkeypatch.setattr(tuning, "first_wins", nearer_wins)
    tuning.run_tuning(SelfPlayOptions(seed=1, games=1000), as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert SETTINGS.puct < 1 < found["puct"] < 2
