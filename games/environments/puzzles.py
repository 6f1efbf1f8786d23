"""Two small tabular problems."""

import numpy as np

from optimistree.games.environments.tabular import END, TabularMdp

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
ROOMS = """
    S . . # .
    . # . . .
    . # X . #
    . . . . G
"""


class DeceptiveChain(TabularMdp):
    """The tree that defeats UCT (Coquelin and Munos 2007).

    Stopping after d steps pays (depth - d - 1) / depth, and going all the way pays 1. A reward for
    stopping is discounted as if it came last, so that `gamma` leaves their order alone.
    """

    def __init__(self, depth: int = 8, *, gamma: float = 0.9, seed: int | None = None) -> None:
        left = np.arange(depth)[::-1]
        successors = np.stack([np.full(depth, END), np.where(left, depth - left, END)], axis=1)
        rewards = np.stack([left / depth * gamma**left, left == 0], axis=1)
        super().__init__(
            1.0, successors[..., None], rewards[..., None], actions=("stop", "go on"), seed=seed
        )


class GridWorld(TabularMdp):
    """Walk from S to G, which pays 1, round walls (#) and pits (X), which cost 1.

    With probability `noise`, a step goes to one side of where it was meant to.
    """

    def __init__(self, layout: str = ROOMS, *, noise: float = 0.2, seed: int | None = None) -> None:
        cells = np.pad(
            [line.split() for line in layout.strip().splitlines()], 1, constant_values="#"
        )
        if (cells == "S").sum() != 1 or not 0 <= noise <= 1:
            raise ValueError("a grid world needs one S, and a noise from 0 to 1")
        steps = np.array(list(MOVES.values())) @ (cells.shape[1], 1)
        steps = np.stack([steps, np.roll(steps, 1), np.roll(steps, -1)], axis=1)
        here = np.arange(cells.size)[:, None, None]
        there = (here + steps) % cells.size
        there = np.where(cells.flat[there] == "#", here, there)
        rewards = (cells.flat[there] == "G").astype(float) - (cells.flat[there] == "X")
        super().__init__(
            [1 - noise, noise / 2, noise / 2],
            np.where(rewards, END, there),
            rewards,
            start=int((cells == "S").argmax()),
            actions=tuple(MOVES),
            seed=seed,
        )
