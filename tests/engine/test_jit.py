import os
import subprocess
import sys

import numba
import pytest

from optimistree.engine.dice import new_dice, roll
from optimistree.engine.jit import CACHE_VARIABLE, cache_root

CALLER = """
from optimistree.engine.jit import entry
from mine.kernels.step import step

@entry
def call():
    return step()
"""
STEP = """
from optimistree.engine.jit import kernel

@kernel
def step():
    return {}
"""
PROBE = "from mine.kernels.call import call; print(call(), sum(call.stats.cache_hits.values()))"


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "mine" / "kernels"
    package.mkdir(parents=True)
    (package / "call.py").write_text(CALLER)
    environment = os.environ | {CACHE_VARIABLE: str(tmp_path / "cache")}

    def value_and_hits(value):
        (package / "step.py").write_text(STEP.format(value))
        command = [sys.executable, "-B", "-c", PROBE]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [value_and_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_other_users_of_numba_keep_their_own_cache_folder():
    assert not numba.config.CACHE_DIR.startswith(str(cache_root()))


def test_calling_a_kernel_from_python_is_an_error_and_no_crash():
    with pytest.raises(TypeError, match="compiled code only"):
        roll(new_dice(), 6)
