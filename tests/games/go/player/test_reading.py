import numpy as np
from boards import diagram, grid

from optimistree.games.go.player.reading import read_out
from optimistree.games.go.player.scoring import grow

# Four in a row lives whoever moves first, but rollouts lose it about one time in three.
STRAIGHT_FOUR = """
    . . . . o X . . .
    o o o o o X . . .
    X X X X X X . . .
    . . . . . . . . .
    . . . . . . . . .
    . . . . . . . . .
    X X X X X X X X X
    O O O O O O O O O
    . O . O . O . O .
"""


def test_a_search_defends_a_group_that_rollouts_let_die():
    group = grid(STRAIGHT_FOUR) == "o"
    ownership = read_out(diagram(STRAIGHT_FOUR), grow(grow(group)), even_komi=32.5)
    assert np.all(ownership[group] < -0.7)
