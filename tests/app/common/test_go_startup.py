"""The interfaces while the kernels compile, which a stand-in makes last as long as a test likes."""

import gc
import json
import signal
import subprocess
import sys
import urllib.request

import psutil
import pytest
from programs import is_gone, needs_signals, wait_until

from optimistree.app.common.go_startup import COMPILING, open_player
from optimistree.app.common.options import GoOptions
from optimistree.games.go import Game, read_record

SLOW_COMPILER = """
import subprocess, sys
from optimistree.app import cli
from optimistree.app.common import go_startup

def compile_until_killed(quiet):
    command = [sys.executable, "-c", "import time; time.sleep(120)"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

go_startup.load_kernels, go_startup.LOAD_SECONDS = compile_until_killed, 0
cli.main()
"""


@pytest.fixture
def compiling():
    """Start a command, and return it with its compiler."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-c", SLOW_COMPILER, *arguments, "--workers=1", "--playouts=50"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(process := psutil.Popen(command, text=True, bufsize=1, **pipes))
        if arguments[0] == "gtp":
            process.stdin.write("clear_board\n")
        wait_until(process.children)
        started.extend(process.children())
        return started[:2]

    yield start
    for process in started:
        if not is_gone(process):
            process.kill()


def read_until(process, text):
    seen = ""
    while text not in seen:
        line = process.stdout.readline()
        assert line, seen + process.stderr.read()
        seen += line
    return seen


def test_the_terminal_takes_a_move_and_answers_once_compiled(compiling, data_folder):
    process, compiler = compiling("play")
    assert "A B C D" in read_until(process, COMPILING)
    process.stdin.write("E5\n")
    assert "White plays" not in read_until(process, "Move 1: Black E5")
    compiler.kill()
    assert "White plays" in process.communicate()[0]
    [saved] = data_folder.glob("games/*.sgf")
    assert len(read_record(saved).game.moves) == 2


def test_the_page_takes_a_move_and_answers_once_compiled(compiling):
    def ask(path, **action):
        body = json.dumps(action).encode() if action else None
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            url + path, body
        ) as reply:
            return json.load(reply)

    process, compiler = compiling("web", "--port=0")
    url = process.stdout.readline().strip()
    shown = ask("api/table")
    ask("api/act", action="play", point="E5", game=shown["game"], node=shown["node"])
    waiting = ask("api/table")
    assert (waiting["compiling"], waiting["moves"]) == (True, [["b", "E5"]])
    compiler.kill()
    wait_until(lambda: len(ask("api/table")["moves"]) == 2)
    assert not ask("api/table")["compiling"]


@needs_signals
def test_gtp_sets_up_a_game_and_ctrl_c_keeps_it(compiling, tmp_path):
    process, _ = compiling("gtp", f"--save-games={tmp_path / 'games'}")
    process.stdin.write("boardsize 9\nkomi 5\nplay b E5\nplay w pass\n7 play b pass\nfinal_score\n")
    assert "?" not in read_until(process, "=7")
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stdout.read().strip()) == (130, "")
    [saved] = (tmp_path / "games").iterdir()
    assert read_record(saved).game.over


def test_no_garbage_collection_during_a_game_has_to_visit_what_start_up_made():
    gc.unfreeze()
    with open_player(GoOptions(playouts=100, workers=1), Game(9)) as player:
        player.move("b")
        assert len(gc.get_objects()) < gc.get_freeze_count() / 10
