"""Running optimistree and GNU Go as real processes."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

OPTIMISTREE = [sys.executable, "-m", "optimistree.app"]
GNU_GO = shutil.which("gnugo", path=os.environ["PATH"] + os.pathsep + "/usr/games")

needs_gnu_go = pytest.mark.skipif(not GNU_GO and not os.getenv("CI"), reason="needs GNU Go")
needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")
needs_signals = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def run(*arguments, text="", **options):
    command = [*OPTIMISTREE, *map(str, arguments)]
    return subprocess.run(
        command, input=text, capture_output=True, encoding="utf-8", timeout=300, **options
    )


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return psutil.Popen([*OPTIMISTREE, *map(str, arguments)], text=True, **pipes)


def engine(options):
    return f"{shlex.join(OPTIMISTREE)} gtp {options}"


def scripted(words=""):
    script = Path(__file__).with_name("scripted_program.py")
    return f"{shlex.join([sys.executable, str(script)])} {words}"


def gnu_go(options=""):
    return f"{GNU_GO} --mode gtp --chinese-rules --positional-superko {options}"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
