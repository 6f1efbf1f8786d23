"""Noticing that a model draws random numbers, which makes one visit's outcome no proof."""

import ctypes
import functools
import inspect
import pickle
import random
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
TWISTER_BYTES = 4 * 624 + 4  # its words, and its place among them
_GLOBAL = tuple(getattr(draw, "__self__", None) for draw in (random.random, np.random.random))


class DrawWatch:
    """Watches the global generators, those among `parts`, and those that their code can name."""

    def __init__(self, parts: Iterable[Any]) -> None:
        parts = list(parts)
        near = [value for names in namespaces(parts) for value in list(names.values())]
        found = [each for each in (*_GLOBAL, *parts, *near) if issubclass(type(each), GENERATORS)]
        self._generators = list({id(generator): generator for generator in found}.values())
        self._states = list(map(_state_of, self._generators))

    def moved(self) -> bool:
        """Whether any was drawn from since the last call."""
        before, self._states = self._states, list(map(_state_of, self._generators))
        return before != self._states


def namespaces(parts: Iterable[Any]) -> Iterator[Mapping[str, Any]]:
    """The attributes of the classes among `parts`, and the globals of their code."""
    functions: list[Any] = []
    for part in parts:
        for kind in part.__mro__[:-1] if isinstance(part, type) else ():
            yield vars(kind)
            functions += vars(kind).values()
        functions.append(part)
    found = (each.__globals__ for each in functions if isinstance(each, types.FunctionType))
    yield from {id(names): names for names in found}.values()


def _state_of(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):
        return None  # it has no state, so only a replay can catch it
    if isinstance(generator, random.Random):
        return generator.getstate()
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    if generator is _GLOBAL[1] and type(bits) is np.random.MT19937:
        return ctypes.string_at(bits.ctypes.state_address, TWISTER_BYTES)  # `state` takes 40 µs
    if isinstance(generator, np.random.Generator):
        return pickle.dumps(generator.bit_generator.state)
    return pickle.dumps(generator.get_state(legacy=False))


@functools.cache
def calls_global_generator(dispatcher: Any) -> bool:
    """Whether a Numba function, or one that it calls, draws from `random` or `numpy.random`."""
    waiting, seen = [dispatcher], set()
    while waiting:
        function = waiting.pop()
        function = getattr(function, "py_func", function)
        if not isinstance(function, types.FunctionType) or function in seen:
            continue
        seen.add(function)
        names = function.__code__.co_names
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += inspect.getclosurevars(function).nonlocals.values()
        modules = [each for each in used if isinstance(each, types.ModuleType)]
        used += [vars(module).get(name) for module in modules for name in names]
        used += [np.random] * (np in modules and "random" in names)
        if "seed" not in names and any(map(_is_global_generator, used)):
            return True
        waiting += [each for each in used if hasattr(each, "py_func")]
    return False


def _is_global_generator(value: Any) -> bool:
    owner = getattr(value, "__self__", None)
    return value is random or value is np.random or any(owner is each for each in _GLOBAL)
