import pytest
from scripts import replies, transcript

from optimistree.app.gtp.channel import MAX_LINE

REQUIRED = "protocol_version name version known_command list_commands quit boardsize clear_board"


def test_lexical_rules():
    text = "\n  # a comment\r\n7\tprotocol_version # why\r\n\x01na\x7fme\n08 Name\n9\nquit\nname\n"
    expected = "=7 2\n\n= optimistree\n\n?08 unknown command\n\n?9 unknown command\n\n= \n\n"
    assert transcript(text) == expected


def test_an_overlong_line_gets_one_refusal():
    answers = replies(f"3 play {'b' * 3 * MAX_LINE}; name #{'!' * 3 * MAX_LINE}; protocol_version")
    assert answers == [f"?3 the line is over {MAX_LINE} characters", "= optimistree", "= 2"]


def test_the_required_commands_are_listed_and_known():
    [listing] = replies("list_commands")
    assert set(listing[2:].split("\n")) >= {*REQUIRED.split(), "komi", "play", "genmove"}
    assert replies("known_command undo; known_command _go") == ["= true", "= false"]


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("play w e5", "illegal move: E5 is occupied"),
        ("play w i5", "skip the letter I"),
        ("play w k1", "A1 to J9"),
        ("play red e4", "'red' is not a colour"),
        ("play w", "expected play COLOUR VERTEX"),
        ("genmove", "expected genmove COLOUR"),
        ("boardsize 20", "unacceptable size"),
        ("boardsize 1", "unacceptable size"),
        ("boardsize 9.5", "not a whole number"),
        ("komi nan", "komi must be between"),
        ("komi 7,5", "not a number"),
        ("fixed_handicap 2", "board not empty"),
        ("fixed_handicap 10", "2 to 9"),
        ("place_free_handicap 81", "2 to 80"),
        ("set_free_handicap a1 a1", "bad vertex list"),
        ("set_free_handicap a1 b2 pass", "bad vertex list"),
        ("final_status_list undead", "not alive, dead or seki"),
    ],
)
def test_a_bad_command_says_why_and_changes_nothing(command, why):
    look = "showboard; final_score"
    answers = replies(f"boardsize 9; play b e5; {look}; {command}; {look}")
    assert answers[4].startswith("? ")
    assert why in answers[4]
    assert answers[2:4] == answers[5:]


def test_komi_survives_boardsize_and_clear_board():
    assert replies("komi 3; boardsize 5; clear_board; final_score")[-1] == "= W+3"


def test_reg_genmove_leaves_the_board_and_undo_restores_it():
    answers = replies(
        "boardsize 5; showboard; reg_genmove b; showboard; genmove B; undo; showboard"
    )
    assert answers[1] == answers[3] == answers[6]


def test_handicap_stones_count_and_cannot_be_undone():
    answers = replies("boardsize 9; komi 0.5; fixed_handicap 2; undo; final_score")
    assert answers[2:] == ["= C3 G7", "? cannot undo: there is no move to undo", "= B+78.5"]


def test_star_points_that_the_engine_answers_stay_a_handicap_under_any_komi():
    script = "boardsize 9; komi 7.5; play b C3; play b G7; genmove w; printsgf"
    assert "HA[2]" in replies(script)[-1]


def test_every_stone_has_one_status():
    stones = [f"play b C{row}; play w D{row}" for row in range(1, 8)] + ["play w A4"]
    lists = "final_status_list dead; final_status_list seki; final_status_list alive"
    walls = "play b B2; play b B6; play w F2; play w F4; play w F6; play b B4; play b B3; play b B5"
    dead, seki, alive = replies(f"boardsize 7; {'; '.join(stones)}; {walls}; {lists}")[-3:]
    assert (dead, seki, len(alive.split())) == ("= A4", "=", 1 + 22)


def test_a_seeded_game_repeats_and_another_seed_differs():
    script = "boardsize 7; " + "genmove b; genmove w; " * 20
    assert replies(script, seed=1) == replies(script, seed=1) != replies(script, seed=2)
