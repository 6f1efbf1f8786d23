import os

import pytest
from hypothesis import settings

from optimistree.engine.kernels.cache import CACHE_VARIABLE, cache_root

# The first example of a property test may have to wait for the compiler.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
# For some minutes of fuzzing: pytest --hypothesis-profile=fuzz -k any_
settings.register_profile("fuzz", max_examples=10_000, derandomize=False, deadline=None)
settings.load_profile("seeded")
os.environ[CACHE_VARIABLE] = str(cache_root())


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keep saved games and matches out of the real home, in child processes too."""
    monkeypatch.setenv("OPTIMISTREE_DATA", str(tmp_path / "data"))
    return tmp_path / "data"
