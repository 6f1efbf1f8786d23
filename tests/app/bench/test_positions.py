import json

import pytest
from programs import run, scripted

SUITE = """
loadsgf game.sgf 2   # before White's move
10 reg_genmove white
#? [A1|b2]*
play white C3
20 reg_genmove black
#? [!PASS]
undo
30 owl_attack A1
#? [1]
40 reg_genmove white
#? [C1]&
50 final_status_list dead
#? [B1 A1]
60 reg_genmove white
#? [A1]
"""


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "game.sgf").write_text("(;SZ[3]AB[aa];B[ab];W[ca])")
    (tmp_path / "suite.tst").write_text(SUITE)
    return tmp_path / "suite.tst"


def test_replies_are_held_against_the_answers(suite):
    program = scripted("warm-up B2 pass A10 dead=a1 dead=b1")
    [row] = json.loads(run("bench", "positions", program, suite, "--json").stdout).values()
    assert row["tests"] == 4
    assert [(each["test"], each["reply"]) for each in row["failed"]] == [(20, "pass"), (60, "A10")]


def test_the_table_adds_up(suite):
    assert "1 of 4" in run("bench", "positions", scripted("A1 A1"), suite).stdout


def test_a_bad_line_is_named(suite):
    suite.write_text(SUITE.replace("C3", "Z9"))
    done = run("bench", "positions", scripted(""), suite)
    assert done.returncode == 1
    assert "suite.tst, line 5" in done.stderr
