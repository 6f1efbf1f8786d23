"""If a test here fails after an upgrade of Numba, mend `engine/kernels/internals.py`."""

import functools
import re
from pathlib import Path

import numba
import numpy as np
import pytest

from optimistree.engine.kernels import cache, internals
from optimistree.engine.kernels.jit import entry, kernel, routine
from optimistree.engine.kernels.pointers import Function, address, caller

CHECKOUT = Path(__file__).parents[3]
# An override of a method that Numba has renamed would be ignored in silence.
OVERRIDDEN = [
    "codegen.JITCodeLibrary._get_module_for_linking",
    "codegen.JITCodeLibrary._optimize_functions",
    "codegen.JITCodeLibrary.codegen",
    "codegen.JITCodeLibrary.finalize",
    "codegen.JITCodeLibrary.get_pointer_to_function",
    "compiler.Compiler.compile_extra",
    "compiler.Compiler.define_pipelines",
    "compiler.Flags.values",
    "CPUDispatcher.compile",
    "CPUDispatcher.get_call_template",
]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_folder", lambda: tmp_path)


@kernel
def checked(x):
    if x < 0:
        raise ValueError("negative")
    return max(x, 1)


@routine
def small(x):
    return checked(x) + 1


@routine
def large(values):
    for i in range(len(values)):
        values[i] = small(values[i])
    total = 0
    for value in values:
        total += value * value
    return total


def outer(values):
    return large(values) + small(values[0])


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(internals, "SMALL", 20)
    made = entry(outer)
    assert made(np.array([0, 2])) == 16
    return made


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_numba_still_has_what_is_overridden(name):
    assert functools.reduce(getattr, name.split("."), internals)


def test_no_other_file_reaches_into_numba():
    private = re.compile(r"numba\.core|from numba import .*\bcore\b|\.overloads\b|\.fndesc\b")
    sources = [
        p for n in ("app", "engine", "games", "workers") for p in CHECKOUT.glob(f"{n}/**/*.py")
    ]
    assert [p.name for p in sources if private.search(p.read_text())] == ["internals.py"]


def test_kernels_get_no_machine_code_and_large_routines_are_not_copied(compiled):
    [inlined], [called], [whole] = (f.overloads.values() for f in (checked, large, compiled))
    engine = whole.library.codegen._engine
    assert not engine.get_function_address(inlined.fndesc.llvm_func_name)
    assert engine.get_function_address(called.fndesc.llvm_func_name)
    module = internals.llvm.parse_bitcode(whole.library.code.bitcode)
    assert module.get_function(called.fndesc.llvm_func_name).is_declaration


def test_code_from_the_cache_is_not_compiled_and_still_raises(compiled):
    with internals.before_compiling(pytest.fail):
        again = entry(outer)
        assert again(np.array([0, 2])) == 16
    with pytest.raises(ValueError, match="negative"):
        again(np.array([-1]))


def test_compiling_is_announced():
    calls = []
    with internals.before_compiling(lambda: calls.append(1)):
        entry(lambda: 1)()
    assert calls == [1]


def test_a_users_function_gets_its_own_copy_of_routines(compiled):
    theirs = numba.njit(lambda values: compiled(values) + checked(5))
    assert theirs(np.array([0, 2])) == 21
    assert not re.search(r"(?m)^declare .*(large|small)", *theirs.inspect_llvm().values())


def test_a_call_by_address_returns_and_raises(compiled):
    signature = numba.int64(numba.int64[::1])
    call, start = caller(signature), address(Function(compiled), signature)
    through = entry(lambda start, values: call(start, (values,)))
    assert through(start, np.array([0, 2])) == 16
    with pytest.raises(ValueError, match="negative"):
        through(start, np.array([-1]))
