"""The page with an engine behind it."""

import dataclasses
import functools
import hashlib
import http.server
import threading

import pytest
from programs import wait_until
from random_networks import write_network
from web_page import Page

from optimistree.app.common.networks import NETWORKS, RECOMMENDED

# Black's move should have taken the vital point, B7, and White then lives with it.
BLUNDER = """(;SZ[7]KM[7.5]
AW[da][ab][bb][cb][db][ee][fe][ge][af][bf][cf][df][ef][gf][bg][dg][fg]
AB[ea][eb][ac][bc][cc][dc][ec][bd][dd][ed][fd][gd][ae][be][ce][de];B[gb];W[ba])"""
# Black has the left, with a dead white stone in it, and a prisoner.
ENDED = """(;SZ[5]KM[0.5]RU[%s]HA[2]PB[Human]PW[optimistree level 1]
AB[ca][cb][cc][cd][ce][ae]AW[da][db][dc][dd][de][ab][aa]PL[B];B[ba];W[];B[bb];W[];B[ac]
;W[bd];B[];W[])"""


@pytest.mark.parametrize("level", [1, 4, 5])
def test_the_page_shows_who_is_ahead_at_a_low_level(level):
    with Page(seed=1).thinking() as page:
        page.do("new", size=9, handicap=9, level=level)
        page.wait_for("moves")
    win_rate, lead = page["evaluations"][0]
    assert (win_rate > 0.9, lead > 50, page.shared.search["visits"]) == (True, True, 200)
    assert page.shared.search["position"] != page["position"]


def test_level_1_does_not_repeat_its_games():
    openings = set()
    with Page(seed=1).thinking() as page:
        for _ in range(4):
            page.do("new", size=9, colour="w", level=1)
            openings.add(page.wait_for("moves")[0][1])
    assert len(openings) > 1


def test_a_stopped_review_goes_on_and_a_retry_is_judged():
    page = Page(playouts=300, seed=1)
    page.open(BLUNDER)
    page.review([0.9], best="B7", stopped=True)
    with page.thinking():
        page.do("reviewing", on=True)
        page.wait_for("reviewed")
        [mistake] = page["mistakes"]
        assert (mistake["move"], page["evaluations"][0]) == ("G6", (0.9, 0))
        for point, is_mistake in (("B7", False), ("G7", True)):
            page.do("retry", target=mistake["node"])
            page.play(point)
            wait_until(lambda: page["retry"]["judgement"])
            assert page["retry"]["judgement"]["is_mistake"] == is_mistake


@pytest.mark.parametrize(
    ("rules", "black", "white", "result"),
    [
        ("Chinese", {"territory": 6, "stones": 9}, {"stones": 5, "handicap": 2}, "B+2.5"),
        ("Japanese", {"territory": 6, "prisoners": 3}, {"prisoners": 0}, "B+3.5"),
    ],
)
def test_a_count_has_its_parts_and_comes_back_with_the_file(rules, black, white, result):
    with Page(seed=1).thinking() as page:
        page.open(ENDED % rules)
        if not page.wait_for("count")["dead"][1][1]:
            page.do("toggle", point="B2")
        points = {"b": black, "w": {"territory": 5, "komi": 0.5} | white}
        assert (page["count"]["points"], page["count"]["result"]) == (points, result)
        page.do("toggle", point="D3")
        changed = page["count"]
        page.do("accept")
        page.open(page.sgf())
        assert (page.wait_for("count"), page["result"]) == (changed, changed["result"])


def test_a_corner_problem_is_answered_in_the_corner():
    with Page(playouts=1000, seed=1).thinking() as page:
        page.open("(;SZ[19]AW[ar][br][cr][dr][ds]AB[aq][bq][cq][dq][eq][er][es])")
        page.do("play_on", colour="w", level=10)
        assert page.wait_for("moves") == [["b", "B1"]]


def test_a_network_is_used_as_soon_as_it_is_downloaded(tmp_path, monkeypatch):
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    content = write_network(tmp_path / "later.bin.gz").read_bytes()
    with http.server.HTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, digest = f"http://127.0.0.1:{server.server_port}/a.bin.gz", hashlib.sha256(content)
        served = dataclasses.replace(NETWORKS[RECOMMENDED], url=url, sha256=digest.hexdigest())
        monkeypatch.setitem(NETWORKS, RECOMMENDED, served)
        monkeypatch.setenv("no_proxy", "*")
        with Page(playouts=3).thinking() as page:
            page.client.post("/api/network")
            assert "answers 404" in page.wait_for("notice")
            (tmp_path / "a.bin.gz").write_bytes(content)
            page.client.post("/api/network")
            assert page.wait_for("network") == "a.bin.gz"
            page.do("new", size=5, colour="w")
            page.wait_for("moves")
            assert (page["level"], page.shared.search["visits"]) == (11, 3)
        server.shutdown()
