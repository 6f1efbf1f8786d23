"""How the command line reads and checks the values of options."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, get_origin

from typer import BadParameter, Option

from optimistree.app.common.machine import usable_memory

MEGABYTE = 2**20

Json = Annotated[bool, Option("--json", help="Print the report as JSON.")]
Repeats = Annotated[int, Option(min=1, max=100_000, help="Runs of each measurement.")]


def parse_memory(text: str | int) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *(?:([KMGT])I?)?B?", str(text).strip().upper())
    if not match:
        raise BadParameter(f"{text!r} is not a size; write it like 500M or 2G")
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    most = usable_memory()
    if not MEGABYTE <= size <= most:
        raise BadParameter(f"{text} is not between 1M and the {most // MEGABYTE}M usable here")
    return size


def _must_be(what: str, test: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """An option's callback. Typer's own `min` and `max` would let NaN through."""

    def check(value: Any) -> Any:
        if value is not None and not test(value):
            raise BadParameter(f"must be {what}")
        return value

    return check


positive = _must_be("above 0 and below a million", lambda number: 0 < number < 10**6)
valid_komi = _must_be("between -1000 and 1000", lambda komi: abs(komi) <= 1000)
fraction = _must_be("from 0 to 1", lambda number: 0 <= number <= 1)
one_line = _must_be("one line of text", lambda text: text.strip() and text.isprintable())


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a command's first argument, a dataclass, as an option."""
    first, *rest = inspect.signature(command).parameters.values()
    kind = inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(field.name, kind, default=field.default, annotation=field.type)
        for field in dataclasses.fields(first.annotation)
        if get_origin(field.type) is Annotated
    ]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def gather(**arguments: Any) -> None:
        command(first.annotation(**{p.name: arguments.pop(p.name) for p in shared}), **arguments)

    gather.__signature__ = inspect.Signature([*rest, *shared])  # type: ignore[attr-defined]
    gather.__annotations__ = {p.name: p.annotation for p in (*rest, *shared)}
    return gather
