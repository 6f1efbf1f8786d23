"""Telling one installation of the package from another."""

import functools
import hashlib
from importlib import metadata, util
from pathlib import Path


@functools.cache
def build() -> str:
    """The version, and a digest of the code and weights: many commits share a version."""
    digest = hashlib.sha256()
    for package in ("engine", "games", "workers"):
        spec = util.find_spec(f"optimistree.{package}")
        assert spec is not None and spec.origin is not None
        for source in sorted(Path(spec.origin).parent.rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_text("utf-8").encode())
        for weights in sorted(Path(spec.origin).parent.rglob("*.npz")):
            digest.update(weights.read_bytes())
    return f"{metadata.version('optimistree')}+{digest.hexdigest()[:8]}"
