import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import pytest
from numba.core.errors import TypingError

from optimistree.engine.dice import new_dice, roll
from optimistree.engine.kernels.cache import CACHE_VARIABLE, _facts
from optimistree.engine.kernels.jit import kernel_methods

FILES = {
    "plain": "FAR, NEAR = 100, 10\ndef unused(): return 0",
    "step": """
from optimistree.engine.kernels.jit import kernel, kernel_methods, routine
from typing import NamedTuple
import plain
from plain import NEAR

@kernel
def small():
    return 1 + plain.FAR

@routine
def step():
    return small() + NEAR

@kernel_methods
class Pair(NamedTuple):
    first: int
    second: int

    def pick(self):
        return self.first
""",
    "call": """
from optimistree.engine.kernels.jit import entry
from step import Pair, step

@entry
def call(pair):
    return step() + pair.pick()

print(call(Pair(1000, 2000)), "cached" if call.stats.cache_hits else "compiled")
""",
}


def run(folder, cache="cache", **variables):
    for name, text in FILES.items():
        if not (folder / f"{name}.py").exists():
            (folder / f"{name}.py").write_text(text)
    environment = os.environ | {CACHE_VARIABLE: str(folder / cache)} | variables
    command = [sys.executable, "-B", "call.py"]
    return subprocess.run(
        command, cwd=folder, env=environment, text=True, capture_output=True, check=True
    )


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.slow
def test_the_cache_is_used_until_something_that_the_code_reaches_changes(tmp_path):
    assert run(tmp_path).stdout == "1111 compiled\n"
    for name, old, new, expected in [
        ("plain", "return 0", "return 1", "1111 cached"),
        ("plain", "100,", "200,", "1211 compiled"),
        ("plain", ", 10", ", 20", "1221 compiled"),
        ("step", "1 +", "2 +", "1222 compiled"),
        ("step", "self.first", "self.second", "2222 compiled"),
    ]:
        edit(tmp_path / f"{name}.py", old, new)
        assert run(tmp_path).stdout.strip() == expected


def test_files_that_are_cut_short_are_made_again(tmp_path):
    run(tmp_path)
    for file, kept in zip(sorted(tmp_path.glob("cache/*/*")), (0.5, 0), strict=True):
        os.truncate(file, int(kept * file.stat().st_size))
    assert [run(tmp_path).stdout for _ in range(2)] == ["1111 compiled\n", "1111 cached\n"]


def test_with_nowhere_to_keep_code_it_runs_and_warns_once(tmp_path):
    (tmp_path / "file").touch()
    done = run(tmp_path, "file/cache")
    assert done.stdout == "1111 compiled\n"
    assert done.stderr.count(f"Set {CACHE_VARIABLE}") == 1


def test_kernels_are_compiled_even_if_the_users_functions_are_not(tmp_path):
    assert run(tmp_path, NUMBA_DISABLE_JIT="1").stdout == "1111 compiled\n"


def test_no_path_in_the_cache_depends_on_the_process():
    """An object that is known by its address alone would have its callers compiled every time."""
    for package in ("app", "engine", "games"):
        for file in (Path(__file__).parents[3] / package).rglob("*.py"):
            if re.search(r"(?m)^@(entry|routine)", file.read_text()):
                parts = file.with_suffix("").parts[len(Path(__file__).parents[3].parts) :]
                module = importlib.import_module(".".join(("optimistree", *parts)))
                for each in filter(numba.extending.is_jitted, vars(module).values()):
                    assert " at 0x" not in repr(list(_facts(each, (), set()))), each


def test_calling_a_kernel_from_python_is_an_error_and_no_crash():
    with pytest.raises(TypeError, match="compiled code only"):
        roll(new_dice(), 6)


def test_methods_belong_to_their_own_class_alone():
    @kernel_methods
    class Square(NamedTuple):
        side: int

        def size(self):
            return self.side**2

    @kernel_methods
    class Cube(NamedTuple):
        side: int

        def size(self):
            return self.side**3

    class Theirs(NamedTuple):
        side: int

    class WithField(NamedTuple):
        size: int

    size = numba.njit(lambda shape: shape.size())
    assert (size(Square(2)), size(Cube(2))) == (4, 8)
    assert numba.njit(lambda shape: shape.size)(WithField(5)) == 5
    with pytest.raises(TypingError, match="Unknown attribute 'size'"):
        size(Theirs(2))
