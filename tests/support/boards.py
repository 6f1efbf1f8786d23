"""Go positions as pictures, and seeded random games."""

import random

import numpy as np

from optimistree.engine import UCT
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.uct.jobs import Results
from optimistree.games.go.player.evaluator import Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game, IllegalMoveError
from optimistree.games.go.rules.notation import format_move, parse_move
from optimistree.games.go.rules.rule_sets import RULES

SETTLED = """
    . . X O . O .
    . . X O O O O
    X X X O . O .
    . . X O O O O
    . o X X X O .
    X X X . X O O
    . . X X X O .
"""


def grid(picture):
    return np.array([line.split() for line in picture.strip().splitlines()])[::-1]


def where(picture, symbols):
    return [tuple(point) for point in np.argwhere(np.isin(grid(picture), list(symbols))).tolist()]


def diagram(picture, komi=0.5, rules="chinese"):
    """X and x are Black, O and o White; anything else is empty."""
    game = Game(len(grid(picture)), komi, RULES[rules])
    game.edit(dict.fromkeys(where(picture, "Xx"), 1) | dict.fromkeys(where(picture, "Oo"), -1))
    return game


def play(game, moves):
    """Play moves such as "b E5 w pass", and return the game."""
    words = moves.split()
    for side, move in zip(words[::2], words[1::2], strict=True):
        game.play(side, parse_move(move, game.size))
    return game


def names(mask):
    return {format_move(tuple(point)) for point in np.argwhere(mask).tolist()}


def is_legal(game, side, move):
    try:
        game.play(side, move)
    except IllegalMoveError:
        return False
    game.undo()
    return True


def random_game(size, moves, seed):
    dice, game = random.Random(seed), Game(size)
    while len(game.moves) < moves:
        try:
            game.play(game.to_move, (dice.randrange(size), dice.randrange(size)))
        except IllegalMoveError:
            if dice.random() < 0.1:
                game.play(game.to_move, None)
    return game


def expansion(game, side, path=(), weights=None):
    """The priors of the moves after a path."""
    go = Go(game.size, weights=weights)
    jobs = UCT(go.shape, memory=2**20).ask(1).jobs
    jobs = jobs._replace(path=np.array(path, np.uint16), start=np.array([0, len(path)], np.uint32))
    results = Results(*go.evaluator().evaluate(position_of(game, side), jobs, new_flag()))
    width = results.leaves["width"][0]
    moves = map(game.move_at, results.options["action"][0, :width].tolist())
    return dict(zip(moves, results.options["prior"][0, :width], strict=True))
