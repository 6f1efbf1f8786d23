"""The server's answers, with no engine behind it."""

import base64
import json

import pytest
from damage import SGF, damaged
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimistree.app.common.errors import UserError
from optimistree.app.common.options import GoOptions
from optimistree.app.common.saves import resume_game
from optimistree.app.web import store
from optimistree.app.web.guard import Guard
from optimistree.app.web.server import NewGame, make_app, new_state
from optimistree.app.web.shared_state import SharedState
from optimistree.games.go.review.mistakes import Evaluation


@pytest.fixture
def shared(tmp_path):
    return SharedState(new_state(NewGame(action="new", size=5)), tmp_path / "state.json")


def client(shared, token=None, host="localhost:8361"):
    app = Guard(make_app(shared, GoOptions(), lambda: True), token)
    return TestClient(app, base_url=f"http://{host}")


def restarted(folder):
    return SharedState(store.load(folder / "state.json"), folder / "state.json")


def act(shared, action, **details):
    body = {"action": action, "edition": shared.view["edition"], **details}
    return client(shared).post("/api/act", json=body)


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
def test_foreign_hosts_and_origins_are_refused(shared, headers, status):
    assert client(shared).get("/api/table", headers=headers).status_code == status
    assert (
        client(shared).post("/api/sgf", content="(;SZ[3])", headers=headers).status_code == status
    )
    assert shared.view["size"] == (3 if status == 200 else 5)


def test_beyond_loopback_everything_needs_the_token(shared):
    visitor = client(shared, "secret", "go.example.invalid")
    for path in ("/", "/api/table", "/api/sgf", "/?token=", "/?token=wrong", "/?token=é"):
        assert visitor.get(path).status_code == 401
    assert "token" not in str(visitor.get("/?token=secret").url)
    assert visitor.get("/api/table").status_code == 200


def test_a_tab_that_has_fallen_behind_changes_nothing(shared):
    old = shared.view["edition"]
    assert act(shared, "play", point="C3").status_code == 200
    assert act(shared, "undo", edition=old).status_code == 409
    assert "not your turn" in act(shared, "play", point="B2").text
    assert shared.view["moves"] == [["b", "C3"]]


def test_a_bad_file_or_request_loses_nothing(shared):
    act(shared, "play", point="C3")
    for content, status in ((b"hello", 400), (b" " * (10 * 2**20 + 1), 413)):
        assert client(shared).post("/api/sgf", content=content).status_code == status
    for terms in ({"size": 20}, {"level": 0}, {"komi": "nan"}, {"handicap": 81}, {"rules": "x"}):
        assert act(shared, "new", **terms).status_code == 400
    assert shared.view["moves"] == [["b", "C3"]]


def test_a_record_that_goes_wrong_is_shown_up_to_there_and_saved_whole(shared):
    content = b"(;SZ[5];B[cc];W[bb](;B[bb])(;B[dd]))"
    view = client(shared).post("/api/sgf", content=content).json()
    assert (view["cursor"], "move 3, by Black" in view["notice"]) == (2, True)
    assert client(shared).get("/api/sgf").content == content


@pytest.mark.parametrize("action", ["new", "play_on", "open"])
def test_a_replaced_game_comes_back_with_its_review_even_after_a_restart(shared, tmp_path, action):
    client(shared).post("/api/sgf?name=mine.sgf", content="(;SZ[5]C[hi];B[cc](;W[bb])(;W[dd]))")
    with shared.changing() as state:
        state.evaluations = {n: Evaluation(1 / (n + 1), -n, ["A1"]) for n in range(3)}
        state.reviewed = True
    act(shared, "go_to", number=1)
    before, file = shared.view, client(shared).get("/api/sgf").content
    client(shared).post("/api/sgf", content="(;SZ[3])") if action == "open" else act(shared, action)
    act(shared, "new")
    shared = restarted(tmp_path)
    [key] = (k for k, title in shared.view["earlier"].items() if "mine.sgf, 2 moves, rev" in title)
    after = act(shared, "go_back", game=key).json()
    assert (after["cursor"], after["mistakes"]) == (1, before["mistakes"])
    assert (client(shared).get("/api/sgf").content, key in after["earlier"]) == (file, False)
    assert act(shared, "go_back", game="../state").status_code == 400


