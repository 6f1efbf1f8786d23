"""Copies of a user's object, each with a random future of its own.

A state travels as a pickle in which classes, constants and random generators are only named. Each
worker puts its own generators in their place, so no copy replays the original's random numbers.

A model's own objects may serve as actions. They are numbered, and listed after the model in the
pickle, so that each can be found again in any copy.
"""

import copy
import io
import pickle
import random
import sys
import threading
import types
import uuid
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.problems.actions import DEEP, Namer, are_plain, has_identity, same_lists
from optimistree.engine.problems.luck import GENERATORS, DrawWatch

State = NDArray[np.float64]  # opaque: a pickle, padded to whole words like a compiled state

LONG_LIST = 32  # actions; fewer take no time to pickle

_tokens: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_built = threading.local()


class Simulator:
    """A game or environment that cannot be copied, at one of its states.

    Each worker calls `factory()` once. What that returns also has `get_state()` and
    `set_state(state)`, and the states can be pickled.
    """

    def __init__(self, factory: Callable[[], Any], state: Any) -> None:
        self.factory, self.state = factory, state

    def live(self) -> Any:
        """This thread's object, at whichever state it was left."""
        return _Factory.of(self.factory).simulator()


@dataclass(frozen=True)
class _Factory:
    make: Callable[[], Any]
    token: str  # the same in every process, for as long as the factory lives

    @classmethod
    def of(cls, make: Callable[[], Any]) -> "_Factory":
        return cls(make, _tokens.setdefault(make, uuid.uuid4().hex))

    def simulator(self) -> Any:
        if getattr(_built, "token", None) != self.token:
            _built.simulator, _built.token = self.make(), self.token
        return _built.simulator


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It is kept from state to state: making one takes longer than pickling a small model."""

    def __init__(self, name: Callable[[Any], int | str | None]) -> None:
        self._file, self.persistent_id = io.BytesIO(), name
        self.dispatch_table = dict(cloudpickle.Pickler.dispatch_table)  # a ChainMap is slow
        super().__init__(self._file)

    def state_of(self, model: Any) -> State:
        self.clear_memo()
        self.globals_ref.clear()
        self._file.seek(0)
        self.dump(model)
        self._file.truncate()
        pickled = self._file.getvalue()
        return np.frombuffer(pickled + bytes(-len(pickled) % 8))


class _ReplacingPickler(_Pickler):
    """Writes other objects in place of some, wherever the model refers to them."""

    replacements: Mapping[int, Any]

    def reducer_override(self, part: Any) -> Any:
        if id(part) in self.replacements:
            return _itself, (self.replacements[id(part)],)
        if isinstance(part, types.MethodType) and id(part.__self__) in self.replacements:
            replacement = self.replacements[id(part.__self__)]
            if type(replacement) is not type(part.__self__):
                return getattr, (replacement, part.__name__)
        return super().reducer_override(part)


def _itself(part: Any) -> Any:
    return part


class _Unpickler(pickle.Unpickler):
    persistent_load: Callable[[int], Any]


@dataclass(frozen=True)
class Sharing:
    """What all copies of a model share. It goes to each worker once."""

    objects: tuple[Any, ...] = field(compare=False)  # code, constants and generators
    factory: _Factory | None
    token: str
    numbered: bool  # whether a state is the model with a list of its objects, or the model alone
    outside: int  # how many of the first `objects` are actions that belong to a module or a class
    listed: int | None  # which of the `objects` is a long list of actions, that each copy gets anew
    clones: bool = True  # whether to use the model's `clone`

    @property
    def has_generators(self) -> bool:
        return any(isinstance(part, GENERATORS) for part in self.objects)


class Snapshot(NamedTuple):
    sharing: Sharing
    state: State
    originals: list[Any]  # the model and its numbered objects


def take_snapshot(
    model: Any, actions_of: Callable[[Any], Iterable[Any]], *, numbered: bool = True
) -> Snapshot:
    """A snapshot of a model, which is left as it was."""
    snapshot = _snapshot(model, numbered, [])
    with blaming(list):
        copier = Copier(snapshot.sharing)
        met = _objects_in(list(actions_of(copier.load(snapshot.state))))
    # A copy that lists one of the user's own objects takes it from a module or a class. The copy's
    # other references to that object must lead to the same one.
    outside = [part for part in snapshot.originals[1:] if id(part) in met]
    return _snapshot(model, numbered, outside) if outside else snapshot


def _objects_in(actions: list[Any]) -> dict[int, Any]:
    namer = Namer({})
    namer.names(() if are_plain(actions) else actions, 2)
    return namer.met


def _snapshot(model: Any, numbered: bool, outside: list[Any]) -> Snapshot:
    factory = None
    if isinstance(model, Simulator):
        factory = _Factory.of(model.factory)
        model = model.state
    constants = {id(constant) for constant in (*outside, *getattr(model, "constants", ()))}
    if callable(evaluate := getattr(model, "__dict__", {}).get("evaluate")):
        constants.add(id(evaluate))
    shared = {id(part): (name, part) for name, part in enumerate(outside)}
    held, listed = getattr(model, "__dict__", {}).get("actions", ()), None
    if type(held) in (list, tuple) and len(held) > LONG_LIST and are_plain(held):
        constants.add(id(held))
        listed = len(shared) if type(held) is list else None
        shared[id(held)] = len(shared), held
    own: dict[int, Any] = {id(model): model}

    def name(part: Any) -> int | None:
        if _is_code(part) or isinstance(part, GENERATORS) or id(part) in constants:
            return shared.setdefault(id(part), (len(shared), part))[0]
        if numbered and has_identity(part):
            own[id(part)] = part
        return None

    pickler = _ReplacingPickler(name)
    pickler.replacements = getattr(model, "replacements_by_id", {})
    try:
        state, originals = pickler.state_of(model), list(own.values())
        state = pickler.state_of(originals) if originals[1:] else state
    except (TypeError, ValueError, pickle.PicklingError) as error:
        advice = "give it as Simulator(factory, state)"
        raise ProblemError(
            f"{type(model).__name__} cannot be copied ({error}); {advice}"
        ) from error
    parts = tuple(part for _, part in shared.values())
    sharing = Sharing(parts, factory, uuid.uuid4().hex, len(originals) > 1, len(outside), listed)
    return Snapshot(sharing, state, originals)


def _is_code(part: Any) -> bool:
    """A function that holds values is not just code: it may well hold the model itself."""
    if isinstance(part, types.FunctionType):
        return not (part.__closure__ or part.__defaults__)
    return isinstance(part, type | types.ModuleType)


class Copier:
    """One worker's means to turn states into objects, and back."""

    def __init__(self, sharing: Sharing) -> None:
        self.dice, self._sharing = random.Random(), sharing
        self._shared = [_fresh_generator(part) or part for part in sharing.objects]
        self._generators = [part for part in self._shared if isinstance(part, GENERATORS)]
        self._names = names = {id(part): name for name, part in enumerate(self._shared)}
        self._pickler = _Pickler(lambda part: names.get(id(part)))
        self._fingerprinter = _Pickler(lambda part: names.get(id(part), _spelled(part)))
        self._simulator = sharing.factory.simulator() if sharing.factory else None
        self._last: tuple[State | None, Any, list[Any]] = (None, None, [])
        self._model: Any = None  # the latest copy,
        self._parts: list[Any] = []  # and its numbered objects

    def __reduce__(self) -> tuple[type["Copier"], tuple[Sharing]]:
        return Copier, (self._sharing,)

    def numbers(self) -> dict[int, int]:
        """The numbers of the latest copy's objects, by their `id`."""
        own = enumerate([self._model, *self._parts])
        return {id(part): number for number, part in own if has_identity(part)}

    @property
    def has_unwatched_luck(self) -> bool:
        """Whether the latest copy has generators that `watch` cannot follow."""
        return hasattr(self._model, "reseed") or bool(_generators_of(self._simulator))

    def watch(self) -> DrawWatch:
        return DrawWatch(self._shared)

    def restore(self, actions: list[Any], originals: list[Any]) -> list[Any]:
        """Actions of the latest copy, with these originals in place of the copy's objects."""
        if are_plain(actions):
            return actions
        numbers = self.numbers()
        return [_with_originals(action, numbers, originals) for action in actions]

    def adopt(self, state: State, actions_of: Callable[[Any], Iterable[Any]]) -> None:
        """Another process may have imported its own versions of the `outside` objects."""
        if not self._sharing.outside:
            return
        met, namer = _objects_in(list(actions_of(self.load(state)))), Namer({})
        here = dict(zip(namer.names(met.values(), DEEP), met.values(), strict=True))
        for place in range(self._sharing.outside):
            if id(sent := self._shared[place]) not in met:
                self._shared[place] = here.get(namer.names([sent], DEEP)[0], sent)
                self._names[id(self._shared[place])] = place
        self._last = None, None, []

    def seed(self, seed: int) -> None:
        self.dice.seed(seed)
        for generator in self._generators:
            _reseed(generator, self.dice.getrandbits(32))

    def load(self, state: State) -> Any:
        return self._revive(self._unpickle(state))

    def unpack(self, packed: State) -> tuple[Any, Any]:
        """The two things that were given to `pack`."""
        model, attached = self._unpickle(packed)
        return self._revive(model), attached

    def _unpickle(self, state: State) -> Any:
        if (listed := self._sharing.listed) is not None:
            self._names.pop(id(self._shared[listed]), None)
            self._shared[listed] = self._sharing.objects[listed].copy()
        unpickler = _Unpickler(io.BytesIO(state.data))
        unpickler.persistent_load = self._shared.__getitem__
        return unpickler.load()

    def _revive(self, model: Any) -> Any:
        if self._sharing.numbered:
            model, *self._parts = model
        if self._simulator is not None:
            self._simulator.set_state(model)
            model = self._simulator
            # Its state may well include that of its generators.
            for generator in _generators_of(self._simulator):
                _reseed(generator, self.dice.getrandbits(32))
        return self._hand_out(model)

    def copy(self, state: State) -> Any:
        """Like `load`, but quicker for the same state again if the model can `clone` itself."""
        if self._last[0] is not state:
            model = self.load(state)
            self._last = state, model.clone if self.can_clone(model) else None, self._parts
        _, clone, self._parts = self._last
        return self.load(state) if clone is None else self._hand_out(clone())

    def can_clone(self, model: Any) -> bool:
        """A clone might copy a generator, and so its future."""
        allowed = self._sharing.clones and not self._generators and self._simulator is None
        return allowed and getattr(model, "clone", None) is not None

    def keep(self, model: Any) -> Any:
        """The model as it is now. A simulator is soon reused, so its state stands in for it."""
        return model if self._simulator is None else model.get_state()

    def dump(self, model: Any) -> State:
        """The state of the latest copy."""
        return self._pickler.state_of(self._contents(model))

    def pack(self, model: Any, attached: Any) -> State:
        """The same with something that may refer to its parts, such as its actions."""
        return self._pickler.state_of((self._contents(model), attached))

    def fingerprint(self, model: Any) -> bytes:
        """Equal for equal states, unless their dictionaries' order or their sharing differs."""
        return self._fingerprinter.state_of(self.keep(model)).tobytes()

    def _contents(self, model: Any) -> Any:
        kept, listed = self.keep(model), self._sharing.listed
        if listed is not None and same_lists(self._shared[listed], self._sharing.objects[listed]):
            self._names[id(self._shared[listed])] = listed
        return [kept, *self._parts] if self._sharing.numbered else kept

    def _hand_out(self, model: Any) -> Any:
        self._model = model
        if hasattr(model, "reseed"):
            model.reseed(self.dice.getrandbits(32))
        return model


def _spelled(part: Any) -> str | None:
    """A pickle would show which equal strings or tuples are one object, and a set's order."""
    kind = type(part)
    if kind in (str, bytes) or (kind is tuple and are_plain(part)):
        return sys.intern(repr(part))
    if kind in (set, frozenset) and are_plain(list(part)):
        return sys.intern(f"{kind.__name__}{sorted(map(repr, part))}")
    return None


def _with_originals(action: Any, numbers: Mapping[int, int], originals: list[Any]) -> Any:
    namer = Namer(numbers)
    namer.names([action], DEEP)
    theirs = {key: originals[numbers[key]] for key in namer.met if key in numbers}
    return copy.deepcopy(action, theirs) if theirs else action


def _generators_of(model: Any) -> list[Any]:
    return [
        part for part in getattr(model, "__dict__", {}).values() if isinstance(part, GENERATORS)
    ]


def _fresh_generator(like: Any) -> Any:
    if isinstance(like, np.random.Generator):
        return np.random.default_rng()
    return type(like)() if isinstance(like, random.Random | np.random.RandomState) else None


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
