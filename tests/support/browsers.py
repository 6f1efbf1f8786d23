"""The page in real Chromium, against the real command."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect
from programs import start

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}

needs_chromium = pytest.mark.skipif(not CHROMIUM and not os.getenv("CI"), reason="needs Chromium")
expect.set_options(timeout=60_000)


@contextlib.contextmanager
def serving(*options, port=0):
    with start("web", f"--port={port}", "--workers=1", *options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]


def new_game(page, **fields):
    before = state(page)["game"]
    page.click("#new")
    for name, value in fields.items():
        field = page.locator(f"#setup [name={name}]")
        field.select_option(value) if name in ("colour", "rules") else field.fill(str(value))
    with page.expect_response("**/api/act"):
        page.click("#start")
    assert state(page)["game"] != before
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


def settle(page):
    """Wait for the answers to all that the page has asked."""
    page.evaluate("import('./api.js').then((api) => api.settled())")


def open_file(page, content, name="game.sgf"):
    page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content.encode()})
    settle(page)
