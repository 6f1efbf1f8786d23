"""Whole games in real Chromium, against the real command."""

import re

import numpy as np
import pytest
from browsers import (
    LAPTOP,
    PHONE,
    expect_moves,
    needs_chromium,
    new_game,
    open_file,
    serving,
    spot,
    state,
)
from playwright.sync_api import expect

pytestmark = needs_chromium


def test_a_whole_game_by_mouse_to_a_count_that_the_player_changes(visit):
    with serving("--playouts=300", "--no-resign") as url:
        page = visit(url)
        new_game(page, size=7, komi=0.5)
        page.mouse.click(*spot(page, 0, 0))
        expect_moves(page, 2)
        page.click("#undo")
        expect_moves(page, 0)
        page.mouse.click(*spot(page, 3, 3))
        expect_moves(page, 2)
        while state(page)["phase"] == "playing":
            before = page.inner_text("#number")
            page.click("#pass")
            expect(page.locator("#number")).not_to_have_text(before)
            expect(page.locator("#status")).to_have_text(re.compile("Your move|wins by"))
            expect(page.locator("#pass:focus, #status:focus")).to_be_visible()
        expect(page.locator("#status")).to_contain_text("White wins by 49.5")
        expect(page.locator("#player-w small")).to_have_text(
            re.compile(r"stones \+ 0.5 komi = 49.5")
        )
        page.mouse.click(*spot(page, *np.argwhere(np.array(state(page)["stones"]) < 0)[0].tolist()))
        expect(page.locator(".stone.w.dead").first).to_be_visible()
        changed = state(page)["count"]["result"]
        page.click("#accept")
        expect(page.locator("#play_on")).to_be_visible()
        with page.expect_download() as download:
            page.click("#save")
        assert f"RE[{changed}]" in download.value.path().read_text()
        assert download.value.suggested_filename.startswith("Human vs optimistree level 10")
        page.click("#new")
        expect(page.locator("[name=komi]")).to_have_value("")
        page.fill("[name=size]", "2")
        page.fill("[name=handicap]", "9")
        page.set_viewport_size({"width": 740, "height": 360})
        page.click("#start")
        expect(page.locator("#setup .refusal")).to_contain_text("Not done")
        expect(page.locator("#start")).to_be_in_viewport(ratio=1)


def test_a_game_by_keyboard_as_white_to_a_resignation(visit):
    with serving("--playouts=50") as url:
        page = visit(url)
        new_game(page, size=9, colour="w", handicap=2, rules="japanese")
        expect(page.locator("#stones .stone")).to_have_count(2)
        page.focus("#board")
        for key in ("ArrowUp", "ArrowUp", "ArrowLeft", "Enter"):
            page.keyboard.press(key)
        expect_moves(page, 2)
        assert state(page)["moves"][0] == ["w", "D6"]
        page.keyboard.press("Enter")
        expect(page.locator("#error")).to_contain_text("D6 is occupied")
        page.locator("#resign").press("Enter")
        expect(page.locator("#status")).to_have_text("Black wins by resignation.")


def test_on_a_phone_a_fine_grid_takes_two_taps_and_the_search_shows_live(visit):
    with serving("--seconds=600") as url:
        page = visit(url, **PHONE)
        new_game(page, size=19)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.touchscreen.tap(*spot(page, 3, 2))
        page.touchscreen.tap(*spot(page, 3, 3))
        assert state(page)["moves"] == []
        expect(page.locator("#hint")).to_have_text("Tap D4 again to confirm.")
        expect(page.locator("#hint")).to_be_in_viewport(ratio=1)
        page.touchscreen.tap(*spot(page, 3, 3))
        expect(page.locator(".candidate.best")).to_be_visible()
        expect(page.locator("#speed")).to_have_text(re.compile(r"[1-9].* visits/s · 1 worker"))
        assert state(page)["moves"] == [["b", "D4"]]
        page.tap("#undo")
        expect_moves(page, 0)
        expect(page.locator(".candidate")).to_have_count(0)


def test_two_tabs_a_reload_and_a_restart_all_show_one_game(visit):
    with serving("--playouts=50") as url:
        first, second = visit(url), visit(url)
        first.mouse.click(*spot(first, 4, 4))
        expect_moves(second, 2)
        second.reload()
        expect_moves(second, 2)
    expect(first.locator("#error")).to_contain_text("does not answer")
    first.fill("#comment", "typed meanwhile")
    with serving("--playouts=50", port=url.split(":")[2].strip("/")):
        expect(first.locator("#error")).to_be_hidden()
        expect(second.locator("#comment")).to_have_value("typed meanwhile")
        second.reload()
        second.click("#pass")
        expect_moves(first, 4)