def test_a_game_that_cannot_be_kept_is_not_replaced(shared, tmp_path):
    (tmp_path / "state").write_text("in the folder's place")
    act(shared, "play", point="C3")
    assert "cannot be kept" in act(shared, "new").text
    assert shared.view["moves"] == [["b", "C3"]]


def test_the_page_erases_no_move_that_was_made_in_a_terminal(shared):
    act(shared, "play", point="C3")
    terminal = resume_game(None, None)
    terminal.record.game.play("w", (0, 0))
    terminal.save()
    assert act(shared, "go_to", number=1).json()["notice"] == ""
    assert "changed elsewhere" in act(shared, "resign").json()["notice"]
    assert b";B[cc];W[ae]" in terminal.path.read_bytes()
    assert b"RE[W+R]" in shared.state.saved.path.read_bytes()


def test_the_state_of_the_first_release_opens_with_its_komi(tmp_path):
    game = b"(;FF[4]CA[UTF-8]GM[1]KM[50]PB[Human]PW[optimistree level 3]RU[Chinese]SZ[9];B[ee])\n"
    state = """{"format": 1, "sgf": "%s", "opened": %s, "rules": "Chinese", "file": "a.sgf",
        "human": "b", "level": 3, "cursor": 1, "toggled": [], "reviewed": false,
        "evaluations": {"1": {"win_rate": 0.1, "lead": -40.0, "line": ["C3"]}}}"""
    for opened in ("true", "false"):
        (tmp_path / "state.json").write_text(state % (base64.b64encode(game).decode(), opened))
        view = restarted(tmp_path).view
        assert (view["komi"], view["moves"], view["level"]) == (50, [["b", "E5"]], 3)


def test_a_damaged_state_file_is_left_alone(tmp_path):
    (tmp_path / "1.json").write_text('{"format": 1}')
    with pytest.raises(UserError, match="damaged"):
        store.load(tmp_path / "1.json")


def test_two_servers_keep_apart():
    with store.own_file() as first, store.own_file() as second:
        assert first != second


STEPS = st.fixed_dictionaries(
    {
        "action": st.sampled_from(
            [
                "play",
                "play",
                "play",
                "toggle",
                "undo",
                "resign",
                "accept",
                "resume",
                "play_on",
                "go_to",
            ]
        ),
        "point": st.sampled_from(["A1", "B2", "C3", "pass", "pass", "Z9"]),
        "number": st.integers(-1, 5),
    }
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEPS, min_size=5, max_size=12), colour=st.sampled_from("bw"))
def test_whatever_is_done_a_restart_shows_the_same(shared, tmp_path, steps, colour):
    visitor = client(shared)
    visitor.post("/api/act", json={"action": "new", "size": 3, "colour": colour})
    for step in steps:
        answer = visitor.post("/api/act", json=step | {"edition": shared.view["edition"]})
        assert answer.status_code in (200, 400)
        if shared.state.engine_to_move:
            with shared.changing() as state:
                state.answer(None, resigns=False)
        again = restarted(tmp_path).view
        assert (
            again | {key: shared.view[key] for key in ("run", "serial", "edition")} == shared.view
        )


ANY = st.sampled_from([None, True, -1, 0, 2, 19, 10**30, 0.5, 1e999, "", "b", "A1", "\ud800", []])
FIELDS = ("size", "colour", "handicap", "komi", "level", "rules", "point", "number", "on")
ACTIONS = st.sampled_from(["new", "new", "go_to", "reviewing", "analysing"])
BODIES = STEPS | st.fixed_dictionaries({"action": ACTIONS}, optional=dict.fromkeys(FIELDS, ANY))
BYTES = BODIES.map(lambda body: json.dumps(body | {"edition": "EDITION"}).encode())
REQUESTS = st.tuples(st.just("sgf"), SGF) | st.tuples(st.just("act"), BYTES | damaged(BYTES))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(requests=st.lists(REQUESTS, max_size=5))
def test_any_request_is_done_or_changes_nothing(shared, tmp_path, requests):
    visitor = client(shared)
    visitor.post("/api/sgf", content="(;SZ[3];B[bb])")
    for path, body in requests:
        before = shared.view
        body = body.replace(b"EDITION", before["edition"].encode())
        answer = visitor.post(f"/api/{path}", content=body)
        assert answer.status_code == 200 or (answer.status_code < 500 and shared.view is before)
    assert visitor.get("/api/sgf").status_code == 200
    assert store.load(tmp_path / "state.json").game.moves == shared.state.game.moves
