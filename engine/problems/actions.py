"""Telling a Python model's actions apart, in any copy and in any process.

The root knows an action by its place among the sorted names of the legal ones. The order of the
model's own list would not do: a set gives another in each copy. A name spells out the action's
contents. An object that the model owns, and that is equal only to itself, goes by its number.
"""

import copyreg
import dataclasses
import enum
import hashlib
import itertools
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

Names = Sequence[int] | Sequence[str]

ATOMS = frozenset([int, float, complex, bool, str, bytes, type(None)])
SHALLOW, DEEP = 3, 48  # how many objects, one inside another, a name looks into
LONGEST_NAME = 200
INCOMPARABLE = (ValueError, RuntimeError)  # what arrays and tensors raise when lists are compared
_CLASS_IN_PYTHON = 1 << 9  # Py_TPFLAGS_HEAPTYPE


def has_identity(part: Any) -> bool:
    """Whether a copy of this would be another thing than the original."""
    kind: Any = type(part)
    ordinary = kind.__flags__ & _CLASS_IN_PYTHON or kind in (object, types.FunctionType)
    by_identity = kind.__eq__ is object.__eq__
    return bool(ordinary and by_identity and not isinstance(part, enum.Enum | type))


def are_plain(actions: Sequence[Any]) -> bool:
    """Whether all are numbers or strings, or all are tuples of those."""
    kinds = set(map(type, actions))
    if kinds == {tuple}:
        kinds = set(map(type, itertools.chain.from_iterable(actions)))
    return kinds <= ATOMS


def same_lists(first: list[Any], second: list[Any] | None) -> bool:
    """A quick check, which may miss."""
    try:
        return first == second
    except INCOMPARABLE:
        return False


def names_of(actions: list[Any], numbers: Callable[[], Mapping[int, int]]) -> Names:
    """`numbers` gives the model's own objects, by their `id`."""
    if set(map(type, actions)) <= {int}:
        return actions
    if are_plain(actions):
        return list(map(repr, actions))
    namer = Namer(numbers())
    names = namer.names(actions, SHALLOW)
    return names if len(set(names)) == len(names) else namer.names(actions, DEEP)


def sort_names(names: Names) -> tuple[list[int], Names]:
    """The places in the model's list, in the root's order; and the names in that order."""
    order = sorted(range(len(names)), key=names.__getitem__)
    return order, sorted(names)  # type: ignore[return-value]


def place_of(action: Any, actions: list[Any], numbers: Mapping[int, int]) -> int | None:
    """The very object if it is there, or else one with the same contents, or else an equal one."""

    def places() -> Iterator[int]:
        yield from (place for place, listed in enumerate(actions) if listed is action)
        name, *names = Namer(numbers).names([action, *actions], DEEP)
        yield from (place for place, listed in enumerate(names) if listed == name)
        yield from (place for place, each in enumerate(actions) if same_lists([each], [action]))

    return next(places(), None)


class Namer:
    def __init__(self, numbers: Mapping[int, int]) -> None:
        self._numbers = numbers
        self._names: dict[tuple[int, int], tuple[Any, str]] = {}  # each object keeps its `id` taken
        self.met: dict[int, Any] = {}  # the objects with an identity that the names have covered

    def names(self, parts: Any, depth: int) -> list[str]:
        return [self._name(part, depth) for part in parts]

    def _name(self, part: Any, depth: int) -> str:
        if type(part) in ATOMS:
            return repr(part)
        if (id(part), depth) not in self._names:
            name = self._spell(part, depth)
            if len(name) > LONGEST_NAME:
                name = hashlib.sha256(name.encode()).hexdigest()
            self._names[id(part), depth] = part, name
        return self._names[id(part), depth][1]

    def _spell(self, part: Any, depth: int) -> str:
        if has_identity(part):
            self.met[id(part)] = part
        if id(part) in self._numbers:
            return f"#{self._numbers[id(part)]}"
        if isinstance(part, np.ndarray | np.generic):
            return self._name(part.tolist(), depth)
        if type(part) in (tuple, list):
            return f"({', '.join(self.names(part, depth))})"
        if isinstance(part, set | frozenset | dict):
            members = part.items() if isinstance(part, dict) else part
            return f"{{{', '.join(sorted(self.names(members, depth)))}}}"
        if isinstance(part, type | types.ModuleType):
            return part.__name__
        return type(part).__name__ + (self._name(_contents(part), depth - 1) if depth else "")


def _contents(part: Any) -> Any:
    if isinstance(part, enum.Enum):
        return (part.name or part.value,)
    if isinstance(part, types.FunctionType):
        held = [cell.cell_contents for cell in part.__closure__ or ()]
        return part.__name__, part.__code__.co_firstlineno, part.__defaults__, held
    if dataclasses.is_dataclass(part) and not has_identity(part):
        return [getattr(part, field.name) for field in dataclasses.fields(part) if field.compare]
    try:
        reduce = copyreg.dispatch_table.get(type(part))
        recipe = reduce(part) if reduce else part.__reduce_ex__(2)
    except TypeError:
        return (repr(part),)  # it cannot be pickled
    if isinstance(recipe, str):
        return (recipe,)
    return [list(each) if isinstance(each, Iterator) else each for each in recipe[1:]]
