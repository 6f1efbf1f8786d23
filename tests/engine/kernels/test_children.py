import os
import subprocess
import sys

import pytest

from optimistree.engine.kernels.cache import CACHE_VARIABLE

MODULE = """
from optimistree.engine.kernels.jit import entry

@entry
def double(x):
    return 2 * x
"""
# It has no guard for `__main__`, as a user's script need not.
SCRIPT = """
import sys, loky, psutil
from optimistree.engine.kernels.children import compile_ahead
from doubling import double

loky.cpu_count = lambda: 2
{change}
compile_ahead(double, 0)
print(len(psutil.Process().children()), double(4), sum(double.stats.cache_hits.values()))
print(psutil.Process().children())
"""
# It prints how often a child is asked for, and how many versions of `tell` are needed in all.
SEARCH = """
from optimistree.engine import search, search_by_uct
from optimistree.engine.kernels.jit import compile_for
from optimistree.engine.uct.backup import tell
from optimistree.games import ConnectFour
from optimistree.workers import InlinePool

asked = []
search_by_uct.compile_ahead = lambda *arguments: asked.append(compile_for(*arguments))
for _ in range(2):
    search(ConnectFour(), playouts=9, pool=InlinePool(batch=2))
print(len(asked), len(tell.signatures))
"""


def run(folder, change=""):
    (folder / "doubling.py").write_text(MODULE)
    (folder / "script.py").write_text(SCRIPT.format(change=change))
    environment = os.environ | {CACHE_VARIABLE: str(folder / "cache")}
    command = [sys.executable, "-W", "error::ResourceWarning", str(folder / "script.py")]
    done = subprocess.run(command, env=environment, text=True, capture_output=True, check=False)
    assert not done.stderr
    return done.stdout


def test_a_child_compiles_what_is_not_in_the_cache(tmp_path):
    assert [run(tmp_path) for _ in range(2)] == ["1 8 1\n[]\n", "0 8 1\n[]\n"]


@pytest.mark.parametrize("change", ["sys.executable = '/no/such/python'", "sys.frozen = True"])
def test_without_a_child_the_parent_compiles(tmp_path, change):
    assert run(tmp_path, change) == "0 8 0\n[]\n"


def test_a_search_uses_what_it_has_compiled_ahead():
    assert subprocess.check_output([sys.executable, "-c", SEARCH], text=True) == "1 1\n"
