"""GTP's lexical rules: lines in, replies out."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from typing import TextIO

from optimistree.app.gtp.commands import Commands, GtpError
from optimistree.app.options import GoOptions

MAX_LINE = 65_536
_IGNORED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]|#.*", re.DOTALL)


def serve_standard_streams(options: GoOptions) -> None:
    """Keep standard output for the protocol. What anything else prints goes to standard error."""
    with os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n") as replies:
        os.dup2(2, 1)
        lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace", newline="\n")
        serve(options, lines, replies)


def serve(options: GoOptions, lines: TextIO, replies: TextIO) -> None:
    """Answer commands until `quit` or the end of input."""
    with contextlib.closing(Commands(options)) as commands:
        for line, whole in _read_lines(lines):
            words = _IGNORED.sub("", line).split()
            if not words:
                continue
            number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
            try:
                if not whole and "#" not in line:
                    raise GtpError(f"the line is over {MAX_LINE} characters")
                replies.write(f"={number} {commands.run(words)}\n\n")
            except GtpError as error:
                replies.write(f"?{number} {error}\n\n")
            replies.flush()
            if commands.quitting:
                return


def _read_lines(lines: TextIO) -> Iterator[tuple[str, bool]]:
    """The start of each line, and whether that is all of it."""
    while line := lines.readline(MAX_LINE + 1):
        rest = line
        while len(rest) > MAX_LINE and not rest.endswith("\n"):
            rest = lines.readline(MAX_LINE + 1)
        yield line, rest is line
