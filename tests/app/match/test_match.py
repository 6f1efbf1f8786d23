import json
import signal

import pytest
from programs import (
    engine,
    gnu_go,
    is_gone,
    needs_gnu_go,
    needs_signals,
    run,
    scripted,
    start,
    wait_until,
)
from sgfmill import sgf

from optimistree.app.match.folder import MatchFolder, Terms
from optimistree.app.match.report import describe, summarise


def match(*arguments):
    done = run("match", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_colours_alternate_and_each_game_is_saved(tmp_path):
    a, b = scripted("name=a] token=hunter2"), scripted("name=b{game} refuse=version")
    report = match(a, b, "--games=4", "--output", tmp_path)
    assert (report["a"]["wins"], report["a"]["wins_as_black"], report["elo"]) == (2, 0, 0)
    assert report["repeated_games"] == 2
    roots = [sgf.Sgf_game.from_bytes(p.read_bytes()).root for p in sorted(tmp_path.glob("*.sgf"))]
    assert [root.get("PB") for root in roots] == ["a] (A)", "b2 (B)", "a] (A)", "b4 (B)"]
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("*.sgf"))
    assert {root.get("RE") for root in roots} == {"W+7.5"}


def test_each_pair_of_games_has_its_own_opening(tmp_path):
    report = match(scripted(), scripted(), "--games=4", "--opening=3", "--output", tmp_path)
    games = [sgf.Sgf_game.from_bytes(p.read_bytes()) for p in sorted(tmp_path.glob("*.sgf"))]
    openings = [[node.get_move()[1] for node in game.get_main_sequence()[1:4]] for game in games]
    assert openings[0] == openings[1] != openings[2] == openings[3]
    assert all(2 <= line <= 6 for opening in openings for move in opening for line in move)
    assert report["repeated_games"] == 0


def test_a_match_that_states_no_opening_had_none(tmp_path):
    match(scripted(), scripted(), "--games=1", "--output", tmp_path)
    stored = json.loads((tmp_path / "match.json").read_text())
    del stored["terms"]["opening"]
    (tmp_path / "match.json").write_text(json.dumps(stored))
    refused = run("match", scripted(), scripted(), "--opening=2", "--output", tmp_path)
    assert "opening is 0" in refused.stderr


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ("A1 A1", "A made an illegal move 3: A1 is occupied"),
        ("Z9", "A made an illegal move 1"),
        ("crash", "A crashed on 'genmove b', saying 'out of ideas'"),
        ("hang", "A hung on 'genmove b' for 3 s"),
        ("babble", "A gave no GTP reply"),
        ("A1 refuse=play", r"A refused 'play w B2': no\x1b[2J"),
    ],
)
def test_a_fault_loses_that_game_and_is_reported(script, note):
    report = match(scripted(script), scripted("B2"), "--games=1", "--komi=-5", "--timeout=3")
    [incident] = report["incidents"]
    assert (report["b"]["wins"], incident["kind"]) == (1, "forfeit")
    assert incident["note"].startswith(note)


@pytest.mark.parametrize(
    ("claim", "incidents"),
    [("dead=A1", []), ("dead=C3", ["dispute"]), ("refuse=final_status_list", ["rollouts"])],
)
def test_the_referee_settles_a_dispute_over_dead_stones(claim, incidents):
    black = scripted("C3 C2 C4 B3 D3 dead=A1")
    white = scripted("A1 " + claim.replace("dead=C3", "dead=C3 dead=C2 dead=C4 dead=B3 dead=D3"))
    report = match(black, white, "--games=1", "--size=5")
    assert report["a"]["wins"] == 1
    assert [incident["kind"] for incident in report["incidents"]] == incidents
    assert all("rollouts counted B+17.5" in incident["note"] for incident in report["incidents"])


def test_cpu_time_goes_to_the_side_that_used_it():
    report = match(scripted("work"), scripted(), "--games=2", "--komi=0")
    assert report["a"]["cpu_seconds"] > 0.6 > 0.2 > report["b"]["cpu_seconds"]
    assert (report["draws"], report["win_rate"]) == (2, 0.5)


def test_a_side_that_overruns_its_clock_loses_on_time():
    report = match(scripted("dawdle"), scripted(), "--games=1", "--komi=-5", "--clock=1")
    assert report["b"]["wins"] == 1
    assert report["incidents"][0]["note"] == "A ran out of time at move 1"
    assert report["a"]["thinking_seconds_per_game"] > 1


def test_a_sequential_test_stops_a_one_sided_match():
    report = match(scripted("A1"), scripted("resign"), "--games=500", "--sprt", 0, 200)
    assert (report["sprt"]["accepted"], report["sprt"]["games"]) == (200, 8)
    assert report["games"] < 100


@needs_signals
def test_an_interrupted_match_keeps_its_games_and_resumes(tmp_path):
    terms = scripted("work"), scripted(), "--output", tmp_path
    with start("match", *terms, "--games=1000") as process:
        wait_until(lambda: (tmp_path / "game-0002.sgf").exists())
        assert "another run is writing" in run("match", *terms).stderr
        family = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert "A's win rate" in process.communicate(timeout=60)[0]
    assert all(map(is_gone, family))
    written = (tmp_path / "game-0002.sgf").stat().st_mtime_ns
    report = match(*terms, "--games=7")
    assert (report["games"] >= 7, report["incidents"]) == (True, [])
    assert (tmp_path / "game-0002.sgf").stat().st_mtime_ns == written
    assert "holds other games, for which size is 9" in run("match", *terms, "--size=7").stderr


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("no-such-go", "no such program"),
        ("'open", "quotation"),
        (scripted("refuse=komi"), "refused"),
        (engine("--playuots 5"), "A did not start"),
        (scripted("crash"), "has not made a move in any game"),
    ],
    ids=["missing", "unreadable", "unwilling", "mistyped", "late"],
)
def test_a_program_that_cannot_play_is_an_error_and_no_loss(command, why):
    done = run("match", command, scripted())
    assert (done.returncode, done.stdout) == (1, "")
    assert why in done.stderr.splitlines()[-1]


def test_a_folder_takes_a_corrected_command_and_keeps_a_game_that_it_does_not_list(tmp_path):
    assert run("match", scripted("refuse=komi"), scripted(), "--output", tmp_path).returncode == 1
    (tmp_path / "game-0001.sgf").write_text("mine")
    assert match(scripted(), scripted(), "--games=1", "--output", tmp_path)["games"] == 1
    assert (tmp_path / "unlisted-game-0001.sgf").read_text() == "mine"


def test_a_match_of_the_first_release_is_read(tmp_path):
    (tmp_path / "match.json").write_text(
        """{"format": 1, "terms": {"a": "x", "b": "y", "size": 9, "komi": 7.5, "clock": null},
        "games": [{"number": 1, "points": 1.0, "result": "B+F", "how": "forfeit",
        "note": "B refused \\u001b[2J", "moves": {"a": 1, "b": 0}, "cpu_seconds": {"a": 0, "b": 0},
        "thinking_seconds": {"a": 0, "b": 0}, "digest": "0"}]}"""
    )
    report = describe(summarise(MatchFolder(tmp_path, Terms("x", "y", 9, 7.5)), None))
    assert r"Game 1, forfeit: B refused \x1b[2J" in report


@needs_gnu_go
@pytest.mark.slow
def test_the_engine_beats_gnu_go():
    ours = engine("--playouts 5000 --workers 1 --seed {game}")
    report = match(ours, gnu_go("--level 1 --seed {game}"), "--games=6")
    assert report["a"]["wins"] >= 4
    assert all(incident["kind"] != "forfeit" for incident in report["incidents"])
