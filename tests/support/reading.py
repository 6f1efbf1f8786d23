"""A problem that needs a file. As a script, it searches on the cluster at ADDRESS, from FOLDER."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from toys import TicTacToe, position

from optimistree.engine import UCT, Budget, drive
from optimistree.engine.kernels.cache import cache_root
from optimistree.engine.loop.protocol import Costly
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.workers import RayPool


@dataclass(frozen=True)
class Reading(TicTacToe, Costly):
    file: SharedFile

    @property
    def files(self):
        return (self.file,)

    def evaluator(self):
        assert SharedFile.of(self.file.local()) == self.file
        return self

    def search(self, pool, **budget):
        return drive(UCT(self.shape, memory=2**22), self, position(), pool, Budget(**budget))


def only_in_the_root(content):
    """Its path is relative, and the caller has left the folder in which the actors started."""
    (path := Path("net.bin.gz")).write_bytes(content)
    return replace(SharedFile.of(path), path=path)


def new_cache(folder):
    """One with this machine's compiled kernels, and no shared files."""
    folder.mkdir(exist_ok=True)
    for kernels in cache_root().glob("?" * 16):
        (folder / kernels.name).symlink_to(kernels)
    return folder


if __name__ == "__main__":
    import reading

    with RayPool(2, address=sys.argv[1]) as pool:
        os.chdir(sys.argv[2])
        problem = reading.Reading(only_in_the_root(b"weights"))
        problem.search(pool, watch=lambda: not pool.preparing)
        print(problem.search(pool, rollouts=50), pool.workers)
