"""Whole games in real Chromium, against the real command."""

import contextlib
import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from programs import start

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.getenv("CI"), reason="needs Chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextlib.contextmanager
def serving(*options, port=0):
    with start("web", f"--port={port}", "--workers=1", *options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.fixture
def visit(browser):
    contexts, faults = [], []

    def visit(url, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request))
        page.on("dialog", lambda dialog: dialog.accept())
        assert "frame-ancestors 'none'" in page.goto(url).headers["content-security-policy"]
        expect(page.locator("#status")).not_to_be_empty()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def new_game(page, **fields):
    before = state(page)["edition"]
    page.click("#new")
    for name, value in fields.items():
        field = page.locator(f"[name={name}]")
        field.select_option(value) if name in ("colour", "rules") else field.fill(str(value))
    with page.expect_response("**/api/act"):
        page.click("#start")
    assert state(page)["edition"] != before
    expect(page.locator(".coordinate")).to_have_count(2 * fields["size"])


def state(page):
    return page.request.get(page.url + "api/table").json()


def spot(page, row, column):
    page.locator("#board").scroll_into_view_if_needed()
    return page.evaluate(
        """([x, y]) => { const at = new DOMPoint(x, y).matrixTransform(board.getScreenCTM());
                         return [at.x, at.y]; }""",
        [column, state(page)["size"] - 1 - row],
    )


def expect_moves(page, count):
    expect(page.locator("#number")).to_have_text(f"Move {count} of {count}")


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
        expect(page.locator("#status")).to_contain_text("White wins by 49.5")
        page.mouse.click(*spot(page, *np.argwhere(np.array(state(page)["stones"]) < 0)[0].tolist()))
        expect(page.locator(".stone.w.dead").first).to_be_visible()
        changed = state(page)["count"]["result"]
        page.click("#accept")
        expect(page.locator("#play_on")).to_be_visible()
        with page.expect_download() as download:
            page.click("#save")
        assert f"RE[{changed}]" in download.value.path().read_text()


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
        page.touchscreen.tap(*spot(page, 3, 3))
        expect(page.locator(".candidate.best")).to_be_visible()
        expect(page.locator("#speed")).to_have_text(re.compile(r"[1-9].* rollouts/s · 1 worker"))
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
    with serving("--playouts=50", port=url.split(":")[2].strip("/")):
        expect(first.locator("#error")).to_be_hidden()
        second.reload()
        second.click("#pass")
        expect_moves(first, 4)


def test_a_file_is_reviewed_stepped_through_and_played_on_and_its_text_stays_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    game = f"(;SZ[7]KM[7.5]PB[{markup}];B[dd]C[{markup}];W[aa];B[ag];W[dc];B[ga];W[cd])"
    (tmp_path / "game.sgf").write_text(game)
    with serving("--playouts=1000") as url:
        page = visit(url)
        page.set_input_files("#file", tmp_path / "game.sgf")
        expect(page.locator("#player-b b")).to_have_text(markup)
        page.click("#reviewing")
        expect(page.locator("#mistakes button").first).to_be_visible()
        expect(page.locator("#reviewing")).to_have_text("Review game")
        assert "SBKV" in page.request.get(url + "api/sgf").text()
        page.locator("#mistakes button").first.click()
        expect(page.locator(".better")).to_be_visible()
        page.keyboard.press("Home")
        expect(page.locator("#back")).to_be_disabled()
        page.keyboard.press("End")
        expect(page.locator("#forward")).to_be_disabled()
        page.evaluate(  # both before the server can answer the first
            "for (const key of ['Home', 'PageDown']) "
            "document.dispatchEvent(new KeyboardEvent('keydown', { key }))"
        )
        expect(page.locator("#comment")).to_have_text(markup)
        assert page.locator("main img").count() == 0
        page.click("#play_on")
        expect_moves(page, 1)
        page.mouse.click(*spot(page, 2, 2))
        expect_moves(page, 3)
        assert state(page)["moves"][:2] == [["b", "D4"], ["w", "C3"]]
        page.select_option("#earlier", index=1)
        expect(page.locator("#comment")).to_have_text(markup)
        expect(page.locator("#mistakes button").first).to_be_visible()
        expect(page.locator("#earlier")).to_contain_text("Your 7x7 game, 3 moves")


def test_a_double_click_does_not_reach_the_button_that_comes_next(visit, tmp_path):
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

    (tmp_path / "game.sgf").write_text("(;SZ[5];B[cc];W[])")
    with serving("--playouts=50") as url:
        page = visit(url)
        page.set_input_files("#file", tmp_path / "game.sgf")
        page.click("#play_on")
        expect(page.locator("#status")).to_contain_text("Your move")
        assert click_twice("#pass", then="#accept")["phase"] == "scoring"
        assert click_twice("#accept", then="#play_on")["phase"] == "over"
        page.click("#new")
        assert click_twice("#start", then="#pass")["moves"] == []
