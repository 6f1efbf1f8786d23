"""Machine code on disk: one file for each function and signature, named by all it depends on."""

import contextlib
import functools
import hashlib
import inspect
import logging
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

CACHE_VARIABLE = "OPTIMISTREE_CACHE"

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}  # known by their versions
# What reading can raise, and unpickling by its documentation.
_DAMAGE = (OSError, pickle.PickleError, EOFError, AttributeError, ImportError, IndexError)


def cache_root() -> Path:
    default = platformdirs.user_cache_path("optimistree", appauthor=False)
    return Path(os.environ.get(CACHE_VARIABLE, default))


@functools.cache
def is_writable() -> bool:
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=_folder()).close()
    except OSError as error:
        advice = (
            "Compiling at every start, as %s cannot be written (%s). Set %s to a folder that can."
        )
        logging.getLogger("optimistree").warning(
            advice, cache_root(), error.strerror, CACHE_VARIABLE
        )
        return False
    return True


def path_for(function: FunctionType, *others: Any) -> Path:
    """Editing the function, or any function or constant that it reaches, gives another path."""
    digest = hashlib.sha256()
    for fact in _facts((function, *others), (), set()):
        digest.update(repr(fact).encode())
    return _folder() / f"{function.__module__}.{function.__name__}-{digest.hexdigest()[:24]}"


def load(path: Path) -> Any:
    """None if the file is missing, or was left short by a crash."""
    with contextlib.suppress(*_DAMAGE, ValueError):
        return pickle.loads(path.read_bytes())
    return None


def save(path: Path, content: bytes) -> None:
    """Other processes see the whole file or none of it. On a full disk, nothing is kept."""
    if is_writable():
        draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
        with contextlib.suppress(OSError):
            try:
                draft.write_bytes(content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


@functools.cache
def _folder() -> Path:
    versions = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__
    digest = hashlib.sha256(repr(versions).encode())
    for name in ("internals.py", "jit.py"):
        digest.update(Path(__file__).with_name(name).read_bytes())
    return cache_root() / digest.hexdigest()[:16]


def _facts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """What a value means to the compiler, in code that uses these global and attribute names."""
    parts: list[Any] = []
    if isinstance(value, ModuleType | type):
        yield _module_of(value), value.__name__, getattr(value, "_fields", ())
        if _module_of(value).split(".")[0] not in _LIBRARIES and (value, names) not in seen:
            seen.add((value, names))
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif isinstance(function := inspect.unwrap(value), FunctionType):
        yield function.__qualname__, type(value).__name__, getattr(value, "targetoptions", None)
        if _module_of(function).split(".")[0] not in _LIBRARIES and function not in seen:
            seen.add(function)
            names = tuple(_names_in(function.__code__))
            parts = [function.__code__, function.__defaults__]
            parts += [cell.cell_contents for cell in function.__closure__ or ()]
            parts += [function.__globals__[name] for name in names if name in function.__globals__]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        parts = list(value.co_consts)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", ())
        parts = list(value)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    else:
        yield value
    for part in parts:
        yield from _facts(part, names, seen)


def _module_of(value: Any) -> str:
    return str(value.__name__ if isinstance(value, ModuleType) else value.__module__)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
