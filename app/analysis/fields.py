"""Reading the fields of a JSON object, with errors that name the field."""

import contextlib
import reprlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]

_REQUIRED: Any = object()


class FieldError(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextlib.contextmanager
def blaming(field: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise FieldError(field, str(error)) from None


def read(fields: Json, name: str, parse: Callable[[Any], T], default: T = _REQUIRED) -> T:
    """`parse` raises ValueError."""
    if name in fields:
        with blaming(name):
            return parse(fields[name])
    if default is _REQUIRED:
        raise FieldError(name, f"{name} is required")
    return default


def expected(what: str, value: Any) -> ValueError:
    return ValueError(f"must be {what}, not {reprlib.repr(value)}")


def of_type(kind: type[T], what: str) -> Callable[[Any], T]:
    def parse(value: Any) -> T:
        if type(value) is not kind:
            raise expected(what, value)
        return value

    return parse


text, switch = of_type(str, "a string"), of_type(bool, "true or false")
an_object = of_type(dict, "an object")


def number(least: float, most: float) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        if type(value) not in (int, float) or not least <= value <= most:
            raise expected(f"a number from {least:g} to {most:g}", value)
        return float(value)

    return parse


def whole(least: int, most: int = 2**63) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if type(value) not in (int, float) or not least <= value <= most or value % 1:
            raise expected(f"a whole number from {least} to {most}", value)
        return int(value)

    return parse


def list_of(parse: Callable[[Any], T]) -> Callable[[Any], list[T]]:
    return lambda values: list(map(parse, of_type(list, "a list")(values)))
