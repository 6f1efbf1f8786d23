"""Who may use the server, and what it does with bad requests."""

import json

import pytest
from damage import SGF, damaged
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from web_page import Page


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "[::1]:9", "origin": "http://[::1]:9"}, 200),
        ({"host": "example.invalid:8361"}, 403),
        ({"host": "localhost.example.invalid"}, 403),
        ({"host": "example.invalid@localhost"}, 403),
        ({"origin": "http://example.invalid"}, 403),
        ({"origin": "http://localhost:9999"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(headers, status):
    page = Page()
    assert page.client.get("/api/table", headers=headers).status_code == status
    assert page.client.post("/api/sgf", content="(;SZ[3])", headers=headers).status_code == status
    assert page["size"] == (3 if status == 200 else 5)


def test_beyond_loopback_everything_needs_the_token():
    visitor = Page().visitor("secret", "go.example.invalid")
    for path in ("/", "/api/table", "/api/sgf", "/api/games", "/?token=", "/?token=x", "/?token=é"):
        assert visitor.get(path).status_code == 401
    assert "token" not in str(visitor.get("/?token=secret").url)
    assert visitor.get("/api/table").status_code == 200


def test_a_tab_that_has_fallen_behind_changes_nothing():
    page = Page()
    game, node = page["game"], page["node"]
    page.play("C3")
    assert "not your turn" in page.ask("play", point="B2").text
    assert page.ask("delete", node=node).status_code == 409
    page.do("new")
    page.play("E5")
    assert page.ask("undo", game=game).status_code == 409
    assert page["moves"] == [["b", "E5"]]


def test_a_bad_file_or_request_loses_nothing():
    page = Page()
    page.play("C3")
    for content, status in ((b"hello", 400), (b" " * (10 * 2**20 + 1), 413)):
        assert page.client.post("/api/sgf", content=content).status_code == status
    for terms in ({"size": 20}, {"level": 0}, {"komi": "nan"}, {"handicap": 81}, {"rules": "x"}):
        assert page.ask("new", **terms).status_code == 400
    for key in ("../1", "absent", "absent.sgf", ""):
        assert page.ask("load", key=key).status_code == 400
    assert page["moves"] == [["b", "C3"]]


ANY = st.sampled_from([None, True, -1, 0, 2, 19, 10**30, 0.5, 1e999, "", "b", "A1", "\ud800", []])
FIELDS = "size colour handicap komi level rules point number on target index corners text key"
ACTIONS = "new load undo step go_to_move go_to retry choose reviewing region comment play play_on"
BODIES = st.fixed_dictionaries(
    {"action": st.sampled_from(ACTIONS.split()), "game": st.just("GAME"), "node": st.just("NODE")},
    optional=dict.fromkeys(FIELDS.split(), ANY),
)
BYTES = BODIES.map(lambda body: json.dumps(body).encode())
REQUESTS = st.tuples(st.just("sgf"), SGF) | st.tuples(st.just("act"), BYTES | damaged(BYTES))


@pytest.fixture
def page():
    return Page()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(requests=st.lists(REQUESTS, max_size=5))
def test_any_request_is_done_or_changes_nothing(page, requests):
    page.open("(;SZ[3];B[bb])")
    for path, body in requests:
        before = page.shared.view
        body = body.replace(b"GAME", page["game"].encode()).replace(b"NODE", b"%d" % page["node"])
        status = page.client.post(f"/api/{path}", content=body).status_code
        assert status == 200 or (status < 500 and page.shared.view is before)
    assert Page().sgf() == page.sgf()
