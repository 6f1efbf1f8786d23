"""Reading a command's arguments, and refusing those that are wrong."""

import contextlib
from collections.abc import Iterator

from optimistree.app.common.errors import UserError, printable

MAX_AMOUNT = 10**12


class GtpError(Exception):
    """A `?` reply."""


@contextlib.contextmanager
def refusing(phrase: str) -> Iterator[None]:
    """Reply to an error with the phrase that clients look for, and then the reason."""
    try:
        yield
    except (ValueError, UserError, OSError) as error:
        raise GtpError(printable(f"{phrase}: {error}")) from None


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GtpError(f"syntax error: {text!r} is not a number") from None


def whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise GtpError(f"syntax error: {text!r} is not a whole number") from None


def amount(text: str) -> float:
    """Of seconds, or the like."""
    if not 0 <= (value := number(text)) <= MAX_AMOUNT:
        raise GtpError(f"syntax error: {text!r} is not from 0 to {MAX_AMOUNT:.0e}")
    return value


def count(text: str) -> int:
    amount(text)
    return whole_number(text)
