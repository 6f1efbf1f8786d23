"""A factorisation model of the move that a strong player makes (Wistuba and Schmidt-Thieme 2013).

Each known feature has two vectors, u and v. A move scores (Σ u) · (Σ v) over its features, so
that every pair of them interacts, and its probability is the softmax of the scores.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32, uint64
from numpy.typing import NDArray

from optimistree.engine.kernels.intrinsics import sum_rows
from optimistree.engine.kernels.jit import kernel, routine
from optimistree.games.go.priors.features import MOST_FEATURES, VIEW, list_features
from optimistree.games.go.rules.board import Board, Point

RANK = 16  # the length of u and of v
WAYS, BUCKET_BITS = 4, 15
ROWS = WAYS << BUCKET_BITS
SCORER = np.dtype(
    [
        ("seen", VIEW),
        ("sums", float32, 2 * RANK),  # Σ u and Σ v of the last move scored,
        ("rows", uint32, MOST_FEATURES),  # the rows of its known features,
        ("known", np.int64),  # and how many they are
    ],
    align=True,
)


class Model(NamedTuple):
    """A hash table with no probing: a key is in its own bucket, or it was too rare to keep."""

    keys: NDArray[uint32]  # [row]
    vectors: NDArray[Any]  # [row, 2 * RANK] int8, or float32 in training
    scale: float  # on scores, to undo the rounding to int8


@kernel
def first_row(key: uint32) -> uint64:
    return uint64(WAYS) * uint64(uint32(key * 0x85EBCA6B) >> (32 - BUCKET_BITS))


@kernel
def find_rows(model: Model, scorer: Any) -> None:
    known = 0
    for i in range(scorer.seen.count):
        key = scorer.seen.keys[i]
        first, row, found = first_row(key), uint64(0), False
        for way in range(uint64(WAYS)):
            matches = model.keys[first + way] == key
            row, found = first + way if matches else row, found | matches
        scorer.rows[uint64(known)] = row
        known += found
    scorer.known = known


@routine
def score_move(model: Model, scorer: Any, board: Board, point: Point) -> float:
    """`look_at` must have seen the position."""
    list_features(scorer.seen, board, point)
    find_rows(model, scorer)
    sum_rows(scorer.sums, model.vectors, scorer.rows, scorer.known)
    score = float32(0)
    for k in range(RANK):
        score += scorer.sums[k] * scorer.sums[RANK + k]
    return float(score * model.scale)
