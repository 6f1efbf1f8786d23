"""The list of games, and what a restart finds."""

import base64
import json
import random
import re

import pytest
from web_page import Page

from optimistree.app.common.errors import UserError
from optimistree.app.common.saves import resume_game
from optimistree.app.web import store


@pytest.mark.parametrize("action", ["new", "open"])
def test_a_replaced_game_comes_back_with_its_review_even_after_a_restart(action):
    page = Page()
    page.open("(;SZ[5]PB[Go]C[hi];B[cc](;W[bb])(;W[dd]))")
    page.review([0.9, 0.2, 0.2])
    page.do("step", number=-1)
    before = page.lasting(), page.sgf()
    page.open("(;SZ[3])", "other.sgf") if action == "open" else page.do("new")
    page = Page()
    [entry] = (each for each in page.games() if each["name"] == "mine.sgf")
    assert (entry["players"], entry["moves"], entry["review"]) == ("Go vs White", 2, "complete")
    page.do("load", key=entry["key"])
    assert (page.lasting(), page.sgf()) == before


def test_a_game_resumes_at_its_own_level_and_blank_ones_are_not_listed():
    page = Page()
    page.do("new", level=2, colour="w")
    page.play("E5")
    page.do("new", level=7)
    page.do("new", level=8)
    [_, entry] = page.games()
    page.do("load", key=entry["key"])
    assert (page["level"], page["human"], page["phase"], len(page.games())) == (
        2,
        "w",
        "playing",
        1,
    )


def test_a_game_that_went_on_in_a_terminal_is_listed_and_no_move_is_erased():
    page = Page()
    page.play("C3")
    terminal = resume_game(None, None)
    terminal.record.game.play("w", (0, 0))
    terminal.save()
    assert sorted(entry["moves"] for entry in page.games()) == [1, 2]
    page.do("resign")
    assert "changed elsewhere" in page["notice"]
    page.do("load", key=terminal.path.name)
    page.play("B2")
    assert (page["level"], b";B[cc];W[ae];B[bd]" in terminal.path.read_bytes()) == (3, True)
    assert sorted((each["moves"], each["result"]) for each in page.games()) == [(1, "W+R"), (3, "")]


def test_a_game_with_a_branch_against_the_engine_is_listed_once():
    page = Page()
    page.play("C3 B2")
    page.do("resign")
    page.do("play_on", colour="b", level=1)
    page.play("A1")
    assert len(Page().games()) == 1


def test_undoing_to_an_empty_board_reaches_the_saved_game():
    page = Page()
    page.play("C3 B2")
    page.do("undo")
    assert resume_game(None, None).record.game.moves == []


def test_a_game_that_cannot_be_kept_is_not_replaced(data_folder):
    page = Page()
    (data_folder / "web" / "games").write_text("in the folder's place")
    page.play("C3")
    assert "could not be saved" in page["notice"]
    assert "cannot be kept" in page.ask("new").text
    assert page["moves"] == [["b", "C3"]]


def test_two_servers_keep_apart_and_lose_neither_version_of_a_game():
    with store.own_file() as first, store.own_file() as second:
        assert first != second
    first, second = Page(1), Page(2)
    first.open("(;SZ[5])")
    second.do("load", key=first.games()[0]["key"])
    first.do("comment", text="first")
    second.do("comment", text="second")
    assert (Page(1)["comment"], Page(2)["comment"]) == ("first", "second")


