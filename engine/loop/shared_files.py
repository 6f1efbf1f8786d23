"""Large files that a problem needs on every node, such as a network's weights."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class SharedFile:
    """A file that is known by its contents."""

    digest: str  # SHA-256, in hexadecimal
    path: Path = field(compare=False)  # on the root's machine

    def local(self) -> Path:
        """Where it is on this machine."""
        return self.path
