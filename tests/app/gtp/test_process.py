import re
import signal
import subprocess
import sys
import tempfile

import pytest
from programs import is_gone, needs_ray, needs_signals, run, start, wait_until
from sgfmill import boards, common


def ask(process, command):
    process.stdin.write(command + "\n")
    process.stdin.flush()
    reply, blank = process.stdout.readline(), process.stdout.readline()
    assert (reply[:2], blank) == ("= ", "\n")
    return reply[2:].strip()


def test_name_is_answered_before_the_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "optimistree.app", "gtp"]
    done = subprocess.run(command, input="name\nlist_commands\n", capture_output=True, text=True)
    assert done.stdout.startswith("= optimistree\n\n")
    assert not re.search(r"\| +(numba|numpy|ray)$", done.stderr, re.MULTILINE)


def test_a_script_saved_on_windows_works():
    assert run("gtp", text="\ufeff1 name\r\n2 quit\r\n").stdout == "=1 optimistree\n\n=2 \n\n"


@needs_ray
@pytest.mark.slow
def test_a_whole_game_on_ray_actors():
    with start("gtp", "--backend=ray", "--workers=2", "--playouts=1000", "--no-resign") as process:
        ask(process, "boardsize 7")
        ask(process, "reg_genmove b")  # with no clock, this waits for Ray
        family = process.children(recursive=True)
        actors = [member for member in family if member.name().startswith("ray::Actor")]
        before = [actor.cpu_times().user for actor in actors]
        board, moves = boards.Board(7), []
        while moves[-2:] != [None, None]:
            side = "bw"[len(moves) % 2]
            moves.append(common.move_from_vertex(ask(process, f"genmove {side}"), 7))
            if moves[-1]:
                board.play(*moves[-1], side)
        assert None not in moves[:4]
        assert re.fullmatch(r"[BW]\+\d+\.5", ask(process, "final_score"))
        assert [a.cpu_times().user > t for a, t in zip(actors, before, strict=True)] == [True] * 2
        assert process.communicate()[0] == ""  # this closes its input
    assert process.returncode == 0
    wait_until(lambda: all(map(is_gone, family)))


@needs_ray
@needs_signals
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_during_a_search_stops_ray(number):
    with start("gtp", "--backend=ray", "--workers=1", "--seconds=600") as process:
        ask(process, "boardsize 9")
        print("genmove b", file=process.stdin, flush=True)
        wait_until(lambda: any(p.name().startswith("ray::Actor") for p in process.children(True)))
        family = process.children(recursive=True)
        process.send_signal(number)
        output, errors = process.communicate(timeout=60)
    assert (output, "Traceback" in errors) == ("", False)
    wait_until(lambda: all(map(is_gone, family)))


@needs_ray
@needs_signals
def test_ctrl_c_while_ray_starts_leaves_no_temporary_home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("RAY_TMPDIR", tempfile.gettempdir())  # a socket's path must be short
    monkeypatch.setenv("TMPDIR", str(folder))
    with start("gtp", "--backend=ray", "--workers=1") as process:
        ask(process, "boardsize 9")
        wait_until(lambda: list(folder.glob("optimistree-*/*")))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert (process.returncode, list(folder.glob("optimistree-*"))) == (130, [])
