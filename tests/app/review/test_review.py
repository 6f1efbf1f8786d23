import json
import os
from pathlib import Path

import pytest
from programs import run
from sgfmill import sgf

# Black's last move should have taken the vital point, B7, and White then lives with it.
GAME = """(;SZ[7]KM[7.5]PB[<b>]C[a \\] b]XX[kept]
AW[da][ab][bb][cb][db][ee][fe][ge][af][bf][cf][df][ef][gf][bg][dg][fg]
AB[ea][eb][ac][bc][cc][dc][ec][bd][dd][ed][fd][gd][ae][be][ce][de]
(;B[gb]SBKV[12]C[mine];W[ba])(;B[ga]C[other]))(;SZ[9]C[second])"""


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game.sgf").write_text(GAME)
    return tmp_path / "game.sgf"


def review(*arguments):
    return run("review", *arguments, "--playouts=1000", "--workers=1", "--seed=1")


def test_the_blunder_is_found_and_nothing_of_the_file_is_lost(game):
    report = json.loads(review(game, "--json").stdout)
    [mistake] = report["mistakes"]
    assert (mistake["number"], mistake["move"], mistake["better"][0]) == (1, "G6", "B7")
    assert (mistake["win_rate_lost"] > 0.7, 10 < mistake["points_lost"] < 20) == (True, True)

    content = game.with_name("game-review.sgf").read_bytes()
    root = sgf.Sgf_game.from_bytes(content).get_root()
    played, other, better = root
    assert (root.get("PB"), root.get_raw("XX"), root.get("C")[:5]) == ("<b>", b"kept", "a ] b")
    assert (other.get("C"), better.get_move(), b"C[second]" in content) == (
        "other",
        ("b", (6, 1)),
        True,
    )
    assert played.get("C").startswith("mine")
    assert "SBKV was 12" in played.get("C")
    assert float(root.get_raw("SBKV")) > 80 > 20 > float(played.get_raw("SBKV"))
    assert game.with_name("game-review.png").read_bytes().startswith(b"\x89PNG")
    assert game.read_text() == GAME


def test_one_colour_and_an_earlier_review_is_kept(game):
    game.with_name("game-review.sgf").write_text("earlier")
    assert "No move lost" in review(game, "--colour=white").stdout
    assert game.with_name("game-review.sgf").read_text() == "earlier"
    assert game.with_name("game-review-2.sgf").exists()


@pytest.mark.parametrize("taken", ["b.sgf", "b.png"])
def test_an_output_that_exists_is_refused(game, taken):
    game.with_name(taken).write_text("mine")
    assert f"{taken} exists already" in review(game, "--output", game.with_name("b.sgf")).stderr
    assert {path.name for path in game.parent.iterdir()} == {"game.sgf", taken}
    assert game.with_name(taken).read_text() == "mine"


def test_the_input_is_never_the_output(game):
    os.link(game, game.with_name("link.sgf"))
    for name in ("game.sgf", "link.sgf"):
        assert "is the game itself" in review(game, "--output", game.with_name(name)).stderr
    assert game.read_text() == GAME


def test_a_wrong_record_says_how_to_review_its_sound_part(game):
    game.write_text("(;SZ[5];B[cc];W[bb];B[bb])")
    assert (
        "move 3, by Black: B4 is occupied. Review the game up to there with --until 2"
        in review(game).stderr
    )
    assert "The review of 2 moves" in review(game, "--until=2").stdout


@pytest.mark.slow
def test_a_folder_is_reviewed_but_for_bad_files_and_earlier_reviews(game):
    game.with_name("bad.sgf").write_text("(;SZ[5];B[cc];W[cc])")
    game.with_name("old-review-2.sgf").write_text(GAME)
    game.with_name("other.SGF").write_text("(;SZ[5];B[cc])")
    done = review(game.parent, "--json", "--output", output := game.parent / "reviews")
    reports = {Path(each["game"]).name: each for each in json.loads(done.stdout)}
    assert {name: len(each["mistakes"]) for name, each in reports.items()} == {
        "game.sgf": 1,
        "other.SGF": 0,
    }
    assert {path.stem for path in output.iterdir()} == {"game-review", "other-review"}
    assert (done.returncode, "bad.sgf, move 2" in done.stderr) == (1, True)