def test_a_file_is_reviewed_retried_and_played_on_and_its_text_stays_text(visit):
    markup = "<img src=x onerror=alert(1)>"
    game = f"(;SZ[7]KM[7.5]PB[{markup}];B[dd]C[{markup}]LB[gg:{markup}];W[aa];B[ag];W[dc])"
    with serving("--playouts=200") as url:
        page = visit(url, **LAPTOP)
        open_file(page, game, "mine.sgf")
        expect(page.locator("#player-b b")).to_have_text(markup)
        expect(page.locator("#rough")).to_contain_text("rough")
        page.click("#reviewing")
        expect(page.locator("#reviewing")).to_have_text("Review again")
        page.click("#analysing")
        expect(page.locator("#speed")).to_be_in_viewport(ratio=1)
        page.locator("#mistakes button", has_text="3. A1").click()
        expect(page.locator(".better")).to_be_visible()
        page.get_by_label("Retry move 3").click()
        expect(page.locator("#status")).to_have_text("Find a better move for Black than A1.")
        expect(page.locator(".candidate, .fork, .better")).to_have_count(0)
        page.click("#analysing")
        page.mouse.click(*spot(page, 0, 6))
        expect(page.locator("#status")).to_contain_text("G1 is a mistake too")
        page.keyboard.press("ArrowLeft")  # after a click on the board too, it steps
        expect(page.locator("#number")).to_have_text("Move 2 of 3")
        page.click("#to_game")
        page.evaluate(  # both before the server can answer the first
            "for (const key of ['Home', 'PageDown']) "
            "document.dispatchEvent(new KeyboardEvent('keydown', { key }))"
        )
        expect(page.locator("#comment")).to_have_value(markup)
        expect(page.locator("#markup text")).to_have_text(markup)

        phone = visit(url, **PHONE)
        phone.locator("#mistakes button", has_text="3. A1").tap()
        expect(phone.locator("#board")).to_be_in_viewport(ratio=1)
        expect(page.locator("#number")).to_have_text("Move 3 of 4")
        page.click("#play_on")
        expect(page.locator("#branch-title")).to_have_text("Play on from before move 3")
        page.select_option("#branch [name=colour]", "w")
        page.click("#start-branch")
        expect(page.locator("#status")).to_have_text(re.compile("Black played .* Your move"))
        expect_moves(page, 3)
        new_game(page, size=5)
        phone.tap("#games")
        phone.locator("#entries button", has_text="mine.sgf").tap()
        expect(page.locator("#mistakes button").first).to_be_visible()
        assert page.locator("main img").count() + phone.locator("dialog img").count() == 0


@pytest.mark.slow
def test_a_problem_is_set_up_by_hand_and_searched_in_a_region(visit):
    with serving() as url:
        page = visit(url, **LAPTOP)
        new_game(page, size=9, colour="both")
        page.click("#editing")
        for tool, points in (("#black_stone", [(2, 0), (2, 1)]), ("#white_stone", [(1, 0)])):
            page.click(tool)
            for point in points:
                page.mouse.click(*spot(page, *point))
        page.click("#switch_side")
        page.click("#region")
        for point in (0, 0), (1, 1):
            page.mouse.click(*spot(page, *point))
        expect(page.locator("#region")).to_have_text("Whole board")
        page.keyboard.press("a")
        expect(page.locator("#candidates td").first).to_have_text(re.compile("A1|B1|B2|pass"))
        page.locator("#comment").press_sequentially("pun")  # no keys of the page's, in there
        page.reload()
        expect(page.locator("#comment")).to_have_value("pun")
        assert re.search(
            r"AB\[ag\]\[bg\]AW\[ah\].*PL\[W\]", page.request.get(url + "api/sgf").text()
        )


def test_a_double_click_does_not_reach_the_button_that_comes_next(visit):
    def click_twice(button, then):
        page.wait_for_timeout(600)  # or this would be the second half of the click before it
        for count, each in enumerate((button, then), 1):
            expect(page.locator(each)).to_be_enabled()
            page.hover(each)
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
        with page.expect_response("**/api/act"):  # requests keep their order
            page.keyboard.press("End")
        return state(page)

    with serving("--playouts=50") as url:
        page = visit(url)
        open_file(page, "(;SZ[5]PW[optimistree level 1];B[cc];W[])")
        expect(page.locator("#status")).to_contain_text("Your move")
        assert click_twice("#pass", then="#accept")["phase"] == "scoring"
        assert len(click_twice("#accept", then="#pass")["moves"]) == 3
        page.click("#new")
        assert click_twice("#start", then="#pass")["moves"] == []
