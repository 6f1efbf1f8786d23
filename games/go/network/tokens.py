"""The words, numbers and arrays that one of KataGo's network files consists of."""

import gzip
import math
import re
import zlib
from pathlib import Path

import numpy as np

from optimistree.engine.networks.layers import Floats

MOST_BYTES = 2 << 30  # seven times b28c512nbt
MOST_CHANNELS = 4096
MOST_COMPRESSION = 20  # weights shrink by a tenth, or to a third as text

_WORD = re.compile(rb"\s*+(\S{1,200}+)(?!\S)")
_BINARY = re.compile(rb"\s*+@BIN@")


class Tokens:
    """Each method reads on, and raises ValueError if the file does not hold what it asks for."""

    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0
        self.place = "the header"  # the part of the network that is being read

    def word(self) -> str:
        if not (found := _WORD.match(self._content, self._at)):
            raise ValueError("a word is missing")
        self._at = found.end()
        return found[1].decode("ascii", "replace")

    def name(self) -> None:
        self.place = ascii(self.word()[:60])

    def integer(self, lowest: int = 1, highest: int = MOST_CHANNELS) -> int:
        word = self.word()
        if not (word.isdecimal() and lowest <= int(word) <= highest):
            wanted = lowest if lowest == highest else f"a number from {lowest} to {highest}"
            raise ValueError(f"expected {wanted}, not {word[:20]!a}")
        return int(word)

    def flag(self) -> bool:
        return bool(self.integer(0, 1))

    def positive(self) -> float:
        if not 0 < (number := float(self.word())) < math.inf:
            raise ValueError(f"expected a positive number, not {number}")
        return number

    def array(self, *shape: int) -> Floats:
        count = math.prod(shape)
        if 2 * count > len(self._content) - self._at:
            raise ValueError(f"the file is too short for {count:,} more weights")
        if found := _BINARY.match(self._content, self._at):
            numbers = np.frombuffer(self._content, "<f4", count, found.end()).copy()
            self._at = found.end() + numbers.nbytes
        elif found := re.compile(rb"(?:\s*+\S++){%d}+" % count).match(self._content, self._at):
            numbers, self._at = np.fromstring(found[0], np.float32, sep=" "), found.end()
        else:
            raise ValueError(f"the file is too short for {count:,} more weights")
        if not np.isfinite(numbers).all():
            raise ValueError("a weight is not a finite number")
        return numbers.reshape(shape)


def content_of(path: Path) -> bytes:
    """Unzipped if need be. ValueError if that fails, or gives more than a network could."""
    most = min(MOST_BYTES, MOST_COMPRESSION * path.stat().st_size + (1 << 20))
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            content = source.read(most + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"it cannot be unzipped ({error})") from error
    if len(content) > most:
        raise ValueError(f"it holds over {most:,} bytes, too much for a network in such a file")
    return content
