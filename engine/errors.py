"""The error for a user's game or environment, with the actions that led to it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any


class ProblemError(Exception):
    """A game or an environment raised an exception, or broke its contract.

    Once it leaves a search, it has a `reason`, and the `path` of actions that led there.
    """

    reason = ""
    path: Sequence[Any] = ()
    leaf = 0  # the node of a planner's tree that the path starts from


def place_after(path: Sequence[Any]) -> str:
    actions = [repr(action) for action in path]
    if len(actions) > 60:
        actions[30:-30] = [f"... {len(actions) - 60} more ..."]
    return f"after the actions [{', '.join(actions)}]" if actions else "at the start"


def located(reason: str, path: Sequence[Any]) -> ProblemError:
    error = ProblemError(f"{reason} ({place_after(path)})")
    error.reason, error.path = reason, list(path)
    return error


@contextlib.contextmanager
def blaming(path: Callable[[], Sequence[Any]]) -> Iterator[None]:
    """Turn any exception into a ProblemError that names the actions which led to it."""
    try:
        yield
    except Exception as error:
        kind = "" if isinstance(error, ProblemError) else f"{type(error).__name__}: "
        raise located(f"{kind}{error}", path()) from error
