import contextlib
import io
import json
import os
import queue
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import run
from random_networks import write_network

from optimistree.app.analysis import server
from optimistree.app.analysis.fields import FieldError
from optimistree.app.analysis.options import AnalysisOptions
from optimistree.app.analysis.queries import FIELDS, read_query
from optimistree.app.analysis.settings import Settings
from optimistree.games.go import Game, Player
from optimistree.workers import ThreadPool

ENDLESS = {"maxVisits": 10**7, "reportDuringSearchEvery": 0.01}
# On 7x7, Black owns the top five rows, and White the rest.
WALLS = [[side, f"{column}{row}"] for side, row in (("B", 3), ("W", 2)) for column in "ABCDEFG"]


def query(name="q", size=5, **fields):
    usual = {"moves": [], "rules": "chinese", "maxVisits": 10}
    return {"id": name, "boardXSize": size, "boardYSize": size} | usual | fields


def serve(lines, replies, pool=None, **given):
    options = AnalysisOptions(**{"network": "none", "memory": 2**24, "seed": 1} | given)
    player = Player(Game(), options.for_player(), pool=pool)
    server.Server(options, Settings(), player, replies).serve(lines)


def answers(*lines, **options):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    serve(io.StringIO(text), replies := io.StringIO(), **options)
    return list(map(json.loads, replies.getvalue().splitlines()))


@pytest.fixture
def network(tmp_path):
    return str(write_network(tmp_path / "random.bin.gz"))


@pytest.fixture(params=["rollouts", "network"])
def client(request, network):
    """Of a server on two threads, whose input stays open."""
    replies, (source, sink) = queue.SimpleQueue(), os.pipe()
    stream = SimpleNamespace(write=lambda text: text.strip() and replies.put(text), flush=int)
    options = {"network": network} if request.param == "network" else {}

    def until(condition):
        while not condition(reply := json.loads(replies.get(timeout=120))):
            pass
        return reply

    with contextlib.ExitStack() as stack:
        pool, lines = stack.enter_context(ThreadPool(2)), stack.enter_context(os.fdopen(source))
        options |= {"quit_without_waiting": True}
        thread = threading.Thread(target=serve, args=(lines, stream, pool), kwargs=options)
        thread.start()
        stack.callback(thread.join)
        sent = stack.enter_context(os.fdopen(sink, "w", buffering=1))
        yield SimpleNamespace(send=lambda line: print(json.dumps(line), file=sent), until=until)


@pytest.mark.parametrize(("viewpoint", "sign"), [("BLACK", 1), ("WHITE", -1), ("SIDETOMOVE", -1)])
def test_figures_take_the_viewpoint_and_grids_start_at_the_top(viewpoint, sign):
    asked = query(size=7, initialStones=WALLS, initialPlayer="W", komi=0.5, maxVisits=30)
    overrides = {"reportAnalysisWinratesAs": viewpoint}
    [reply] = answers(asked | {"includeOwnership": True, "overrideSettings": overrides})
    root, rows = reply["rootInfo"], np.reshape(reply["ownership"], (7, 7)).mean(axis=1)
    assert (root["currentPlayer"], root["visits"], reply["isDuringSearch"]) == ("W", 30, False)
    for figures in root, reply["moveInfos"][0]:
        assert sign * (figures["winrate"] - 0.5) > 0.15
        assert sign * figures["scoreLead"] > 5
    assert sign * rows[0] > 0.5 > sign * rows[-1]


@pytest.mark.parametrize("uses_network", [False, True])
def test_barred_moves_are_not_searched_and_stay_in_the_policy(uses_network, network):
    allowed = [{"player": "W", "moves": ["A1", "(4,0)"], "untilDepth": 1}]
    asked = query(moves=[["B", "B4"]], allowMoves=allowed, includePolicy=True, maxVisits=50)
    [reply] = answers(asked, network=network if uses_network else "none")
    assert {"A1", "E5"} >= {each["move"] for each in reply["moveInfos"]} != set()
    policy = np.array(reply["policy"])
    assert (len(policy), np.flatnonzero(policy <= 0).tolist(), policy[6]) == (26, [6], -1)
    assert policy[policy > 0].sum() == pytest.approx(1, abs=1e-4)


def test_moves_that_symmetry_makes_equal_are_all_listed(network):
    stones = [["B", "C3"], ["B", "B3"], ["B", "D3"], ["W", "C2"]]
    asked = query(initialStones=stones, includeMovesOwnership=True, maxVisits=100)
    infos = {each["move"]: each for each in answers(asked, network=network)[0]["moveInfos"]}
    mirrored = [each for each in infos.values() if "isSymmetryOf" in each]
    assert len(mirrored) == sum(move[0] in "DE" for move in infos) > 0
    for each in mirrored:
        twin, mirror = infos[each["isSymmetryOf"]], str.maketrans("ABDE", "EDBA")
        assert each["pv"] == [move.translate(mirror) for move in twin["pv"]]
        assert each["ownership"] == np.reshape(twin["ownership"], (5, 5))[:, ::-1].ravel().tolist()


def test_hashes_tell_positions_apart_and_know_their_mirror_images():
    asked = [query(moves=[["B", move]]) for move in ("B2", "D4", "C3")]
    roots = [reply["rootInfo"] for reply in answers(*asked)]
    assert [len({root[name] for root in roots}) for name in ("thisHash", "symHash")] == [3, 2]


