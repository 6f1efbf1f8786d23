"""Go as a worker with a network sees it: encode the leaves, run the network, and read it."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.dice import scramble
from optimistree.engine.kernels.jit import as_int, bind, entry, kernel
from optimistree.engine.loop.protocol import Arrays, Costly, Flag
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.engine.puct.jobs import Jobs, Results, Shape
from optimistree.games.go.network.areas import find_areas
from optimistree.games.go.network.inputs import awaits_agreement, blank_inputs, encode
from optimistree.games.go.network.leaves import (
    LEAF,
    OPTION,
    SYMMETRIES,
    Context,
    Leaf,
    new_context,
    replay_path,
)
from optimistree.games.go.network.network import NetworkError, Outputs, load_network
from optimistree.games.go.network.options import list_options
from optimistree.games.go.network.outputs import (
    ROOT_OPTIMISM,
    Scales,
    Values,
    as_arguments,
    ownership_at,
    read_policy,
    read_values,
    scales_of,
    sign_of,
)
from optimistree.games.go.network.position import Position, key_for
from optimistree.games.go.rules.board import BLACK, WHITE, count_points

# The values of a leaf, all for Black. The first two are both P(win) - P(loss), so that a search
# may add a utility of the score to the first.
PAYOFF, WIN, LEAD, SCORE, SCORE_SQUARE = VALUES = range(5)
OWNED = 127  # a detail's value for a point that is surely Black's
MAX_WEIGHT = 8.0  # of an evaluation with no error
USUAL_ERROR = 0.25  # that of an evaluation whose weight is about 1


@dataclass(frozen=True)
class NetworkGo(Costly):
    """The problem of playing Go. Black is player 0, and an action is a point of `board.py`.

    A leaf's details are its ownership, at [row * size + column].
    """

    size: int
    file: SharedFile
    device: str = "cpu"
    batch: int = 1

    @property
    def shape(self) -> Shape:
        return Shape(values=len(VALUES), details=self.size**2)

    @property
    def batch_size(self) -> int:
        return self.batch

    @property
    def files(self) -> tuple[SharedFile, ...]:
        return (self.file,)

    def evaluator(self) -> "NetworkEvaluator":
        return NetworkEvaluator(self)


class Buffers(NamedTuple):
    leaves: NDArray[Any]  # [row] of LEAF
    planes: NDArray[np.float32]
    inputs: NDArray[np.float32]
    odds: NDArray[np.float32]  # [point]
    scales: Scales


class NetworkEvaluator:
    def __init__(self, problem: NetworkGo) -> None:
        network, size, rows = load_network(problem.file.local()), problem.size, 2 * problem.batch
        self._problem, self._shape = problem, problem.shape
        self._runner, self._pass_alive = (
            network.runner(size, problem.device, problem.batch),
            network.pass_alive,
        )
        odds = np.zeros(count_points(size), np.float32)
        leaves = np.zeros(rows, LEAF)
        self._buffers = Buffers(leaves, *blank_inputs(rows, size), odds, scales_of(network))
        self._position: Arrays | None = None
        self._context: Context | None = None

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        if position is not self._position:
            self._begin(position)
        asked = Jobs(*[np.ascontiguousarray(each, np.int32) for each in jobs])
        count, buffers, used = len(asked.depth), self._buffers, 0
        results = Results.blank(self._shape, count, count * (self._shape.details + 1))
        pieces = max(1, round(count / self._problem.batch))
        for piece in range(pieces):
            if stop[0]:
                break
            start, end = count * piece // pieces, count * (piece + 1) // pieces
            if rows := self._encode(asked, results, start, end):
                outputs = self._runner.run(buffers.planes[:rows], buffers.inputs[:rows])
                used = self._read(as_arguments(outputs), results, rows, used)
                if used < 0:
                    raise NetworkError(f"{self._problem.file.path} is damaged: it gives no numbers")
        return Results(*results[:3], results.options[:used])

    def _begin(self, position: Arrays) -> None:
        context = self._context = new_context(Position(*position), self._pass_alive, self._context)
        root = context.root[0]
        if root["board"]["passes"] >= 2:  # play goes on, and one more pass ends the game again
            root["board"]["passes"] = root["recent"] = 1
        results = Results.blank(self._shape, 0, 0)
        jobs = Jobs(np.zeros((1, 1), np.int32), np.zeros(1, np.int32))
        outputs = Outputs(*(np.zeros((1,) * axes, np.float32) for axes in (3, 2, 2, 2, 2)))
        self._encode = bind(_encode, context, self._buffers, then=(jobs, results, 0, 0))
        self._read = bind(_read, context, self._buffers, then=(outputs, results, 0, 0))
        self._position = position


@kernel
def write_values(
    results: Results, job: int, win: float, lead: float, score: float, square: float
) -> None:
    values = results.values
    values[job, PAYOFF], values[job, WIN], values[job, LEAD] = win, win, lead
    values[job, SCORE], values[job, SCORE_SQUARE] = score, square
    results.leaves[job].score = score
    results.leaves[job].spread = math.sqrt(max(square - score * score, 0.0))


@kernel
def write_count(context: Context, scales: Scales, results: Results, job: int, lead: float) -> None:
    """The end of a game, whose areas were just found."""
    write_values(results, job, 1.0 * (lead > 0) - (lead < 0), lead, lead, lead * lead)
    results.leaves[job].weight = MAX_WEIGHT if scales.version >= 9 else 1.0
    for i in range(len(context.points)):
        owner = context.areas[0].owner[context.points[i]]
        results.details[job, i] = OWNED * ((owner == BLACK) - (owner == WHITE))


@kernel
def draw_symmetry(setup: Any, leaf: Leaf) -> int:
    board, captures = leaf.board, leaf.captures
    key = key_for(board.hash, board.turn, board.ko, board.passes, captures[0], captures[1])
    return as_int(scramble(key ^ scramble(setup.seed)) % np.uint64(SYMMETRIES))


@entry
def _encode(
    context: Context, buffers: Buffers, jobs: Jobs, results: Results, start: int, end: int
) -> int:
    """Count the finished games, and put the other leaves into rows. Return how many."""
    setup, rows = context.setup[0], 0
    for job in range(start, end):
        leaf = buffers.leaves[rows]
        replay_path(context, leaf, jobs.path, job, as_int(jobs.depth[job]))
        passes = leaf.board.passes
        results.leaves[job].mover, results.leaves[job].pattern = leaf.board.turn - 1, leaf.pattern
        hidden = passes >= 2 or awaits_agreement(setup, leaf)
        if passes and not setup.agreement:
            lead = find_areas(context.areas[0], leaf.board, False, setup.suicide) - setup.komi
            if passes >= 2:
                write_count(context, buffers.scales, results, job, lead)
                continue
            # A network that is behind would pass to lose by less, and not look for a way to win.
            hidden = lead * sign_of(leaf) <= 0
        leaf.symmetry = draw_symmetry(setup, leaf)
        encode(context, leaf, hidden, buffers.planes, buffers.inputs, rows)
        rows += 1
    return rows


@kernel
def score_slope(score: float, scale: float) -> float:
    """The derivative of (2 / pi) atan(score / scale)."""
    return 2 / math.pi * scale / (scale * scale + score * score)


@kernel
def weight_of(values: Values, size: int) -> float:
    """KataGo's weight for an evaluation, from the error that is expected in its utility.

    The second term of that utility is centred on 0.8 of the root's score. A worker does not know
    that score, so the leaf's stands in.
    """
    if values.win_error < 0:
        return 1.0
    slope = 0.1 * score_slope(values.score, 2.0 * size)
    slope += 0.3 * score_slope(0.2 * values.score, 0.75 * size)
    return USUAL_ERROR / (values.win_error + slope * values.score_error + USUAL_ERROR / MAX_WEIGHT)


@entry
def _read(
    context: Context, buffers: Buffers, outputs: Outputs, results: Results, rows: int, used: int
) -> int:
    """Write each row's result. Return the options that are now used, or -1 for a NaN."""
    for row in range(rows):
        leaf = buffers.leaves[row]
        job, values = leaf.job, read_values(context.setup[0], leaf, buffers.scales, outputs, row)
        result, win = results.leaves[job], values.win - values.loss
        write_values(results, job, win, values.lead, values.score, values.square)
        result.weight = weight_of(values, as_int(leaf.board.size))
        for i in range(len(context.points)):
            owned = OWNED * ownership_at(context, leaf, outputs, row, i)
            results.details[job, i] = math.floor(owned + 0.5)
        optimism = 1.0 if leaf.depth else ROOT_OPTIMISM
        read_policy(context, leaf, outputs, row, optimism, OPTION, buffers.odds)
        if not math.isfinite(win + values.lead + values.square + result.weight + buffers.odds[0]):
            return -1
        if leaf.board.passes < 2:
            result.width = list_options(context, leaf, buffers.odds, results.options, used)
            used += result.width
    return used
