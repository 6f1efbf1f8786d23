"""Copies of a user's object, each with a random future of its own.

A state travels as a pickle in which classes, constants and random generators are only named. Each
worker puts its own generators in their place, so no copy replays the original's random numbers.
"""

import functools
import io
import pickle
import random
import threading
import types
import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from optimistree.engine.models.contract import ProblemError

State = NDArray[np.float64]  # opaque: a pickle, padded to whole words like a compiled state

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_tokens: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_built = threading.local()


class Simulator:
    """A game or environment that cannot be copied, at one of its states.

    Each worker calls `factory()` once. What that returns also has `get_state()` and
    `set_state(state)`, and the states can be pickled.
    """

    def __init__(self, factory: Callable[[], Any], state: Any) -> None:
        self.factory, self.state = factory, state


@dataclass(frozen=True)
class _Factory:
    make: Callable[[], Any]
    token: str  # the same in every process, for as long as the factory lives

    def simulator(self) -> Any:
        if getattr(_built, "token", None) != self.token:
            _built.simulator, _built.token = self.make(), self.token
        return _built.simulator


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It is kept from state to state: making one takes longer than pickling a small model."""

    def __init__(self, name: Callable[[Any], int | None]) -> None:
        self._file, self.persistent_id = io.BytesIO(), name
        self.dispatch_table = dict(cloudpickle.Pickler.dispatch_table)  # a ChainMap is slow
        super().__init__(self._file)

    def state_of(self, model: Any) -> State:
        self.clear_memo()
        self.globals_ref.clear()
        self._file.seek(0)
        self.dump(model)
        self._file.write(bytes(-self._file.tell() % 8))
        self._file.truncate()
        return np.frombuffer(self._file.getvalue(), np.float64)


class _Unpickler(pickle.Unpickler):
    persistent_load: Callable[[int], Any]


@dataclass(frozen=True)
class Kit:
    """What all copies of a model share. It goes to each worker once."""

    shared: tuple[Any, ...] = field(compare=False)
    factory: _Factory | None
    token: str

    @property
    def has_generators(self) -> bool:
        return any(isinstance(part, _GENERATORS) for part in self.shared)


def take_apart(model: Any) -> tuple[Kit, State]:
    """A snapshot of a model, which is left as it was."""
    factory = None
    if isinstance(model, Simulator):
        factory = _Factory(model.factory, _tokens.setdefault(model.factory, uuid.uuid4().hex))
        model = model.state
    constants = {id(constant) for constant in getattr(model, "constants", ())}
    shared: dict[int, tuple[int, Any]] = {}

    def name(part: Any) -> int | None:
        if _is_code(part) or isinstance(part, _GENERATORS) or id(part) in constants:
            return shared.setdefault(id(part), (len(shared), part))[0]
        return None

    try:
        state = _Pickler(name).state_of(model)
    except (TypeError, ValueError, pickle.PicklingError) as error:
        advice = "give it as Simulator(factory, state)"
        raise ProblemError(
            f"{type(model).__name__} cannot be copied ({error}); {advice}"
        ) from error
    return Kit(tuple(part for _, part in shared.values()), factory, uuid.uuid4().hex), state


def _is_code(part: Any) -> bool:
    """A function that holds values is not just code: it may well hold the model itself."""
    if isinstance(part, types.FunctionType):
        return not (part.__closure__ or part.__defaults__)
    return isinstance(part, type | types.ModuleType)


class Copier:
    """One worker's means to turn states into objects, and back."""

    def __init__(self, kit: Kit) -> None:
        self.dice = random.Random()
        self._shared = [_fresh_generator(part) or part for part in kit.shared]
        self._generators = [part for part in self._shared if isinstance(part, _GENERATORS)]
        names = {id(part): name for name, part in enumerate(self._shared)}
        self._pickler = _Pickler(lambda part: names.get(id(part)))
        self._simulator = kit.factory.simulator() if kit.factory else None
        self._last: tuple[State | None, Callable[[], Any]] = (None, object)

    def seed(self, seed: int) -> None:
        self.dice.seed(seed)
        for generator in self._generators:
            _reseed(generator, self.dice.getrandbits(32))

    def load(self, state: State) -> Any:
        unpickler = _Unpickler(io.BytesIO(state.data))
        unpickler.persistent_load = self._shared.__getitem__
        model = unpickler.load()
        if self._simulator is not None:
            self._simulator.set_state(model)
            model = self._simulator
            # Its state may well include that of its generators.
            for part in getattr(model, "__dict__", {}).values():
                if isinstance(part, _GENERATORS):
                    _reseed(part, self.dice.getrandbits(32))
        return self._reseeded(model)

    def copy(self, state: State) -> Any:
        """Like `load`, but quicker for the same state again if the model can `clone` itself."""
        if self._last[0] is not state:
            model = self.load(state)
            # A clone might copy a generator, and so its future.
            clones = hasattr(model, "clone") and not self._generators and self._simulator is None
            self._last = state, model.clone if clones else functools.partial(self.load, state)
        return self._reseeded(self._last[1]())

    def keep(self, model: Any) -> Any:
        """The model as it is now. A simulator is soon reused, so its state stands in for it."""
        return model if self._simulator is None else model.get_state()

    def dump(self, model: Any) -> State:
        return self._pickler.state_of(self.keep(model))

    def _reseeded(self, model: Any) -> Any:
        if hasattr(model, "reseed"):
            model.reseed(self.dice.getrandbits(32))
        return model


def _fresh_generator(like: Any) -> Any:
    if isinstance(like, np.random.Generator):
        return np.random.default_rng()
    return type(like)() if isinstance(like, random.Random | np.random.RandomState) else None


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)
