"""Random first moves, so that programs with little luck of their own do not repeat a game."""

import contextlib
import itertools
import random

from optimistree.games.go import Game, IllegalMoveError


def play_opening(game: Game, moves: int, seed: int) -> None:
    """On the third line and above, where there is room, since such moves keep a game even."""
    vertices = list(itertools.product(range(game.size), range(game.size)))
    random.Random(seed).shuffle(vertices)
    vertices.sort(key=lambda vertex: -min(*vertex, game.size - 1 - max(vertex), 2))
    for vertex in vertices:
        if len(game.moves) < moves:
            with contextlib.suppress(IllegalMoveError):
                game.play(game.to_move, vertex)
