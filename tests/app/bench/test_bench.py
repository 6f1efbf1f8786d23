import json
import shlex
import sys

import pytest
from programs import engine, run


def bench(*arguments):
    done = run("bench", *arguments, "--repeats=1", *["--size=9"] * ("library" not in arguments))
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_both_suites_print_a_table():
    output = bench("--playouts=200", "--workers=2")
    assert "heavy rollouts/s" in output
    assert "root's CPU" in output


def test_a_rollout_peer_is_given_the_same_work(tmp_path):
    note = f"import sys; open({str(tmp_path / 'asked')!r}, 'w').write(' '.join(sys.argv[1:]))"
    peer = shlex.join([sys.executable, "-c", note, "{size}", "{playouts}"])
    [row] = json.loads(bench("rollouts", "--playouts=300", "--json", "--peer", peer))["rollouts"]
    assert (tmp_path / "asked").read_text() == "9 300"
    assert row["ratio"] == pytest.approx(row["light_per_second"] / row["peer_per_second"])


def test_a_search_peer_is_timed_over_gtp():
    peer = engine("--workers 1 --playouts {playouts}")
    [row] = json.loads(bench("search", "--playouts=10000", "--json", "--peer", peer))["search"]
    assert row["simulations"] == 10_000
    assert row["ratio"] == pytest.approx(row["per_cpu_second"] / row["peer_per_cpu_second"])


def test_the_library_is_timed_beside_the_peers_that_are_installed():
    report = json.loads(bench("library", "--playouts=500", "--json"))
    rows, losses = report["library"], report["in_flight"]["losses"]
    assert max(losses[name][0] for name in losses if name != "random") < losses["random"][0] / 2
    assert all(row["per_second"] > 0 for row in rows)
    for row in rows:
        other = row["other_per_second"]
        assert row["ratio"] == (other and pytest.approx(row["per_second"] / other))
    assert {"OpenSpiel, C++", "rl-agents"} <= {row["other"] for row in rows}
