"""Nim as Numba functions, which run at the speed of the built-in games."""

import numba
import numpy as np

from optimistree.engine import CompiledGame, search

MOST = 8  # an action is heap * MOST + the number taken - 1; the state is the mover, then the heaps


@numba.njit
def actions(state, out):
    count = 0
    for heap in range(len(state) - 1):
        for taken in range(state[1 + heap]):
            out[count] = heap * MOST + taken
            count += 1
    return count


@numba.njit
def play(state, action):
    state[1 + action // MOST] -= action % MOST + 1
    state[0] ^= 1


@numba.njit
def player(state):
    return state[0]


@numba.njit
def outcome(state):
    """Whoever takes the last one wins."""
    return np.nan if state[1:].any() else 2.0 * state[0] - 1


rules = {"actions": actions, "play": play, "player": player, "outcome": outcome}
result = search(CompiledGame([0, 3, 4, 5], action_count=3 * MOST, **rules), playouts=2_000_000)
heap, taken = divmod(result.action, MOST)
print(f"take {taken + 1} from heap {heap}; proven: {result.candidates[0].proven}")
