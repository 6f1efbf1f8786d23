import csv
import json
import signal

import pytest
from programs import needs_signals, run, start, wait_until

from optimistree.app.bench.studies.cluster import bottleneck


def study(*arguments):
    done = run("bench", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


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


def test_more_simulated_cores_find_more_perfect_moves():
    terms = ["--simulate", "--cores=1,256", "--rollout-ms=10", "--seconds=1", "--seed=0"]
    one, many = study("scaling", *terms, "--repeats=60")["points"]
    assert one["score_high"] < many["score_low"]


def test_go_is_played_against_a_serial_search():
    terms = ["--game=go", "--size=7", "--cores=2", "--playouts=500", "--against=2", "--seed=0"]
    [point] = study("scaling", *terms, "--repeats=2")["points"]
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
