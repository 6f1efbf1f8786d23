"""All that 0.1.0 stored opens whole.

That release wrote everything in `stored/`, and also the answers that are expected here. Never make
these files again with later code.
"""

import json
import os
import pickle
import re
import shutil
import sys
from pathlib import Path

import httpx
import pytest
from programs import run, start
from sgfmill import sgf

from optimistree import engine

STORED = Path(__file__).with_name("stored")


def read(path):
    return json.loads(path.read_bytes())


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", read(STORED / "policies.json"))
def test_a_pickled_policy_goes_on_as_the_release_did(name):
    """Each has had 60 rewards, and awaits two more."""
    policy = pickle.loads((STORED / f"policies/{name}.pickle").read_bytes())
    expected = read(STORED / "policies.json")[name]
    assert type(policy) is getattr(engine, name)
    assert policy.pulls.tolist() == expected["pulls"]
    assert policy.pending.tolist() == expected["pending"]
    arms = []
    for time in range(100):
        arms.append(arm := policy.ask())
        policy.tell(arm, (arm * 7 % 10 + time * 3 % 11) / 20)
    assert arms == expected["next_arms"]
    assert policy.means.tolist() == pytest.approx(expected["last_means"])


def nodes(path):
    game = sgf.Sgf_game.from_bytes(path.read_bytes())
    return [node.get_raw_property_map() for node in game.get_main_sequence()]


def test_a_saved_game_is_resumed_in_its_own_file(data_folder):
    shutil.copytree(STORED / "games", data_folder / "games")
    output("play", "--resume", "--workers=1", "--playouts=50", "--no-resign", text="E3\nquit\n")
    [before], [after] = (list(root.glob("games/*.sgf")) for root in (STORED, data_folder))
    *kept, ours, reply = nodes(after)
    assert (kept, ours, list(reply)) == (nodes(before), {"B": [b"ee"]}, ["W"])


def test_a_match_is_reported_as_it_was_and_goes_on(tmp_path):
    folder = shutil.copytree(STORED / "match", tmp_path / "match")
    before = read(folder / "match.json")
    match = "match", before["terms"]["a"], before["terms"]["b"], "--size=5", "--output=match"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}}
    report = json.loads(output(*match, "--games=2", "--json", **options))
    assert_holds(report, read(STORED / "match-report.json"))
    output(*match, "--games=3", **options)
    *kept, new = read(folder / "match.json")["games"]
    assert_holds(kept, before["games"])
    assert (new["number"], new["note"]) == (3, "")
    for game in STORED.glob("match/*.sgf"):
        assert (folder / game.name).read_bytes() == game.read_bytes()


@pytest.mark.parametrize("suite", ["cluster", "scaling"])
def test_a_study_keeps_its_runs_and_goes_on(suite, tmp_path):
    folder = shutil.copytree(STORED / suite, tmp_path / suite)
    terms = "--simulate", "--repeats=2", "--playouts=200", "--seed=1", "--memory=16M"
    output("bench", suite, *terms, "--cores=1,4,8", "--output", folder)
    before, after = read(STORED / suite / "results.json"), read(folder / "results.json")
    assert [each["cores"] for each in after["runs"]] == [1, 1, 4, 4, 8, 8]
    assert_holds(after["runs"][:4], before["runs"])
    for old in before["points"] if suite == "cluster" else ():  # two runs now give no interval
        old.update({key: None for key in old if key.endswith(("_low", "_high"))})
    assert_holds(after["points"][:2], before["points"])


@pytest.mark.parametrize("kind", ["played", "opened"])
def test_the_web_page_shows_what_it_showed(kind, data_folder):
    shutil.copytree(STORED / f"web-{kind}", data_folder)
    with start("web", "--port=0", "--workers=1") as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            shown = httpx.get(f"{address}api/table", trust_env=False, timeout=300).json()
        finally:
            server.kill()
    assert_holds(shown, read(data_folder / "shown.json"))


def test_a_file_of_weights_gives_the_same_priors():
    """It holds a thousand rows of the shipped weights, so its priors are unlike theirs."""
    script = "boardsize 9\nplay b E5\nplay w E4\nplay b F4\n"
    script += "kata-genmove_analyze w interval 1000 minmoves 100\n"
    weights = "--weights", STORED / "weights.npz"
    analysis = output("gtp", *weights, "--workers=1", "--playouts=200", "--seed=1", text=script)
    found = re.findall(r"info move (\w+) .*?prior (\S+)", analysis)
    priors = {move: float(prior) for move, prior in found}
    assert priors == pytest.approx(read(STORED / "weights-priors.json"), abs=1.5e-4)


def assert_holds(new, old):
    """Later versions may add keys, at any depth."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == pytest.approx(old)
