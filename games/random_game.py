"""A random game tree whose minimax values are known, for measuring a search against the truth.

Each move costs its player some points, and in each position one move costs nothing. So best play
keeps the score as it stands, and a move loses exactly its cost. This is a prefix value game tree
(Furtak and Buro 2009). Player 0 starts half a point ahead, and so has one winning move.
"""

import numpy as np
from numpy.typing import NDArray

from optimistree.engine import CompiledGame
from optimistree.engine.dice import Dice, roll, scramble
from optimistree.engine.kernels.jit import as_int, entry, kernel

State = NDArray[np.int64]

NODE, LEAD, PLY, MOVES, DEPTH = range(5)  # the state; LEAD is player 0's, less the half point
MOST_COST = 16


class RandomGame(CompiledGame):
    """A random game of `depth` plies with `moves` actions in each, whose exact values are known."""

    def __init__(self, moves: int = 6, depth: int = 12, *, seed: int | None = None) -> None:
        if min(moves, depth) < 1:
            raise ValueError("moves and depth must be at least 1")
        super().__init__(
            [int(np.random.default_rng(seed).integers(2**63)), 0, 0, moves, depth],
            action_count=moves,
            actions=actions,
            play=play,
            player=player,
            outcome=outcome,
            rollout=rollout,
        )

    def value(self) -> float:
        """Player 0's payoff under best play."""
        return 1.0 if self.state[LEAD] >= 0 else -1.0


@kernel
def advance(state: State, action: int) -> None:
    node = np.uint64(state[NODE])
    free = as_int((node >> np.uint64(32)) * np.uint64(state[MOVES]) >> np.uint64(32))
    child = scramble(node + np.uint64(action + 1))
    cost = (action != free) * (1 + as_int(child % np.uint64(MOST_COST)))
    state[LEAD] += cost if state[PLY] & 1 else -cost
    state[NODE] = as_int(child)
    state[PLY] += 1


@entry
def actions(state: State, out: State) -> int:
    for action in range(state[MOVES]):
        out[action] = action
    return int(state[MOVES])


@entry
def play(state: State, action: int) -> None:
    advance(state, action)


@entry
def player(state: State) -> int:
    return int(state[PLY] & 1)


@entry
def outcome(state: State) -> float:
    if state[PLY] < state[DEPTH]:
        return np.nan
    return 1.0 if state[LEAD] >= 0 else -1.0


@entry
def rollout(state: State, dice: Dice, played: NDArray[np.int8]) -> float:
    while state[PLY] < state[DEPTH]:
        advance(state, as_int(roll(dice, state[MOVES])))
    return outcome(state)
