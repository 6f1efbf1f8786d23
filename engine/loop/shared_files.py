"""Large files that a problem needs on every node, such as a network's weights."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

# Where a worker's node has each file, by digest. The pool fills this in before the first job.
places: dict[str, Path] = {}


@dataclass(frozen=True)
class SharedFile:
    """A file that is known by its contents."""

    digest: str  # SHA-256, in hexadecimal
    path: Path = field(compare=False)  # on the root's machine

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls(hashlib.file_digest(file, "sha256").hexdigest(), path.absolute())

    def local(self) -> Path:
        """Where it is on this machine."""
        return places.get(self.digest, self.path)
