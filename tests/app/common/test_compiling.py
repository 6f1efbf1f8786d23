import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from optimistree.engine.kernels.cache import CACHE_VARIABLE

# It prints the processes that are left, and what this one compiled itself.
COLD_START = """
import threading, psutil
from numba.core import event
from optimistree.app.common.compiling import load_kernels

with event.install_recorder("numba:compile") as record:
    background = threading.Thread(target=load_kernels, kwargs={"quiet": True})
    background.start()
    load_kernels(quiet=True)
    background.join()
names = {each.data["dispatcher"].__name__ for _, each in record.buffer}
print(psutil.Process().children(), names - {"_make_move"})  # the one that finds the cache empty
"""
LOAD = "from optimistree.app.common.compiling import load_kernels; load_kernels()"


def start(program, cache):
    return subprocess.Popen(
        [sys.executable, "-c", program],
        env=os.environ | {CACHE_VARIABLE: str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.slow
def test_children_compile_everything_once(tmp_path):
    assert start(COLD_START, tmp_path).communicate() == ("[] set()\n", "")
    assert start(LOAD, tmp_path).communicate() == ("", "")


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_no_child_outlives_its_parent(tmp_path, ending):
    with start(LOAD, tmp_path) as parent:
        while not any(tmp_path.glob("*/optimistree.*")):
            assert parent.poll() is None
            time.sleep(0.05)
        children = psutil.Process(parent.pid).children()
        parent.send_signal(ending)
        assert parent.stderr.read().startswith("Compiling the engine")
    while any(map(is_running, children)):
        time.sleep(0.05)
    assert children
    assert not any(tmp_path.glob("*/*._survey-*"))  # they did not go on to finish their steps
