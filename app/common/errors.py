"""Messages for the user, which may quote a file or another program."""

import re

# Control characters but for tab and newline, those that reorder text, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With all that a terminal would obey spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class UserError(Exception):
    """Something that the user can mend. The message says what, where and how; no traceback."""

    def __init__(self, message: object) -> None:
        super().__init__(printable(str(message)))
