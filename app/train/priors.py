"""Fitting the priors' model: choose its features by frequency, then descend its log loss."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from optimistree.app.train.corpus import TURN, Played, give_turn, is_playable, take_turn
from optimistree.engine.dice import Dice, new_dice, uniform
from optimistree.engine.kernels.jit import entry, kernel, routine
from optimistree.games.go.priors.features import MOST_FEATURES, list_features, look_at
from optimistree.games.go.priors.model import RANK, ROWS, SCORER, WAYS, Model, first_row, score_move
from optimistree.games.go.priors.shapes import coordinates
from optimistree.games.go.rules.board import MAX_POINTS, Board, new_board

LEAST_SEEN = 4
RATE, FIRST_SQUARES, MOST_SQUARES = 0.02, 0.5, 400.0  # AdaGrad, whose steps stop shrinking
SMALL_SLOPE = 0.02  # a move with less is learned from only now and then, as if it had this
RIVALS = 40  # of the moves far from the last, about this many are scored


class Fit(NamedTuple):
    model: Model
    squares: NDArray[float32]  # [row] of the gradients so far
    scorer: NDArray[Any]
    moves: NDArray[Any]  # records of _MOVE, for one position
    dice: Dice


_MOVE = np.dtype(
    [
        ("odds", np.float64),
        ("known", np.int64),
        ("sums", float32, 2 * RANK),
        ("rows", np.uint32, MOST_FEATURES),
    ]
)


def compile_kernels() -> None:
    game = Played(2, np.zeros(1, TURN))
    fit = new_fit(choose_keys([game]), 0)
    learn(fit, game, 1)
    count_hits(rounded(fit.model), [game])


def choose_keys(games: Iterable[Played]) -> NDArray[np.uint32]:
    """Fill each bucket with those of its features that the answers had most often."""
    scorer, seen = np.zeros(1, SCORER), []
    for size, turns in games:
        keys = np.zeros(len(turns) * MOST_FEATURES, np.uint32)
        seen.append(keys[: _list_keys(scorer, new_board(size), turns, keys)])
    keys, counts = np.unique(np.concatenate(seen), return_counts=True)
    keys, counts = keys[counts >= LEAST_SEEN], counts[counts >= LEAST_SEEN]
    table = np.zeros(ROWS, np.uint32)
    _fill_buckets(table, keys[np.argsort(-counts, kind="stable")])
    return table


def new_fit(keys: NDArray[np.uint32], seed: int) -> Fit:
    vectors = np.random.default_rng(seed).normal(0, 0.02, (ROWS, 2 * RANK)) * (keys > 0)[:, None]
    model, squares = (
        Model(keys, vectors.astype(float32), 1.0),
        np.full(ROWS, FIRST_SQUARES, float32),
    )
    return Fit(model, squares, np.zeros(1, SCORER), np.zeros(MAX_POINTS, _MOVE), new_dice(seed))


def learn(fit: Fit, game: Played, left: float) -> None:
    """`left` is the share of the training that is still to come."""
    _learn(fit, new_board(game.size), game.turns, RATE * min(1.0, 2 * left))


def rounded(model: Model) -> Model:
    step = max(float(np.abs(model.vectors).max()), 1e-9) / 127
    return Model(model.keys, np.rint(model.vectors / step).astype(np.int8), step**2)


def count_hits(model: Model, games: Iterable[Played]) -> tuple[int, int]:
    """How often the best-scored of all legal moves is the answer, and out of how many."""
    scorer, counts = np.zeros(1, SCORER), np.zeros(2, np.int64)
    for size, turns in games:
        _count_hits(model, scorer, new_board(size), turns, counts)
    return int(counts[0]), int(counts[1])


@entry
def _list_keys(scorer: NDArray[Any], boards: NDArray[Any], turns: Any, keys: Any) -> int:
    view, board, count = scorer[0].seen, boards[0], 0
    for turn in turns:
        if give_turn(board, turn):
            look_at(view, board)
            list_features(view, board, turn.answer)
            for i in range(view.count):
                keys[count + i] = view.keys[i]
            count += view.count
        if not take_turn(board, turn):
            break
    return count


@entry
def _fill_buckets(table: NDArray[np.uint32], keys: NDArray[np.uint32]) -> None:
    for key in keys:
        for row in range(first_row(key), first_row(key) + np.uint64(WAYS)):
            if not table[row]:
                table[row] = key
                break


@kernel
def _share_scored(board: Board, point: Any) -> float:
    (x, y), (last_x, last_y) = coordinates(board, point), coordinates(board, board.last)
    return 1.0 if abs(x - last_x) + abs(y - last_y) <= 3 else min(1.0, RIVALS / board.empties)


@routine
def _score_moves(fit: Fit, board: Board, answer: Any) -> int:
    """The answer, and a sample of its rivals. Odds allow for the sampling, which so has no bias."""
    scorer, count = fit.scorer[0], 0
    look_at(scorer.seen, board)
    for i in range(-1, board.empties):
        point = answer if i < 0 else board.empty[i]
        share = _share_scored(board, point)
        if i < 0 or (uniform(fit.dice) < share and point != answer and is_playable(board, point)):
            move, count = fit.moves[count], count + 1
            move.odds = math.exp(score_move(fit.model, scorer, board, point)) / share
            move.known = scorer.known
            for k in range(2 * RANK):
                move.sums[k] = scorer.sums[k]
            for k in range(MOST_FEATURES):
                move.rows[k] = scorer.rows[k]
    return count


@routine
def _step(fit: Fit, move: Any, slope: float, rate: float) -> None:
    """The score's gradient in each u is Σ v, and in each v it is Σ u."""
    square = 0.0
    for k in range(2 * RANK):
        square += (slope * move.sums[k]) ** 2 / (2 * RANK)
    for i in range(move.known):
        row = move.rows[i]
        fit.squares[row] = min(fit.squares[row] + square, MOST_SQUARES)
        step, vector = float32(rate * slope / math.sqrt(fit.squares[row])), fit.model.vectors[row]
        half = len(vector) // 2  # a constant would be unrolled, and not vectorised
        for k in range(half):
            vector[k] += step * move.sums[half + k]
        for k in range(half):
            vector[half + k] += step * move.sums[k]


@entry
def _learn(fit: Fit, boards: NDArray[Any], turns: NDArray[Any], rate: float) -> None:
    board = boards[0]
    for turn in turns:
        count, total = _score_moves(fit, board, turn.answer) if give_turn(board, turn) else 0, 0.0
        for i in range(count):
            total += fit.moves[i].odds
        for i in range(count):
            slope = (i == 0) - fit.moves[i].odds / total
            if abs(slope) > SMALL_SLOPE * uniform(fit.dice):
                _step(fit, fit.moves[i], math.copysign(max(abs(slope), SMALL_SLOPE), slope), rate)
        if not take_turn(board, turn):
            break


@entry
def _count_hits(model: Model, scorers: Any, boards: Any, turns: Any, counts: Any) -> None:
    board, scorer = boards[0], scorers[0]
    for turn in turns:
        if give_turn(board, turn):
            look_at(scorer.seen, board)
            best, most = 0, -math.inf
            for point in board.empty[: board.empties]:
                if is_playable(board, point):
                    score = score_move(model, scorer, board, point)
                    best, most = (point, score) if score > most else (best, most)
            counts[0], counts[1] = counts[0] + (best == turn.answer), counts[1] + 1
        if not take_turn(board, turn):
            break
