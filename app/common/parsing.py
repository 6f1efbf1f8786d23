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


def positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < 10**6:
        raise BadParameter("must be above 0 and below a million")
    return number


def valid_komi(komi: float | None) -> float | None:
    if komi is not None and not abs(komi) <= 1000:
        raise BadParameter("must be between -1000 and 1000")
    return komi


def fraction(number: float | None) -> float | None:
    if number is not None and not 0 <= number <= 1:
        raise BadParameter("must be from 0 to 1")
    return number


def one_line(text: str | None) -> str | None:
    if text is not None and not (text.strip() and text.isprintable()):
        raise BadParameter("must be one line of text")
    return text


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
