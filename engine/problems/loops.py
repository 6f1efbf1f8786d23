"""Running a planner's kernel as plain Python, around a model that is not compiled."""

import functools
import types
from collections.abc import Callable
from typing import Any

from numba.extending import is_jitted

from optimistree.engine.kernels.jit import compile_for


@functools.cache
def as_python(loop: Any) -> Callable[..., Any]:
    """The entries that the loop names stay compiled. It must always give them the same types.

    They then skip Numba's look at their arguments, which takes longer than a cheap model's step.
    """
    code, names = loop.py_func.__code__, loop.py_func.__globals__
    entries = {
        name: _typed_once(names[name]) for name in code.co_names if is_jitted(names.get(name))
    }
    return types.FunctionType(code, names | entries)


def _typed_once(entry: Any) -> Callable[..., Any]:
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or compile_for(entry, *arguments)
        return compiled(*arguments)

    return call
