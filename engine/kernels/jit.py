"""The decorators that compile kernels."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from optimistree.engine.kernels.internals import (
    add_methods,
    dispatcher,
    types_of,
    with_compiled_twin,
)

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# In a kernel `int(x)` keeps the width and the sign of x, and each width is compiled separately.
as_int = cast(Callable[[Any], int], np.int64)

# Kernels allocate nothing, so they do without Numba's runtime (`_nrt`). Its atomic reference
# counts would cost more than most kernels do, and would make threads contend for shared arrays.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True}  # a wrapper would double the time to compile


def kernel(function: F) -> F:
    """Compile a small step, which disappears into its callers. Python cannot call it."""
    return cast(F, dispatcher(function, inlined=True, forceinline=True, **_INNER))


def routine(function: F) -> F:
    """Compile a step that is too large or too rare to copy into each caller, and cache it."""
    return cast(F, dispatcher(function, inlined=False, **_INNER))


def generic(function: F) -> F:
    """Compile a step that takes kernels as arguments, or that returns a view of an array.

    It is inlined before typing, which allows both.
    """
    return cast(F, dispatcher(function, inlined=True, inline="always", **_INNER))


def portable(function: F) -> F:
    """A step that is compiled into kernels, and is plain Python when Python calls it.

    Code that calls a model is written this way once, for compiled and for plain Python models.
    """
    return cast(F, with_compiled_twin(function, dispatcher(function, inlined=True, **_INNER)))


def portable_generic(function: F) -> F:
    """A `portable` step that takes kernels as arguments."""
    return cast(F, with_compiled_twin(function, generic(function)))


def kernel_methods(cls: type[T]) -> type[T]:
    """Let kernels call the public methods of a named tuple that Python passes to them."""
    add_methods(cls, forceinline=True, **_INNER)
    return cls


def entry(function: F) -> F:
    """Compile a function that Python calls, and cache it."""
    return cast(F, dispatcher(function, inlined=False, **_OPTIONS))


def bind(
    function: Callable[..., T], *arguments: Any, then: tuple[Any, ...] = ()
) -> Callable[..., T]:
    """Fix an entry's first arguments, and the types of the others by the examples in `then`.

    Numba takes microseconds to find the type of a tuple of arrays, and would on every call.
    """
    return functools.partial(compile_for(function, *arguments, *then), *arguments)


def compile_for(function: Any, *examples: Any) -> Any:
    """Compile an entry or a routine for arguments like these, and return that version of it."""
    return function.compile(types_of(examples))
