"""What each client sends, and what it needs back."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import programs
import pytest
from programs import OPTIMISTREE, needs_ray, start
from scripts import replies, transcript

from optimistree.app.common.gtp_client import GtpClient, RefusalError
from optimistree.games.go.records.record import read_record

NODE_MODULES = Path(__file__).parents[3] / ".venv/node/node_modules"
MOVE = r"(?:[A-T]\d+|pass)"
LEELA = rf"info move {MOVE} visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv(?: {MOVE})+"
KATA_SCORE = r"winrate [01]\.\d+ scoreMean -?[\d.]+ scoreStdev [\d.]+ scoreLead -?[\d.]+"
KATA = rf"info move {MOVE} visits \d+ {KATA_SCORE} prior [\d.]+ lcb [\d.]+ order \d+ pv(?: {MOVE})+"
WALLS = "; ".join(
    f"play b {b}; play w {w}"
    for b, w in zip(
        ["A4", "B4", "C4", "D4", "E4", "F4", "G4"],
        ["A3", "B3", "C3", "D3", "E3", "F3", "G3"],
        strict=True,
    )
)


def all_succeed(answers):
    assert [answer for answer in answers if answer[0] != "="] == []
    return answers


@pytest.mark.skipif(
    not (shutil.which("node") and NODE_MODULES.exists()) and not os.getenv("CI"),
    reason="needs Node.js, and: npm install --prefix .venv/node @sabaki/gtp",
)
def test_sabakis_own_library():
    script = Path(programs.__file__).with_name("sabaki_client.js")
    command = ["node", script, *OPTIMISTREE, "gtp", "--playouts=500"]
    environment = os.environ | {"NODE_PATH": str(NODE_MODULES)}
    seen = json.loads(subprocess.check_output(command, env=environment, timeout=200))
    assert (seen["name"], seen["errors"]) == ("optimistree", [])
    assert all(re.fullmatch(rf"{KATA}( {KATA})*", line) for line in seen["analysis"])
    assert seen["history"][2:] == [{"name": "play", "args": ["B", seen["move"].split()[1]]}]
    assert re.search(r"HA\[2\]KM\[0.5\].*;W\[ee\];B\[..\]\)", seen["sgf"])


def test_lizzie_gets_a_stream_that_stops_on_any_line_and_starts_again():
    with start("gtp", "--workers=2") as process:
        for number, stop in ((1, "\n"), (2, "# nothing\n"), (3, None)):
            print(f"{number} lz-analyze 1", file=process.stdin, flush=True)
            assert process.stdout.readline() == f"={number}\n"
            assert re.fullmatch(rf"{LEELA}( {LEELA})*\n", process.stdout.readline())
            print(stop, end="", file=process.stdin, flush=True) if stop else process.stdin.close()
            while (line := process.stdout.readline()) != "\n":
                assert line.startswith("info ")
        assert (process.wait(30), process.stdout.read()) == (0, "")


@pytest.mark.parametrize("side", ["b", "w"])
def test_cgos_gets_ownership_from_the_top_left_for_the_side_to_move(side):
    script = (
        f"boardsize 7; komi 0.5; {WALLS}; kata-genmove_analyze {side} ownership true rootInfo true"
    )
    head, line, move = replies(script, playouts=3000)[-1].split("\n")
    assert (head, bool(re.fullmatch(f"play {MOVE}", move))) == ("=", True)
    found = re.fullmatch(rf"(?:{KATA} )+rootInfo visits 3000 {KATA_SCORE} ownership (.*)", line)
    ownership, sign = list(map(float, found[1].split())), 1 if side == "b" else -1
    assert len(ownership) == 49
    assert sign * ownership[10] > 0.25 > -0.25 > sign * ownership[45]
    moves = re.findall(r"move \S+ visits (\d+) .*? scoreLead (\S+)", line)
    lead = sum(int(visits) * float(lead) for visits, lead in moves) / 3000
    assert lead == pytest.approx(sum(ownership) - sign * 0.5, abs=0.5)


def test_allow_and_avoid():
    def moves(terms):
        line = replies(f"boardsize 3; lz-genmove_analyze b {terms} minmoves 99; undo; genmove b")
        return set(re.findall(r"move (\S+)", line[1])), line[-1]

    assert moves("allow b A1,C3 1")[0] == {"A1", "C3"}
    assert len(moves("avoid b B2,pass 1")[0] - {"B2", "pass"}) == len(moves("avoid w A1 9")[0]) - 2
    script = "boardsize 3; komi 7.5; lz-analyze b 1 allow b A1 1; genmove b"
    assert replies(script, playouts=3000)[-1] == "= B2"


def test_avoid_reaches_as_deep_as_it_is_told():
    answer = replies("boardsize 3; lz-genmove_analyze b avoid w B2 2 allow b A1 1", playouts=3000)
    assert re.search(r"pv A1 (\S+)", answer[1])[1] != "B2"


def test_gogui_menu_entries_work():
    menu = [entry.split("/") for entry in replies("gogui-analyze_commands")[0][2:].split("\n")]
    for kind, _, command in menu:
        text = all_succeed(replies(f"boardsize 7; {WALLS}; {command.replace('%m', 'w')}"))[-1][2:]
        if kind == "dboard":
            grid = [list(map(float, row.split())) for row in text.split("\n")]
            assert (len(grid), grid[1][3] > 0 > grid[6][3]) == (7, True)


def test_gogui_can_interrupt_a_move():
    answers = replies("boardsize 9; genmove b; # interrupt; name", playouts=None, seconds=9999)
    assert re.fullmatch(f"= {MOVE}", answers[1])


def test_kgs():
    script = (
        "kgs-rules japanese; kgs-time_settings byoyomi 60 10 3; boardsize 7; komi 0.5; "
        f"{WALLS}; play w D6; play b D7; play b C6; play b E6; time_left b 10 3; play w pass; "
        "play b pass; final_status_list dead; final_score; kgs-genmove_cleanup b; kgs-game_over"
    )
    dead, score, move, _ = all_succeed(replies(script, playouts=1000))[-4:]
    assert (dead, score) == ("= D6", "= B+4.5")
    assert move != "= pass"


@pytest.mark.parametrize(
    "settings",
    [
        "time_settings 0 1 0",
        "time_settings 10 0 0",
        "time_settings 0 1 1",
        "kgs-time_settings canadian 0 1 5",
        "kgs-time_settings byoyomi 0 1 1",
        "kata-time_settings fischer-capped 1 1 2 -1",
    ],
)
def test_gtp2ogs_and_the_clock_sets_the_time_of_a_move(settings):
    """With no clock, the first move would take hours."""
    limit = {"playouts": 50} if settings.endswith("0 1 0") else {"playouts": None, "seconds": 9999}
    turn = f"{settings}; time_left black 0 0; time_left white 1 0; genmove black"
    script = f"{settings}; boardsize 9; clear_board; genmove black; play white pass; {turn}; "
    text = transcript(script.replace("; ", "\r\n"), **limit)
    assert len(all_succeed(text.split("\n\n")[:-1])) == 9


@needs_ray
def test_a_move_on_a_clock_does_not_wait_for_ray(tmp_path):
    log = tmp_path / "log"
    with start("gtp", "--backend=ray", "--log", log) as process:
        process.communicate("boardsize 9\ntime_settings 3 0 0\ngenmove b\n", timeout=200)
    assert "on 1 worker;" in log.read_text()


def test_a_bot_keeps_a_log_and_each_game(tmp_path):
    options = {
        "log": tmp_path / "log",
        "save_games": tmp_path / "games",
        "name": "Bot]",
        "version": "0.17",
    }
    script = "name; version; boardsize 5; genmove b; play w resign; clear_board; play b A1; quit"
    assert replies(script, **options)[:2] == ["= Bot]", "= 0.17"]
    records = map(read_record, (tmp_path / "games").iterdir())
    assert {(r.names["b"], r.result, len(r.game.moves)) for r in records} == {
        ("Bot]", "B+R", 1),
        ("", "", 1),
    }
    stamped = re.findall(
        r"^\d{4}-\d\d-\d\d \S+ ([<>#]) (.*)", (tmp_path / "log").read_text(), re.MULTILINE
    )
    assert stamped[:2] == [("<", "name"), (">", "= Bot]")]
    assert "50 rollouts" in dict(stamped)["#"]


def test_loadsgf_and_printsgf(tmp_path):
    file, copy = tmp_path / "a game.sgf", tmp_path / "copy.sgf"
    file.write_text("(;SZ[5]KM[3]RU[Japanese];B[cc];W[bb];W[dd]C[mine])")
    script = f"loadsgf {file} 3; printsgf; loadsgf {file}; printsgf {copy}; printsgf {file}; "
    script += f"loadsgf {tmp_path}"
    turn, text, last, _, refused, folder = replies(script)
    assert (turn, last) == ("= white", "= black")
    assert "KM[3]RU[Japanese]SZ[5];B[cc];W[bb]" in text
    assert read_record(copy).game.moves == read_record(file).game.moves
    assert ("exists already" in refused, "mine" in file.read_text()) == (True, True)
    assert folder.startswith("? cannot load file")


def test_printsgf_leaves_its_own_file_alone_once_it_has_been_edited(tmp_path):
    file = tmp_path / "game.sgf"
    with contextlib.closing(GtpClient(shlex.join([*OPTIMISTREE, "gtp"]), 200)) as engine:
        for command in (f"printsgf {file}", "play b D4", f"printsgf {file}"):
            engine.send(command)
        assert len(read_record(file).game.moves) == 1
        file.write_text("(;C[mine])")
        with pytest.raises(RefusalError, match="exists already"):
            engine.send(f"printsgf {file}")
    assert file.read_text() == "(;C[mine])"
