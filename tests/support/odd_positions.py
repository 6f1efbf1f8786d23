"""Seeded games of Go with all that a network's inputs must allow for."""

import random

import numpy as np

from optimistree.games.go.rules.game import Game, IllegalMoveError
from optimistree.games.go.rules.handicap import free_handicap
from optimistree.games.go.rules.notation import other
from optimistree.games.go.rules.rule_sets import RULES

KOMIS = (7.5, 7, 6.5, 6, 0.5, 0, -3, -20.5, 45, 140)  # KataGo takes 150 at most, with a handicap


def odd_start(dice, size):
    game, kind = Game(size, dice.choice(KOMIS), dice.choice([*RULES.values()])), dice.random()
    if kind < 0.2:
        game.place_handicap(free_handicap(size, dice.randint(2, min(9, size * size - 1))))
    elif kind < 0.35:
        set_up = odd_game(dice.random(), size).stones
        game.edit({tuple(at): set_up[tuple(at)] for at in np.argwhere(set_up).tolist()})
    return game


def odd_game(seed, size, policy=None):
    """Half of the moves are near the last, which makes fights. `policy(game)` gives better ones."""
    dice = random.Random(seed)
    game = odd_start(dice, size)
    passing, out_of_turn = dice.choice((0.01, 0.01, 0.15)), dice.choice((0, 0, 0, 0.05))
    for _ in range(dice.randrange(size * size * (1 if policy else 3))):
        side = other(game.to_move) if dice.random() < out_of_turn else game.to_move
        move = dice.randrange(size), dice.randrange(size)
        if policy:
            move = divmod(dice.choices(range(size * size), policy(game))[0], size)
        elif game.moves and game.moves[-1][1] and dice.random() < 0.5:
            move = tuple(line + dice.randint(-1, 1) for line in game.moves[-1][1])
        game = _after(game, side, None if dice.random() < passing else move)
        if game.board(game.to_move)[0]["ko"] and dice.random() < 0.3:
            return game
    for _ in range(dice.choice((0, 0, 0, 0, 0, 1, 1, 2, 3))):
        game.play(game.to_move, None)
    return game


def _after(game, side, move):
    """No move repeats a situation or is a lone stone's suicide: KataGo's rules differ on those."""
    after = game.copy()
    try:
        after.play(side, move)
    except IllegalMoveError:
        return game
    if move and (after.history[-1] in game.history or after.history[-1][0] == game.history[-1][0]):
        return game
    if side != game.to_move:  # KataGo forgets the earlier positions
        after.history = [(game.history[-1][0], side), after.history[-1]]
    return after