@pytest.mark.parametrize("opened", [True, False])
def test_the_first_format_opens_with_its_komi_and_its_earlier_games(data_folder, opened):
    game = b"(;FF[4]CA[UTF-8]GM[1]KM[50]PB[Human]PW[optimistree level 3]RU[Chinese]SZ[9];B[ee])\n"
    state = {"format": 1, "sgf": base64.b64encode(game).decode(), "opened": opened}
    state |= {"rules": "Chinese", "human": "b", "level": 3, "cursor": 1, "toggled": []}
    state |= {"reviewed": False, "evaluations": {"1": {"win_rate": 0.1, "lead": -40, "line": []}}}
    (data_folder / "web" / "1").mkdir(parents=True)
    for path, name in (("1.json", "a.sgf"), ("1/a.json", "a.sgf"), ("1/b.json", "b.sgf")):
        (data_folder / "web" / path).write_text(json.dumps(state | {"file": name}))
    for page in (Page(), Page()):
        assert (page["komi"], page["moves"]) == (50, [["b", "E5"]])
        assert (page["evaluations"], page["thinking"]) == ({1: (0.1, -40)}, not opened)
        assert {"a", "b"} <= {entry["key"] for entry in page.games()}


def test_a_damaged_file_is_left_alone(data_folder):
    Page().play("C3")
    [path] = (data_folder / "web" / "games").glob("*.jsonl")
    path.write_text("{")
    with pytest.raises(UserError, match=f"{path.name} is damaged"):
        Page()
    assert (path.read_text(), {"name": path.name}.items() <= Page(2).games()[0].items()) == (
        "{",
        True,
    )


def something(dice, page):
    point = dice.choice(["A1", "A2", "B1", "B2", "B3", "C2", "C3", "pass"])
    node = dice.choice(page["tree"])["id"]
    return dice.choice(
        [
            *[("play", {"point": point})] * 6,
            *[("step", {"number": dice.choice([-9, -1, -1, 1, 9])})] * 2,
            *[("go_to", {"target": node})] * 2,
            *[("comment", {"text": f"{page['comment']}<{dice.random()}>"})] * 2,
            (dice.choice(["black_stone", "white_stone", "toggle"]), {"point": point}),
            (dice.choice(["promote", "switch_side", "resign", "undo", "undo", "delete"]), {}),
            ("play_on", {"colour": dice.choice("bw"), "level": 2}),
            ("retry", {"target": dice.choice([node, *(m["node"] for m in page["mistakes"])])}),
            ("review", {}),
            ("choose", {"index": dice.randrange(2)}),
            ("load", {"key": dice.choice([{"key": ""}, *page.games()])["key"]}),
            dice.choice([("new", {"size": 3, "colour": dice.choice(["b", "w"])}), ("resign", {})]),
        ]
    )


def contents(sgf):
    """The moves, the comments and the number of reviewed positions."""
    moves = re.findall(r"(?<![A-Z])[BW]\[\w*\]", sgf)
    return len(moves), set(re.findall(r"<[\d.e-]+>", sgf)), sgf.count("OTEV")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))]
)
def test_whatever_is_done_nothing_is_lost_and_a_restart_shows_the_same(seed):
    dice, page, kept = random.Random(seed), Page(), {}
    page.open("(;SZ[3];B[bb](;W[aa])(;W[cc]))(;SZ[3]AW[aa]AB[cc])")
    for _ in range(80):
        key = page.shared.file.key
        kept[key] = before = page.sgf()
        action, details = something(dice, page)
        if action == "review":
            rates = [dice.random() for _ in range(dice.randint(1, len(page["moves"]) + 1))]
            page.review(rates, best="pass", stopped=dice.random() < 0.5)
        else:
            assert page.ask(action, **details).status_code in (200, 400)
        if page["thinking"]:
            page.play("pass")
        moves, comments, reviewed = contents(before)
        after = contents(page.sgf())
        if page.shared.file.key != key:
            assert contents(kept.get(page.shared.file.key, page.sgf()))[1:] == after[1:]
        elif action != "delete":
            assert after[0] >= moves or action in ("undo", "review")
            assert after[1] >= comments
            assert after[2] >= reviewed or action in (
                "review",
                "black_stone",
                "white_stone",
                "switch_side",
            )
        restarted = Page()
        assert (restarted.lasting(), restarted.sgf()) == (page.lasting(), page.sgf())
        page = dice.choice([page, page, restarted])
