import csv
import json
import math
import random
import signal

import pytest
from programs import needs_signals, run, start, wait_until

from optimistree.app.bench.studies import speed_up
from optimistree.app.bench.studies.cluster import bottleneck
from optimistree.app.bench.studies.options import SweepOptions
from optimistree.app.bench.studies.subjects import long_trial
from optimistree.app.bench.studies.watched import WatchedPool
from optimistree.app.common.tables import print_table
from optimistree.engine import Budget
from optimistree.workers import Pins, SimulatedPool

NIM = """
class Nim:
    def __init__(self): self.left, self.turn = 13, -1
    def actions(self): return [0, 1] if self.turn < 0 else [1, 2, 3][: self.left]
    def player(self): return self.turn
    def outcome(self): return None if self.left else 2 * self.turn - 1
    def play(self, take):
        self.left, self.turn = self.left - take * (self.turn >= 0), int(self.turn == 0)
"""
TRIED = speed_up.multiples(64)


def study(*arguments):
    done = run("bench", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_a_cluster_study_writes_its_files_and_goes_on_from_them(tmp_path):
    terms = ["cluster", "--playouts=2000", "--output", tmp_path]
    first = study(*terms, "--cores=2", "--repeats=1")
    second = study(*terms, "--cores=1,2", "--repeats=2", "--problem=olop")
    assert second["runs"][:2] == first["runs"]
    expected = [("go", 2, 1), ("olop", 1, 2), ("olop", 2, 2)]
    assert [(p["series"], p["cores"], p["runs"]) for p in second["points"]] == expected
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [float(row["rate"]) for row in rows] == [point["rate"] for point in second["points"]]
    assert rows[0]["root_numba"] == second["environment"]["numba"]
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
    assert "for which playouts is 2000" in run("bench", *terms, "--playouts=9").stderr


@pytest.mark.slow
def test_a_root_that_backs_up_every_rollout_is_named_as_the_bottleneck():
    terms = ["--simulate", "--cores=512", "--seconds=0.3", "--repeats=1"]
    [pinned], [free] = (study("cluster", *terms, *pin)["points"] for pin in (["--job=1"], []))
    assert (pinned["bottleneck"], free["bottleneck"]) == ("root's tree", "rollouts")
    assert pinned["rate"] < 500_000 < 2_500_000 < free["rate"]


@pytest.mark.parametrize(
    ("figures", "name"),
    [
        ({"worker_load": 0.95, "efficiency": 0.5}, "workers, sharing cores or memory"),
        ({"root_load": 0.99, "call_load": 0.8}, "root's calls"),
        ({"wasted": 0.3}, "late or lost batches"),
        ({}, "round trips"),
    ],
)
def test_other_bottlenecks(figures, name):
    assert bottleneck({"worker_load": 0.5, "root_load": 0.2, "wasted": 0} | figures) == name


@pytest.mark.slow
def test_more_simulated_cores_find_more_perfect_moves():
    terms = ["--simulate", "--cores=1,128", "--rollout-ms=10", "--seconds=1", "--seed=0"]
    one, many = study("scaling", *terms, "--repeats=60", "--longest=64")["points"]
    assert one["score_high"] < many["score_low"]
    assert (one["speed_up_low"] or 0) < 1 < 8 < many["speed_up_low"] <= 64


@pytest.mark.slow
def test_positions_that_one_core_missed_are_harder():
    terms = [
        "--simulate",
        "--cores=1",
        "--playouts=1000",
        "--seed=0",
        "--repeats=40",
        "--longest=0",
    ]
    [usual], [hard] = (
        study("scaling", *terms, *more)["points"] for more in ([], ["--missed-at=1000"])
    )
    assert hard["score"] < usual["score_low"]


def test_the_interval_of_a_speed_up_holds_the_true_one():
    """One core is right once its time passes a position's difficulty; the pool has 20 times."""
    dice, points = random.Random(1), []
    for _ in range(40):
        leads = []
        for _ in range(300):
            hardness = dice.gauss(3, 2)
            ours, theirs = (hardness + dice.gauss(0, 1) for _ in range(2))
            leads += [(k, (ours < math.log2(20)) - (theirs < math.log2(k))) for k in TRIED]
        points.append(speed_up.estimate(leads))
    assert sum(p["speed_up_low"] < 20 < p["speed_up_high"] for p in points) >= 35
    assert all(p["speed_up_high"] < 2.5 * p["speed_up_low"] for p in points)


@pytest.mark.parametrize(
    ("lead", "runs", "text"),
    [(1, 2, "too few runs to tell"), (1, 50, "over 64"), (0, 50, "too few runs to tell")],
)
def test_a_speed_up_that_was_not_found_is_not_made_up(lead, runs, text):
    assert speed_up.describe(speed_up.estimate([(k, lead) for k in TRIED] * runs)) == text


@pytest.mark.parametrize("series", ["tree", "olop"])
def test_repeated_work_is_the_jobs_whose_path_was_already_out(series):
    class Counting(SimulatedPool):
        def submit(self, batch, group, seconds):
            super().submit(batch, group, seconds)
            jobs, ends = batch.jobs, batch.jobs[1]
            rows = (
                jobs[0]
                if series == "olop"
                else map(jobs[0].__getitem__, map(slice, ends, ends[1:]))
            )
            out[batch.id] = []
            for path in map(tuple, rows):
                again.append(any(path in paths for paths in out.values()))
                out[batch.id].append(path)

        def collect(self, timeout):
            del out[(reply := super().collect(timeout)).batch.id]
            return reply

    out, again = {}, []
    pool = WatchedPool(Counting(8, threads=8, pins=Pins(in_flight=200)))
    long_trial(series, SweepOptions(playouts=1000), 1).run(pool, Budget(rollouts=1000))
    assert pool.repeated() == pytest.approx(sum(again) / 1000)
    assert any(again) == (series == "tree")


def test_a_name_between_colons_is_no_emoji(capsys):
    print_table(["game"], [["farm:pig: 3"]], left=[])
    assert "farm:pig: 3" in capsys.readouterr().out


@pytest.mark.slow
def test_a_users_game_is_sized_and_played(tmp_path):
    (tmp_path / "my game.py").write_text(NIM)
    terms = ["--problem", f"{tmp_path / 'my game.py'}:Nim", "--simulate", "--seed=1"]
    sized = study("cluster", *terms, "--cores=1,4", "--playouts=300", "--repeats=2")
    assert 0 < sized["terms"]["rollout_ms"] < 100
    assert [(p["actors"], p["rate_low"]) for p in sized["points"]] == [(1, None), (4, None)]
    assert all(text.startswith("Use ") for text in sized["advice"].values())
    played = study("scaling", *terms, "--cores=4", "--playouts=3000", "--against=2", "--repeats=6")
    assert played["points"][0]["score"] > 0.8


@pytest.mark.parametrize(
    ("name", "why"),
    [("nim", "nor like my_module:MyGame"), ("nim:Nim", "No module"), ("os:getcwd", "not a game")],
)
def test_a_name_that_gives_no_game_is_an_error(name, why):
    done = run("bench", "cluster", "--problem", name)
    assert (done.returncode, why in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_go_is_played_against_a_serial_search():
    terms = ["--game=go", "--size=7", "--cores=2", "--playouts=500", "--against=2", "--seed=0"]
    [point] = study("scaling", *terms, "--repeats=2", "--simulate")["points"]  # so that it repeats
    assert (point["score"], point["rollouts"]) == (1, 500)


@needs_signals
def test_a_terminated_study_keeps_and_reports_what_it_has(tmp_path):
    terms = ["--simulate", "--cores=4", "--repeats=100000", "--output", tmp_path]
    with start("bench", "scaling", *terms) as process:
        wait_until((tmp_path / "results.json").exists)
        second = run("bench", "scaling", *terms)
        process.send_signal(signal.SIGTERM)
        output, _ = process.communicate(timeout=60)
    assert "another run is writing" in second.stderr
    assert "perfect moves" in output
    assert json.loads((tmp_path / "results.json").read_text())["points"][0]["runs"] > 0
    assert (tmp_path / "report.html").exists()
