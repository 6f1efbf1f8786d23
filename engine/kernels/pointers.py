"""Calling a model's Numba functions by address.

The searches are then compiled once for all compiled models, and a user's model takes the very
path that a built-in one does.
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
from numba import types

from optimistree.engine.errors import ProblemError
from optimistree.engine.kernels.internals import CompileError, address_of, emit_call
from optimistree.engine.kernels.intrinsics import intrinsic


@dataclass(frozen=True)
class Function:
    """A Numba function that is pickled by name if it can be: by value, it would compile anew."""

    dispatcher: Any

    @classmethod
    def of(cls, function: Callable[..., Any] | None) -> "Function | None":
        if function is not None and not numba.extending.is_jitted(function):
            advice = ", with NUMBA_DISABLE_JIT unset" if numba.config.DISABLE_JIT else ""
            raise ProblemError(f"{function!r} must be decorated with numba.njit{advice}")
        return None if function is None else cls(function)

    def __reduce__(self) -> tuple[Any, ...]:
        module, name = self.dispatcher.__module__, self.dispatcher.__name__
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is self.dispatcher:
            return _import, (module, name)
        return Function, (self.dispatcher,)


def _import(module: str, name: str) -> Function:
    __import__(module)
    return Function(getattr(sys.modules[module], name))


def address(function: Function | None, signature: Any) -> int:
    """Where the function's code for this signature starts, or 0 for no function."""
    if function is None:
        return 0
    return address_of(_compile(function.dispatcher, signature), signature.args)


@functools.cache  # this also keeps the code alive
def _compile(dispatcher: Any, signature: Any) -> Any:
    try:
        dispatcher.compile(signature.args)
        [found] = (each for each in dispatcher.nopython_signatures if each.args == signature.args)
        if types.unliteral(found.return_type) == signature.return_type:
            return dispatcher
        # Such as an integer reward: compile a copy that converts what it returns.
        return numba.njit(signature, nogil=True)(dispatcher.py_func)
    except (CompileError, TypeError, RuntimeError) as error:
        message = f"{dispatcher.__name__} does not compile as {signature}: {error}"
        raise ProblemError(message) from error


def caller(signature: Any) -> Callable[..., Any]:
    """Make `call(address, arguments)` for kernels. An exception in the callee passes through."""

    def call(_: Any, _address: Any, _arguments: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return emit_call(context, builder, signature, *values)

        return signature.return_type(types.int64, types.BaseTuple.from_types(signature.args)), emit

    return intrinsic(call)