def test_black_stones_alone_are_a_handicap_and_a_ko_may_be_retaken():
    game = read_query(query(initialStones=[["B", "B2"], ["B", "D4"]], komi=0.5), Settings()).game
    assert (game.to_move, game.compensation) == ("w", 2.5)
    ko = [["B", "B1"], ["B", "A2"], ["W", "C1"], ["W", "B2"]]
    [reply] = answers(query(initialStones=ko, moves=[["W", "A1"], ["B", "B1"]]))
    assert reply["turnNumber"] == 2


def test_the_highest_priority_comes_first(client):
    moves = [["B", "C3"], ["W", "B2"]]
    client.send(query(moves=moves, analyzeTurns=[0, 1, 2], priorities=[0, 5, 1], maxVisits=1))
    assert [client.until(bool)["turnNumber"] for _ in range(3)] == [1, 2, 0]


def test_endless_queries_stream_hold_up_no_other_and_can_be_ended(client):
    turns = {"moves": [["B", "pass"], ["W", "B2"]] + [["B", f"E{row}"] for row in (1, 2, 3)]}
    client.send(query("endless", 9, **ENDLESS, **turns, analyzeTurns=list(range(6))))
    assert client.until(lambda reply: reply["turnNumber"] == 1)["isDuringSearch"]
    client.send(query("urgent", 9, priority=1))
    assert not client.until(lambda reply: reply["id"] == "urgent")["isDuringSearch"]

    client.send(action := {"id": "t", "action": "terminate", "terminateId": "endless"})
    assert client.until(lambda reply: "action" in reply) == action
    final = [client.until(lambda reply: not reply["isDuringSearch"]) for _ in range(6)]
    searched = {reply["turnNumber"]: "rootInfo" in reply for reply in final}
    assert (len(searched), searched[1], searched[5]) == (6, True, False)


def test_a_time_limit_ends_a_search():
    [reply] = answers(query(maxVisits=10**9, overrideSettings={"maxTime": 0.05}))
    assert reply["moveInfos"]


def test_each_bad_line_gets_an_error_and_the_rest_go_on(monkeypatch):
    monkeypatch.setattr(server, "MOST_TASKS", 1)
    bad = [
        ("{", None),
        ("[" * 100_000, None),
        ("x" * (server.MAX_LINE + 1), None),
        ('{"id": 1}', None),
        ('{"id": "q", "action": "clear_cache", "x": NaN}', None),
        ({"id": "q", "action": ["dance"]}, "action"),
        ({"id": "q", "action": "terminate"}, "terminateId"),
        (query(size=29), "boardXSize"),
        (query(boardYSize=6), "boardYSize"),
        (query(rules="stone_scoring"), "rules"),
        (query(moves=[["B", "A1"], ["W", "A1"]]), "moves"),
        (query(moves=[["B", "pass"]] * 2001), "moves"),
        (query(initialStones=[["B", "A1"], ["W", "A2"], ["W", "B1"]]), "initialStones"),
        (query(analyzeTurns=[1]), "analyzeTurns"),
        (query(moves=[["B", "A1"]], analyzeTurns=[0, 1]), "analyzeTurns"),
    ]
    *errors, warning, good = answers(*(line for line, _ in bad), "", query("good", typo=1))
    assert [(each.get("field"), "error" in each) for each in errors] == [(f, True) for _, f in bad]
    assert (warning["field"], "warning" in warning, good["rootInfo"]["visits"]) == (
        "typo",
        True,
        10,
    )


ATOMS = st.sampled_from([None, True, -1, 0, 2, 0.5, 10**400, "", "B", "A1", "pass", "(9,9)", "{"])
KEYS = st.sampled_from(["player", "moves", "untilDepth", "maxTime", "ko", "scoring"])


@settings(max_examples=150)
@given(
    st.sampled_from(sorted(FIELDS)),
    st.recursive(ATOMS, lambda part: st.lists(part, max_size=3) | st.dictionaries(KEYS, part)),
)
def test_any_value_of_a_field_is_read_or_refused_by_name(name, value):
    try:
        assert read_query(query(**{name: value}), Settings()).game.size == 5
    except FieldError as error:
        assert error.field in (name, "boardYSize", "maxTime")


@pytest.mark.slow
def test_it_takes_the_command_line_that_clients_give_katago(network, tmp_path):
    config = tmp_path / "analysis.cfg"
    config.write_text("# maxVisits = 1\nmaxVisits = 3  # few\nnumSearchThreads=8\n")
    asked = {key: value for key, value in query().items() if key != "maxVisits"}
    done = run(
        *("analysis", "-model", network, "-config", config, "-human-model", "x", "--workers=1"),
        *("-override-config", "homeDataDir=/a b,analysisPVLen=1", "-analysis-threads", "2"),
        text=f'{{"id":"v","action":"query_version"}}\n{json.dumps(asked)}\n',
    )
    version, reply = map(json.loads, done.stdout.splitlines())
    assert (version["version"], reply["rootInfo"]["visits"], done.returncode) == ("1.16.4", 3, 0)
    assert "ready to begin handling requests" in done.stderr
