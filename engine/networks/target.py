"""The shape of the kernels, which follows from the processor's vector registers."""

from typing import NamedTuple

import llvmlite.binding as llvm
from numba import config


class Block(NamedTuple):
    """The part of a matrix product whose sums stay in registers, beside a row of weights."""

    lanes: int  # numbers in a register
    vectors: int  # registers across
    rows: int


AVX512, AVX2, NEON, SSE = Block(16, 2, 9), Block(8, 2, 6), Block(4, 4, 5), Block(4, 2, 5)


def block_for(triple: str, features: str) -> Block:
    """From LLVM's names for a processor's family and its features."""
    if triple.startswith(("aarch64", "arm64")):
        return NEON
    present = features.split(",")
    return AVX512 if "+avx512f" in present else AVX2 if "+avx" in present else SSE


_features = getattr(config, "CPU_FEATURES", None)
BLOCK = block_for(
    llvm.get_process_triple(),
    llvm.get_host_cpu_features().flatten() if _features is None else _features,
)
