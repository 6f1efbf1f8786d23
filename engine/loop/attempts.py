"""Calling a user's function that may be `async`, may fail, and may hang."""

import functools
import inspect
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from optimistree.engine.checks import between, whole

if TYPE_CHECKING:
    import asyncio

_log = logging.getLogger("optimistree")
_starting = threading.Lock()


@dataclass(frozen=True)
class Attempts:
    """What to do about an evaluation that raises an exception, or takes more than `seconds`.

    It is tried again up to `retries` times. Then its error ends the search, unless `skip` is set:
    the search then logs the error and goes on without that value. A late `async` call is cancelled.
    A late plain one cannot be, so it runs on in a thread of its own, and its result is dropped.
    """

    seconds: float | None = None
    retries: int = 0
    skip: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "retries", whole("retries", self.retries, 0))
        if self.seconds is not None and not between("seconds", self.seconds, 0):
            raise ValueError("seconds must be above 0, or None for no limit")


def attempt(
    attempts: Attempts, function: Callable[..., Any], *arguments: Any, skipped: Any = None
) -> Any:
    """Return `function(*arguments)`, awaited if need be, or `skipped` if it is given up."""
    for left in range(attempts.retries, -1, -1):
        try:
            return _call(functools.partial(function, *arguments), attempts.seconds)
        except Exception as error:
            if not (left or attempts.skip):
                raise
            _log.warning("%s an evaluation after %r", "retrying" if left else "skipping", error)
    return skipped


def _call(call: Callable[[], Any], seconds: float | None) -> Any:
    result = call() if seconds is None else _result_of(_in_a_thread(call), seconds)
    return awaited(result, seconds) if inspect.isawaitable(result) else result


def awaited(awaitable: Awaitable[Any], seconds: float | None = None) -> Any:
    """Wait for an `async` call, from any thread, even one that has an event loop of its own."""
    import asyncio

    outcome: Future[Any] = Future()

    async def run() -> None:
        try:
            outcome.set_result(await awaitable)
        except BaseException as error:  # a SystemExit would otherwise end the loop
            outcome.set_exception(error)

    with _starting:
        loop = _event_loop(os.getpid())
    task = asyncio.run_coroutine_threadsafe(run(), loop)
    try:
        return _result_of(outcome, seconds)
    finally:
        task.cancel()


@functools.cache
def _event_loop(process: int) -> "asyncio.AbstractEventLoop":
    """One for each process, since a client's connections and locks belong to one loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="optimistree-async", daemon=True).start()
    return loop


def _in_a_thread(call: Callable[[], Any]) -> Future[Any]:
    """The thread is a daemon, unlike an executor's, so that a hung call lets the program exit."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="optimistree-attempt", daemon=True).start()
    return outcome


def _result_of(outcome: Future[Any], seconds: float | None) -> Any:
    if not wait([outcome], seconds).done:
        raise TimeoutError(f"the evaluation took more than {seconds:g} s")
    return outcome.result()
