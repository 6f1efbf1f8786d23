"""How kernels are compiled, and where the machine code is kept."""

import contextlib
import functools
import hashlib
import inspect
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs
from numba import extending
from numba.core.caching import IndexDataCacheFile
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# In a kernel `int(x)` keeps the width and the sign of x, and each width is compiled separately.
as_int = cast(Callable[[Any], int], np.int64)

CACHE_VARIABLE = "OPTIMISTREE_CACHE"

# Kernels allocate nothing, so they do without Numba's runtime (`_nrt`). Its atomic reference
# counts would cost more than most kernels do, and would make threads contend for shared arrays.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# What unpickling can raise, by its documentation.
_DAMAGE = (pickle.UnpicklingError, EOFError, AttributeError, ImportError, IndexError, ValueError)


class _Inner(CPUDispatcher):  # type: ignore[misc]
    """A step compiled without a wrapper for Python, which would double the time to compile it."""

    def __call__(self, *_: Any) -> Any:
        raise TypeError(f"{self.__name__} can be called from compiled code only")


def _inner(function: F, **options: Any) -> F:
    dispatcher = numba.njit(no_cpython_wrapper=True, **options, **_OPTIONS)(function)
    dispatcher.__class__ = _Inner  # or a call from Python would crash the process
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile a small step, which disappears into its callers. Python cannot call it."""
    return _inner(function, forceinline=True)


def routine(function: F) -> F:
    """Compile a step that is too large or too rare to copy into each caller."""
    return _inner(function)


def generic(function: F) -> F:
    """Compile a step that takes kernels as arguments, or that returns a view of an array.

    It is inlined before typing, which allows both and still lets its callers be cached.
    """
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def portable(function: F) -> F:
    """A step that is compiled into kernels, and is plain Python when Python calls it.

    Code that calls a model is written this way once, for compiled and for plain Python models.
    """
    return cast(F, extending.register_jitable(**_OPTIONS)(function))


def portable_generic(function: F) -> F:
    """A `portable` step that takes kernels as arguments."""
    return cast(F, extending.register_jitable(inline="always", **_OPTIONS)(function))


def kernel_methods(cls: type[T]) -> type[T]:
    """Let kernels call a named tuple's methods. No two such classes may share a method's name."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            choose = functools.wraps(method)(lambda *_, method=method: method)
            options = _OPTIONS | {"forceinline": True}
            extending.overload_method(numba.types.BaseNamedTuple, name, jit_options=options)(choose)
    return cls


class _CacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """A file that a crash or a full disk left short counts as missing, and is made again."""

    def _load_index(self) -> Any:
        with contextlib.suppress(*_DAMAGE):
            return super()._load_index()
        return {}

    def _load_data(self, name: str) -> Any:
        with contextlib.suppress(*_DAMAGE):
            return super()._load_data(name)
        return None

    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # the code runs all the same
            super().save(key, data)


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep its machine code on disk."""
    package = sys.modules[".".join(function.__module__.split(".")[:2])]
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(Path(package.__path__[0])))
    try:
        dispatcher = numba.njit(cache=_can_keep_code(), **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = theirs
    if _can_keep_code():
        dispatcher._cache._cache_file.__class__ = _CacheFile
    return cast(F, dispatcher)


def bind(
    function: Callable[..., T], *arguments: Any, then: tuple[Any, ...] = ()
) -> Callable[..., T]:
    """Fix an entry's first arguments, and the types of the others by the examples in `then`.

    Numba takes microseconds to find the type of a tuple of arrays, and would on every call.
    """
    types = tuple(numba.typeof(each) for each in (*arguments, *then))
    return functools.partial(cast(Any, function).compile(types), *arguments)


def cache_root() -> Path:
    default = platformdirs.user_cache_path("optimistree", appauthor=False)
    return Path(os.environ.get(CACHE_VARIABLE, default))


@functools.cache
def _can_keep_code() -> bool:
    """Numba would refuse to start, or turn to a folder in which the code could go stale."""
    try:
        cache_root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_root()).close()
    except OSError as error:
        advice = (
            "Compiling at every start, as %s cannot be written (%s). Set %s to a folder that can."
        )
        logging.getLogger("optimistree").warning(
            advice, cache_root(), error.strerror, CACHE_VARIABLE
        )
        return False
    return True


@functools.cache
def _cache_folder(package: Path) -> Path:
    """Name a folder after everything that the machine code depends on.

    Numba alone would miss a change to a kernel that an entry calls in another file.
    """
    processor = llvm.get_host_cpu_name() + llvm.get_host_cpu_features().flatten()
    digest = hashlib.sha256(f"{processor} {numba.__version__}".encode())
    for source in sorted({*Path(__file__).parent.rglob("*.py"), *package.rglob("*.py")}):
        digest.update(source.read_bytes())
    return cache_root() / digest.hexdigest()[:16]
