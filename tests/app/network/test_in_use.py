"""The commands, with a tiny random network."""

import json

import pytest
from programs import engine, run
from random_networks import write_network
from scripts import replies

from optimistree.app.common.networks import NETWORKS
from optimistree.app.common.options import GoOptions


@pytest.fixture
def network(tmp_path):
    return write_network(tmp_path / "random.bin.gz")


def test_a_fetched_network_is_the_default_but_not_beside_options_for_rollouts():
    assert GoOptions().for_player().network is None
    (path := NETWORKS["b6c96"].path).parent.mkdir(parents=True, exist_ok=True)
    write_network(path)
    assert GoOptions().for_player().strength.network
    assert not GoOptions(level=10).for_player().strength.network
    for options in ({"network": "none"}, {"rollouts": "light"}, {"weights": path}):
        assert GoOptions(**options).for_player().network is None


def test_gtp_plays_analyses_and_counts_on_a_clock(network):
    script = "boardsize 5; time_settings 5 0 0; genmove b; kata-genmove_analyze w 1; final_score"
    *_, move, analysed, score = replies(script, network=str(network), workers=2)
    assert move.startswith("= ")
    assert "scoreLead" in analysed
    assert score[2:4] in ("B+", "W+")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--level", "11"], "level 11 needs a network"),
        (["--device", "cuda"], "--device cuda needs a network"),
        (["--network", "b10c128"], "optimistree network get b10c128"),
        (["--network", __file__], "test_in_use.py"),
    ],
)
def test_a_wrong_option_gets_one_line(options, message):
    done = run("gtp", *options, text="genmove b\n")
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_missing_device_is_named(network):
    done = run("gtp", "--network", network, "--device", "abacus", text="genmove b\n")
    assert done.returncode == 1
    assert "abacus" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_game_on_ray_actors(network):
    options = "--backend", "ray", "--workers", "2", "--size", "5", "--playouts", "40"
    done = run("play", "--network", network, *options, text="C3\nhint\nquit\n")
    assert done.returncode == 0, done.stderr
    assert "level 11" in done.stdout


@pytest.mark.slow
def test_the_benchmark_times_a_peer_that_has_raw_evaluations(network):
    peer = engine("--network {network}")
    options = "--size", "5", "--repeats", "1", "--seconds", "0.1", "--peer", peer, "--json"
    done = run("bench", "network", "--network", network, *options)
    assert done.returncode == 0, done.stderr
    [row] = json.loads(done.stdout)["network"]
    assert row["ratio"] == pytest.approx(row["per_cpu_second"] / row["peer_per_cpu_second"])


@pytest.mark.slow
def test_a_study_plays_on_a_simulated_cluster(network):
    terms = "--simulate --game go --size 5 --cores 8 --playouts 40 --against 10 --repeats 2 --json"
    done = run("bench", "scaling", "--network", network, *terms.split())
    assert done.returncode == 0, done.stderr
    [point] = json.loads(done.stdout)["points"]
    assert 0 < point["rollouts"] <= 40
