"""Standard input and output, for a protocol of lines."""

import contextlib
import os
from collections.abc import Iterator
from typing import TextIO


@contextlib.contextmanager
def protocol_streams() -> Iterator[tuple[TextIO, TextIO]]:
    """Keep standard output for the protocol. What anything else prints goes to standard error."""
    with os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n") as replies:
        os.dup2(2, 1)
        # Not `sys.stdin`, which Python cannot close on exit while a thread is reading it.
        yield os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace", newline="\n"), replies


def limited_lines(lines: TextIO, longest: int) -> Iterator[tuple[str, bool]]:
    """Each line, or the start of one that is too long, and whether it is whole."""
    with contextlib.suppress(OSError, ValueError):
        while line := lines.readline(longest + 1):
            rest = line
            while len(rest) > longest and not rest.endswith("\n"):
                rest = lines.readline(longest + 1)
            yield line, rest is line
