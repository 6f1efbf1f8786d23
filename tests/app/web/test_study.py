"""A game as a tree, with no engine behind the server."""

import pytest
from web_page import Page

GAME = "(;SZ[5]RE[B+R];B[cc];W[bb](;B[dd];W[db])(;B[bd]C[other]))"


def opened(content=GAME, **options):
    page = Page(**options)
    page.open(content)
    return page


def tree(page):
    """The saved file, after its first node."""
    return page.sgf().strip().split("]", 1)[1].split("SZ[5]")[1][:-1]


def test_a_line_is_tried_at_any_move_and_one_step_goes_back_to_the_game():
    page = opened()
    page.do("go_to_move", number=1)
    page.play("A1 A2")
    assert (page["cursor"], page["is_main"], page["result"]) == (3, False, "")
    page.do("go_to", target=page["fork"])
    assert (page["cursor"], len(page["moves"]), page["result"]) == (1, 4, "B+R")
    assert page["following"] == [["w", "B4"], ["w", "A1"]]
    page.play("B4")
    assert tree(page) == ";B[cc](;W[bb](;B[dd];W[db])(;B[bd]C[other]))(;W[ae];B[ad])"


def test_moves_after_the_end_are_no_part_of_the_game():
    page = opened()
    page.play("A1")
    page.do("go_to", target=page["fork"])
    assert (page["cursor"], page["at_end"], page["is_main"]) == (4, True, True)


def test_either_side_may_try_a_move():
    page = opened("(;SZ[5];B[cc];W[bb])")
    page.do("go_to_move", number=1)
    page.do("switch_side")
    page.play("A1")
    assert tree(page) == ";B[cc](;W[bb])(;PL[B];B[ae])"


def test_a_variation_is_promoted_and_deleted():
    page = opened()
    page.do("go_to_move", number=3)
    page.do("switch_variation", number=1)
    assert page["comment"] == "other"
    page.do("promote")
    assert tree(page) == ";B[cc];W[bb](;B[bd]C[other])(;B[dd];W[db])"
    page.do("delete")
    assert (tree(page), page["cursor"], len(page["moves"])) == (";B[cc];W[bb];B[dd];W[db]", 2, 4)


def test_stones_are_set_up_in_one_node_and_never_under_moves():
    page = opened("(;SZ[5];B[cc];W[bb])")
    page.do("step", number=-9)
    for action, point in [("white_stone", "C3"), ("black_stone", "A1"), ("white_stone", "B1")]:
        page.do(action, point=point)
    assert "no liberty" in page.ask("white_stone", point="A2").text
    page.do("white_stone", point="B1")
    assert tree(page) == "(;B[cc];W[bb])(;AB[ae]AW[cc])"


def test_comments_and_marks_show_on_nodes_without_a_move():
    page = opened("(;SZ[5];B[cc];C[why]LB[aa:A][zz:off]TR[bb:bc]AR[aa:cc];W[bb])")
    page.do("step", number=-1)
    kinds = sorted(mark["kind"] for mark in page["marks"])
    assert (page["comment"], kinds) == ("why", ["arrow", "label", "triangle", "triangle"])
    page.do("comment", text="a ] b \\ 低い")
    assert (Page()["comment"], "[zz:off]" in page.sgf()) == ("a ] b \\ 低い", True)


def test_each_game_of_a_collection_is_studied_and_all_are_saved():
    page = opened("(;SZ[5]GN[One];B[cc])(;SZ[7]PB[Go]PW[Kitani];B[dd])(;SZ[25]C[kept])")
    assert page["titles"] == ["One", "Go vs Kitani", ""]
    page.do("choose", index=1)
    page.play("A1")
    assert "not supported" in page.ask("choose", index=2).text
    again = Page()
    assert (again["size"], again["cursor"], again.sgf().count("(;")) == (7, 2, 3)


@pytest.mark.parametrize(
    ("name", "saved"),
    [("低い.SGF", "%E4%BD%8E%E3%81%84.sgf"), ('a"/b', "a__b.sgf"), (None, "Human")],
)
def test_a_file_is_saved_under_its_own_name_or_its_players(name, saved):
    page = Page()
    if name:
        page.open(GAME, name)
    assert f"''{saved}" in page.client.get("/api/sgf").headers["content-disposition"]


