"""What a network says of one position, with no search."""

import functools
import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import entry
from optimistree.games.go.network.inputs import awaits_agreement, blank_inputs, encode
from optimistree.games.go.network.leaves import LEGAL, Context, new_context
from optimistree.games.go.network.network import Network, Outputs, Runner
from optimistree.games.go.network.outputs import (
    ROOT_OPTIMISM,
    Scales,
    Values,
    as_arguments,
    ownership_at,
    read_policy,
    read_values,
    scales_of,
)
from optimistree.games.go.network.position import position_of
from optimistree.games.go.rules.board import PASS, count_points
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Side


@dataclass(frozen=True)
class Raw:
    """All is for Black, but for the policy, which is for the side to move."""

    policy: NDArray[np.float32]  # [row, column], with NaN for an illegal move
    passing: float
    ownership: NDArray[np.float32]  # [row, column], from -1 to 1
    values: Values


def evaluate_raw(
    network: Network,
    game: Game,
    side: Side,
    *,
    symmetry: int = 0,
    optimism: float = ROOT_OPTIMISM,
    device: str = "cpu",
    hide_passes: bool = False,
) -> Raw:
    """With `hide_passes`, a game that has ended is seen as going on, as finding dead stones needs.

    `symmetry` is from 0 to 7, and `optimism` from 0 to 1.
    """
    context, size = new_context(position_of(game, side), network.pass_alive), game.size
    planes, inputs = inputs_of(context, size, symmetry, hide_passes)
    runner = _runner(network, size, device, threading.get_ident())
    outputs = as_arguments(runner.run(planes, inputs))
    odds, ownership = np.zeros(count_points(size), np.float32), np.zeros(size**2, np.float32)
    values = _read(context, scales_of(network), outputs, float(optimism), odds, ownership)
    policy = np.where(context.root[0]["status"][: len(odds)] >= LEGAL, odds / odds.sum(), np.nan)
    return Raw(policy[game.points], float(policy[PASS]), ownership.reshape(size, size), values)


@functools.lru_cache(2)
def _runner(network: Network, size: int, device: str, _thread: int) -> Runner:
    """A runner takes longer to make than to run, and serves one thread."""
    return network.runner(size, device)


def inputs_of(
    context: Context, size: int, symmetry: int, hide_passes: bool = False
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The root's planes and global inputs, as a batch of one."""
    planes, inputs = blank_inputs(1, size)
    context.root["symmetry"] = range(len(context.places))[symmetry]
    _encode(context, hide_passes, planes, inputs)
    return planes, inputs


@entry
def _encode(
    context: Context, hide_passes: bool, planes: NDArray[np.float32], inputs: NDArray[np.float32]
) -> None:
    root = context.root[0]
    hidden = (hide_passes and root.board.passes > 0) or awaits_agreement(context.setup[0], root)
    encode(context, root, hidden, planes, inputs, 0)


@entry
def _read(
    context: Context,
    scales: Scales,
    outputs: Outputs,
    optimism: float,
    odds: NDArray[np.float32],
    ownership: NDArray[np.float32],
) -> Values:
    root = context.root[0]
    read_policy(context, root, outputs, 0, optimism, LEGAL, odds)
    for i in range(len(ownership)):
        ownership[i] = ownership_at(context, root, outputs, 0, i)
    return read_values(context.setup[0], root, scales, outputs, 0)
