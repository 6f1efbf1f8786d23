import json
import os
import shlex
import sys
import time

import pytest
from programs import run, scripted


def bench(*arguments, **options):
    size = ["--size=9"] * ("library" not in arguments)
    done = run("bench", *arguments, "--repeats=1", *size, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_both_suites_print_a_table():
    output = bench("--playouts=200", "--workers=2")
    assert "heavy rollouts/s" in output
    assert "root's CPU" in output


def test_a_rollout_peer_is_given_the_same_work_and_timed(tmp_path):
    program = "import sys, time; time.sleep(0.3); print(*sys.argv[1:], file=open('asked', 'w'))"
    peer = shlex.join([sys.executable, "-c", program, "{size}", "{playouts}"])
    start = time.perf_counter()
    report = bench("rollouts", "--playouts=300", "--json", "--peer", peer, cwd=tmp_path)
    elapsed, [row] = time.perf_counter() - start, json.loads(report)["rollouts"]
    assert (tmp_path / "asked").read_text() == "9 300\n"
    assert 0.3 < 300 / row["peer_per_second"] < elapsed
    assert 0.3 < row["ratio"] * 300 / row["light_per_second"] < elapsed


def test_a_search_peer_is_timed_by_the_cpu_time_of_its_move():
    peer = scripted("playouts={playouts} work")  # it thinks until it has used half a CPU second
    [row] = json.loads(bench("search", "--playouts=1000", "--json", "--peer", peer))["search"]
    assert row["simulations"] == 1000
    assert 0.3 < 1000 / row["peer_per_cpu_second"] < 0.55
    assert 0.3 < row["ratio"] * 1000 / row["per_cpu_second"] < 0.55


SLOW_SOO = """
import time

class SOO:
    def __init__(self, n, domain): pass
    def pull(self, _): return time.sleep(0.002) or [0.5]
    def receive_reward(self, *_): pass
"""


@pytest.mark.slow
def test_the_library_is_timed_beside_the_peers_that_are_installed(tmp_path):
    """This PyXAB has only SOO, which makes fewer than 500 evaluations a second."""
    (tmp_path / "PyXAB/algos").mkdir(parents=True)
    (tmp_path / "PyXAB/__init__.py").touch()
    (tmp_path / "PyXAB/algos/SOO.py").write_text(SLOW_SOO)
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    report = json.loads(bench("library", "--playouts=500", "--json", env=variables))
    rows, losses = {row["case"]: row for row in report["library"]}, report["in_flight"]["losses"]
    assert max(losses[name][0] for name in losses if name != "random") < losses["random"][0] / 2
    assert all(row["per_second"] > 0 for row in rows.values())
    assert 0 < rows["SOO"]["other_per_second"] < 500
    assert rows["SOO"]["ratio"] > rows["SOO"]["per_second"] / 500
    assert (rows["DOO"]["other_per_second"], rows["DOO"]["ratio"]) == (None, None)
    installed = {"SciPy"}
    if sys.platform != "win32":  # the tests depend on OpenSpiel wherever it has wheels
        installed |= {"OpenSpiel, C++", "OpenSpiel, Python"}
    timed = {row["other"] for row in rows.values() if row["other_per_second"]}
    assert installed <= timed
    assert all(row["ratio"] for row in rows.values() if row["other"] in installed)
