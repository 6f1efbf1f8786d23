"""An evaluator that is loaded where it runs."""

import functools
import threading
import uuid
from collections.abc import Callable
from typing import Any

KEPT = 2  # models that a worker holds, so that two can play each other


class Lazy:
    """An `evaluate` that each process makes once, as `load(*arguments)`, before its first job.

    Only `load` and the arguments travel to workers, so the model need not be picklable, and it can
    go on a worker's own GPU. For new weights, make a new one.
    """

    def __init__(self, load: Callable[..., Callable[[Any], Any]], *arguments: Any) -> None:
        self._load, self._arguments, self._token = load, arguments, uuid.uuid4().hex
        self._loading = threading.Lock()
        self._function: Callable[[Any], Any] | None = None

    def __call__(self, batch: Any) -> Any:
        return self.loaded()(batch)

    def loaded(self) -> Callable[[Any], Any]:
        """What `load` returned in this process."""
        with self._loading:
            if self._function is None:
                self._function = self._load(*self._arguments)
            return self._function

    def __reduce__(self) -> tuple[Any, ...]:
        return _known_as, (self._token,), {"_load": self._load, "_arguments": self._arguments}


@functools.lru_cache(KEPT)
def _known_as(token: str) -> Lazy:
    """Each search sends its game anew, and must find the model that the last one loaded."""
    lazy = Lazy(Lazy)
    lazy._token = token
    return lazy
