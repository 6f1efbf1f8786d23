"""If a test here fails after an upgrade of Numba, mend `engine/kernels/internals.py`."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

from optimistree.engine.kernels import cache, internals
from optimistree.engine.kernels.jit import compile_for, entry, kernel, routine
from optimistree.engine.kernels.pointers import Function, address, caller

CHECKOUT = Path(__file__).parents[3]
# An override of a method that Numba has renamed would be ignored in silence.
OVERRIDDEN = [
    "codegen.JITCodeLibrary._get_module_for_linking",
    "codegen.JITCodeLibrary._optimize_functions",
    "codegen.JITCodeLibrary.codegen",
    "codegen.JITCodeLibrary.finalize",
    "codegen.JITCodeLibrary.get_pointer_to_function",
    "compiler.Compiler._compile_core",
    "compiler.Compiler.compile_extra",
    "lowering.Lower._find_singly_assigned_variable",
    "lowering.Lower.extract_function_arguments",
    "lowering.Lower.lower_binop",
    "lowering.Lower.lower_getitem",
    "lowering.Lower.lower_setitem",
    "typed.NativeLowering.lowering_class",
    "compiler.Flags.values",
    "CPUDispatcher.add_overload",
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


class Cells(NamedTuple):
    grid: np.ndarray
    step: int


class Nested(NamedTuple):
    cells: Cells
    counts: np.ndarray


def advanced(cells):
    return Cells(cells.grid, cells.step + 1)


def mark(cells, row):
    cells.grid[row, -1] += cells.step + 0.5
    cells.grid[-1][0] = max(cells.grid[row, 0], row, 2) ** 3 + min(int(cells.grid[row, 1]), 7) ** 2
    return cells.step


def sweep_with(advanced, mark):
    def sweep(nested):
        cells, counts = nested
        for row in range(len(counts)):
            before, cells = cells, advanced(cells)
            counts[row] = 100 * mark(before, row) + 10 * mark(cells, row) + mark(nested.cells, 0)

    return sweep


@pytest.mark.parametrize("inner", [kernel, routine])
def test_tuples_elements_and_powers_compile_to_what_python_does(inner, monkeypatch):
    monkeypatch.setattr(internals, "SMALL", 0)
    monkeypatch.setattr(internals, "FEW_FIELDS", 0)
    sweeps = sweep_with(advanced, mark), entry(sweep_with(inner(advanced), inner(mark)))
    outcomes = []
    for sweep in sweeps:
        grid = np.random.default_rng(0).uniform(0, 9, (3, 10))[:, ::2]
        sweep(nested := Nested(Cells(grid, 1), np.zeros(3, np.int16)))
        outcomes.append([*grid.flat, *nested.counts])
    assert outcomes[1] == pytest.approx(outcomes[0], rel=1e-15)


def test_python_finds_an_entry_that_takes_a_tuple_by_address(monkeypatch):
    """Otherwise each call would go through the compiler, and be slow."""
    monkeypatch.setattr(internals, "FEW_FIELDS", 0)
    step, cells = entry(lambda cells: cells.step), Cells(np.zeros(1), 7)
    compile_for(step, cells)
    monkeypatch.setattr(internals._Dispatcher, "compile", pytest.fail)
    assert step(cells) == 7


def test_a_named_tuple_is_one_argument_and_builtins_need_no_compiling(monkeypatch):
    monkeypatch.setattr(internals, "FEW_FIELDS", 0)
    inner, calls = routine(mark), []
    with internals.before_compiling(lambda: calls.append(1)):
        compile_for(inner, Cells(np.zeros((2, 2)), 1), 0)
    [code] = (each.library.code for each in inner.overloads.values())
    function = internals.llvm.parse_bitcode(code.bitcode).get_function(code.symbol)
    assert len(list(function.arguments)) == 4  # with the result's address and the exception's
    assert calls == [1]
