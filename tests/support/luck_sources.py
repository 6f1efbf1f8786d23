"""Ways to draw a number in [0, 1), in a module apart from the models that use them."""

import functools
import os
import random
import secrets
import time
import types
import uuid

import numba
import numpy as np

_generator, _system = random.Random(), random.SystemRandom()
_settings = types.SimpleNamespace(generators={"noise": np.random.default_rng()})
_partial = functools.partial(random.Random().random)


@numba.njit
def _compiled():
    return np.random.random()


def _imported_late():
    from secrets import token_bytes

    return token_bytes(1)[0] / 256


SOURCES = {
    "random": lambda: random.random(),
    "numpy": lambda: np.random.random(),
    "urandom": lambda: os.urandom(1)[0] / 256,
    "secrets": lambda: secrets.randbelow(1000) / 1000,
    "SystemRandom": lambda: _system.random(),
    "a fresh Random": lambda: random.Random().random(),
    "a fresh Generator": lambda: np.random.default_rng().random(),
    "a module's Random": lambda: _generator.uniform(0, 1),
    "a module's Generator": lambda: _settings.generators["noise"].random(),
    "a partial": lambda: _partial(),
    "a late import": _imported_late,
    "Numba's": lambda: _compiled(),
}
STAMPS = {
    "the clock": lambda: random.Random(time.time_ns()).random(),
    "a UUID": lambda: uuid.uuid4().int % 1000 / 1000,
}