def test_a_record_that_goes_wrong_keeps_its_warning_and_is_saved_whole():
    page = opened("(;SZ[5];B[cc];W[bb](;B[bb];W[aa])(;B[dd]))")
    page.do("step", number=-1)
    assert (len(page["moves"]), "move 3, by Black" in Page()["warning"]) == (2, True)
    page.play("B4")
    assert "occupied" in page.ask("play", point="B4").text
    page.play("D2")
    assert (page["warning"], tree(page)) == ("", ";B[cc];W[bb](;B[bb];W[aa])(;B[dd])")


def test_a_problem_opens_at_its_position_with_a_region():
    page = opened("(;SZ[19];AW[ar][br][cr][dr][ds]AB[aq][bq][cq][dq][eq][er][es];W[bs])")
    assert (page["cursor"], page["to_move"], page["stones"][1][0]) == (0, "w", -1)
    assert ((0, 1) in page["region"], (9, 9) in page["region"]) == (True, False)
    page.do("region", corners=["B2", "A1"])
    assert Page()["region"] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert opened("(;SZ[9]HA[2]AB[cc][gg];W[ee])")["cursor"] == 1


def test_no_two_nodes_of_the_tree_are_drawn_in_one_place():
    page = opened("(;SZ[5](;B[aa](;W[bb];B[cc])(;W[cc]))(;B[bb](;W[aa])(;W[dd]))(;B[cc]))")
    places = sorted(node["at"] for node in page["tree"])
    assert places == [(0, 0), (1, 0), (1, 2), (1, 4), (2, 0), (2, 1), (2, 2), (2, 3), (3, 0)]


def test_playing_on_is_a_branch_that_starts_before_the_mistake():
    page = opened()
    page.review([0.5, 0.5, 0.5, 0.1, 0.1])
    page.do("go_to", target=page["mistakes"][0]["node"])
    assert page["play_on"] == {"moves": 2, "side": "b"}
    page.do("play_on", colour="b", level=2)
    page.play("E1 E2")
    page.do("resign")
    assert (page["result"], page["level"], len(page["mistakes"])) == ("W+R", 2, 1)
    page.do("go_to", target=page["fork"])
    assert (page["result"], page["moves"][2]) == ("B+R", ["b", "D2"])


def test_a_saved_review_comes_back_and_a_new_one_replaces_it():
    page = opened()
    page.review([0.5, 0.5, 0.5, 0.1, 0.1])
    first, shown = page.sgf(), (page["evaluations"], page["mistakes"][0]["better"])
    page.open(first)
    assert (page["reviewed"], page["evaluations"], page["mistakes"][0]["better"]) == (True, *shown)
    page.review([0.9, 0.2, 0.2, 0.2, 0.2], best="E5")
    page.review([0.5, 0.5, 0.5, 0.1, 0.1])
    assert page.sgf() == first


def test_a_review_that_a_restart_stops_keeps_what_it_found():
    page = opened()
    page.review([0.9, 0.2], stopped=True)
    page.do("reviewing", on=True)
    again = Page()
    assert (again["progress"], again["reviewing"], len(again["mistakes"])) == ([2, 5], False, 1)


def test_resigning_holds_though_the_engine_has_moved_meanwhile():
    page = Page()
    page.play("C3")
    node = page["node"]
    page.play("B2")
    page.do("resign", node=node)
    assert (page["result"], "RE[W+R]" in page.sgf()) == ("W+R", True)


def test_undo_spares_a_move_that_has_a_comment():
    page = Page()
    page.play("C3 B2 D4 B4")
    page.do("undo")
    page.do("comment", text="mine")
    page.do("undo")
    page.play("A1")
    assert tree(page) == "(;B[ae])(;B[cc];C[mine]W[bd])"


def test_playouts_take_the_place_of_a_levels_rank():
    assert ("kyu" in Page()["ranks"][0], "kyu" in Page(playouts=50)["ranks"][0]) == (True, False)
