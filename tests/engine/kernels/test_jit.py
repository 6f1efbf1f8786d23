import os
import subprocess
import sys

import numba
import pytest

from optimistree.engine.dice import new_dice, roll
from optimistree.engine.kernels.jit import CACHE_VARIABLE, cache_root

CALLER = """
from optimistree.engine.kernels.jit import entry
from mine.kernels.step import step

@entry
def call():
    return step()
"""
STEP = """
from optimistree.engine.kernels.jit import kernel

@kernel
def step():
    return {}
"""
PROBE = "from mine.kernels.call import call; print(call(), sum(call.stats.cache_hits.values()))"


def probe(folder, cache, value):
    package = folder / "mine" / "kernels"
    package.mkdir(parents=True, exist_ok=True)
    (package / "call.py").write_text(CALLER)
    (package / "step.py").write_text(STEP.format(value))
    command, environment = [sys.executable, "-B", "-c", PROBE], {CACHE_VARIABLE: str(cache)}
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        text=True,
        capture_output=True,
        check=True,
    )


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    runs = [probe(tmp_path, tmp_path / "cache", value) for value in (1, 1, 2)]
    assert [run.stdout for run in runs] == ["1 0\n", "1 1\n", "2 0\n"]


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 0.7), ("nbc", 0), ("nbc", 0.5)])
def test_a_file_that_is_cut_short_is_made_again(tmp_path, suffix, kept):
    def run():
        command = [sys.executable, "-B", "-c", PROBE]
        environment = os.environ | {CACHE_VARIABLE: str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    probe(tmp_path, tmp_path / "cache", 1)
    [file] = (tmp_path / "cache").rglob(f"*.{suffix}")
    os.truncate(file, int(kept * file.stat().st_size))
    assert [run(), run()] == ["1 0\n", "1 1\n"]


def test_with_nowhere_to_keep_code_none_goes_stale(tmp_path):
    (tmp_path / "file").touch()
    runs = [probe(tmp_path, tmp_path / "file" / "cache", value) for value in (1, 2)]
    assert [run.stdout for run in runs] == ["1 0\n", "2 0\n"]
    assert runs[0].stderr.count(f"Set {CACHE_VARIABLE}") == 1


def test_other_users_of_numba_keep_their_own_cache_folder():
    assert not numba.config.CACHE_DIR.startswith(str(cache_root()))


def test_calling_a_kernel_from_python_is_an_error_and_no_crash():
    with pytest.raises(TypeError, match="compiled code only"):
        roll(new_dice(), 6)
