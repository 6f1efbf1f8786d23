"""Random clicks in real Chromium, with reloads, and with servers that are killed."""

import random

import pytest
from browsers import LAPTOP, needs_chromium, open_file, settle, spot
from playwright.sync_api import expect
from programs import start
from sgfmill import sgf

from optimistree.games.go.records.tree import path_to, walk

pytestmark = [needs_chromium, pytest.mark.slow]

GAME = "(;SZ[5]KM[0.5];B[aa]C[first](;W[cc];B[ee];W[bd])(;W[bb]C[second]))"
# All but Undo and Delete, which are meant to remove moves.
BUTTONS = """first back forward last to_game to_match pass resign accept again analysing reviewing
    reviewing region promote switch_side"""
CLICKABLE = ", ".join(["#tree g", "#mistakes button", *(f"#{name}" for name in BUTTONS.split())])


def contents(page):
    """Each line of play that is not the engine's advice, each comment, and each evaluation."""
    found = set()
    for node in walk(sgf.Sgf_game.from_bytes(page.request.get(page.url + "api/sgf").body()).root):
        comments = [each.get("C") if each.has_property("C") else "" for each in path_to(node)]
        moves = tuple(each.get_move() for each in path_to(node))
        if not any(comment.startswith("Better than") for comment in comments):
            found.add(("move", moves))
        found |= {("comment", moves, word) for word in comments[-1].split() if word[0] == "#"}
        if node.has_property("OTEV") and not node.has_property("PL"):  # that can be changed
            found.add(("review", moves))
    return found


def click(page, dice):
    """Return what it has to leave in the file, if anything."""
    kind = dice.choice(["board"] * 4 + ["button"] * 8 + ["comment"] * 2 + ["play on", "away"])
    if kind == "board":
        page.mouse.click(*spot(page, dice.randrange(5), dice.randrange(5)))
    elif kind == "button":
        targets = page.locator(CLICKABLE).filter(visible=True)
        targets.evaluate_all(
            "(all, share) => all[Math.floor(share * all.length)]"
            ".dispatchEvent(new MouseEvent('click', { bubbles: true }))",
            dice.random(),
        )
    elif kind == "comment":
        page.click("#comment")
        page.keyboard.press("Control+End")
        page.keyboard.type(f" {(word := f'#{dice.randrange(10**6)}')} ")
        return word
    elif kind == "play on" and page.is_visible("#play_on"):
        page.press("#play_on", "Enter")
        page.select_option("#branch [name=colour]", dice.choice("bw"))
        page.press("#start-branch", "Enter")
        page.keyboard.press("Escape")
    elif kind == "away":
        open_file(page, "(;SZ[5])", "other.sgf")
        page.press("#games", "Enter")
        page.locator("#entries button", has_text="mine.sgf").press("Enter")
    return None


@pytest.mark.parametrize("seed", [1, 2])
def test_no_move_comment_or_review_is_lost(visit, seed):
    dice, port, page, known, words = random.Random(seed), 0, None, set(), set()
    for _ in range(3):
        with start("web", f"--port={port}", "--workers=1", "--playouts=20") as server:
            try:
                url = server.stdout.readline().strip()
                if page is None:
                    port, page = url.split(":")[2].strip("/"), visit(url, **LAPTOP)
                    # Refuse to replace a review, and agree to all else.
                    page.add_init_script("confirm = (text) => !text.startsWith('Replace')")
                    open_file(page, GAME, "mine.sgf")
                    page.click("#reviewing")
                    expect(page.locator("#reviewing")).to_have_text("Review again")
                page.reload()
                expect(page.locator("#status")).not_to_be_empty()
                expect(page.locator("#compiling")).to_be_hidden()
                for _ in range(30):
                    if page.is_hidden("#tools"):
                        page.press("#editing", "Enter")
                    words.add(click(page, dice))
                    if dice.random() < 0.15:
                        page.reload()
                        expect(page.locator("#status")).not_to_be_empty()
                    page.locator("#comment").blur()
                    settle(page)
                    now = contents(page)
                    assert now >= known
                    assert {each[2] for each in now if each[0] == "comment"} >= words - {None}
                    known = now
            finally:
                server.kill()
            assert "Traceback" not in server.communicate()[1]
    assert {each[0] for each in known} == {"move", "comment", "review"}
