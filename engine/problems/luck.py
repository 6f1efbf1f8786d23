"""Noticing that a model draws random numbers, which makes one visit's outcome no proof.

A generator that lasts shows a draw by its state, which is cheap to look at. Other sources, such as
the system's, show only in a call that runs under a profiler, which is slow.
"""

import cProfile
import ctypes
import functools
import gc
import inspect
import itertools
import pickle
import random
import re
import sys
import traceback
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numba.extending import is_jitted

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
TWISTER_BYTES = 4 * 624 + 4  # its words, and its place among them
_GLOBAL = tuple(getattr(draw, "__self__", None) for draw in (random.random, np.random.random))

# Functions in C, by name: `urandom`, `getrandbits`, PyTorch's `randn` and so on.
DRAWS = re.compile(r"(u|get)?rand|bernoulli|multinomial", re.IGNORECASE)
CLOCKS = frozenset(["time", "time_ns", "now", "utcnow"])
HINTS = re.compile(f"{DRAWS.pattern}|default_rng|secrets|uuid|rvs", re.IGNORECASE)  # in any code
SETTING_UP = ("_find_and_load", "_compile_for_args")  # imports and Numba draw for their own ends
MOST_OBJECTS, FEWEST_OBJECTS = 1024, 32  # to search for generators: in all, and for each function


class DrawWatch:
    """Watches the global generators, those among `parts`, and the calls made through `call`."""

    def __init__(self, parts: Iterable[Any]) -> None:
        self.drawn = False  # whether such a call has drawn; but NumPy's draws show only in `moved`
        self.stamped = False  # whether one has taken the time or a UUID, most likely as a label
        self.suspect = False  # whether their code names a source of luck, in any of its branches
        self._room, self._searched = MOST_OBJECTS, set[types.CodeType]()
        self._seeded: list[Any] = []  # in the latest call, so that what they give is no luck
        self._states: dict[Any, Any] = {}
        for part in (*_GLOBAL, *parts):
            self._follow(part)

    def moved(self) -> bool:
        """Whether any generator was drawn from since the last look."""
        before, self._states = self._states, {each: _state_of(each) for each in self._states}
        return before != self._states

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call a model's method, and from now on watch the generators that it can reach."""
        if self._room > 0 and getattr(method, "__code__", None) not in self._searched:
            self._search(method, {})
        self._seeded, profiler = [], sys.getprofile()
        sys.setprofile(self._see)
        try:
            return method(*arguments)
        finally:
            if isinstance(profiler, cProfile.Profile):
                profiler.enable()
            else:
                sys.setprofile(profiler)

    def _see(self, frame: types.FrameType, event: str, callee: Any) -> None:
        if event == "c_call" and (callee.__name__ in CLOCKS or DRAWS.match(callee.__name__)):
            callers = (each.f_globals.get("__name__") for each, _ in traceback.walk_stack(frame))
            if callee.__name__ in CLOCKS or next(callers) == "uuid":
                self.stamped = self.stamped or "logging" not in callers
            else:
                self.drawn |= callee.__self__ not in self._seeded
        elif event == "call" and (code := frame.f_code) not in self._searched:
            if code is random.Random.seed.__code__:
                self._seeded += [] if frame.f_locals["a"] is None else [frame.f_locals["self"]]
            elif code.co_name in SETTING_UP:
                sys.setprofile(None)
            else:
                self._searched.add(code)
                self._search(code, frame.f_globals)

    def _search(self, start: Any, names: Mapping[str, Any]) -> None:
        for part in itertools.islice(_reachable(start, names), max(self._room, FEWEST_OBJECTS)):
            self._room -= 1
            self._follow(part)
            if type(part) is types.CodeType:
                self.suspect |= any(map(HINTS.match, part.co_names))
            elif type(part) is types.BuiltinFunctionType:
                self.suspect |= bool(DRAWS.match(part.__name__))
            elif is_jitted(part):
                self.drawn |= calls_global_generator(part)

    def _follow(self, part: Any) -> None:
        if issubclass(type(part), GENERATORS) and part not in self._states:
            self._states[part] = _state_of(part)


def _reachable(start: Any, namespace: Mapping[str, Any]) -> Iterator[Any]:
    """The nearest first: what objects hold, and what the code among them names in any module."""
    waiting, spaces, names = deque([start]), [namespace], set[str]()
    seen: dict[int, Any] = {}
    while waiting:
        if id(part := waiting.popleft()) in seen:
            continue
        yield seen.setdefault(id(part), part)
        kind, new = type(part), []
        if kind is types.CodeType:
            names.update(part.co_names)
            waiting += [space[name] for space in spaces for name in part.co_names if name in space]
            waiting += filter(inspect.iscode, part.co_consts)
        elif kind is types.FunctionType:
            new = [part.__globals__]
            waiting += [part.__code__, part.__closure__, part.__defaults__]
        elif issubclass(kind, type | types.ModuleType):
            new = list(map(vars, part.__mro__[:-1] if issubclass(kind, type) else [part]))
        elif is_jitted(part):
            continue
        else:
            waiting += itertools.islice(filter(gc.is_tracked, gc.get_referents(part)), 64)
        spaces += new
        waiting += [space[name] for space in new for name in names & space.keys()]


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
