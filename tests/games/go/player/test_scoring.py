import pytest
from boards import diagram, play, where

from optimistree.games.go.player.scoring import judge, vertices
from optimistree.games.go.rules.game import Game

# Lower case is dead.
FINISHED = """
    . . . X O . . . .
    . o . X O . . x .
    . . . X O . . x .
    . . . X O . . . .
    X X X X O O O O O
    . . . X X X O . .
    . . . . . X O . .
    . o o . . X O . x
    . . . . . X O . .
"""
STRAIGHT_THREE = """
    . X . o X . .
    o o o o X . .
    X X X X X . .
    . . . . . . .
    X X X X X X X
    O O O O O O O
    . O . O . O .
"""
# White's left side is short of liberties, but can take the black chain below it at any time.
ONE_MOVE_AHEAD = """
    x x O O O . . . .
    O x x x O . . . .
    O x x O O O O O .
    O x . x O . x O x
    O x . x x O O . O
    O x x x x O O O O
    O O O O O x O x O
    . O O x x x O x O
    . O x x . x x x O
"""
SEKI = """
    . X X X . O X . .
    O O O O O O X . .
    X X X X X X X . .
    . . . . . . . . .
    X X X X X X X X X
    O O O O O O O O O
    . . . . . . . . .
    O O O O O O O O O
    . . . . . . . . .
"""
SEKI_WITH_EYES = """
    . X . O . O X . .
    X X X O O O X . .
    O O O X X X X . .
    . . O X . . . . .
    . . O X X X X X X
    . . O O O O O O O
    . . . . . . . . .
    O O O O O O O O O
    . . . . . . . . .
"""


@pytest.mark.parametrize(
    ("picture", "lead"), [(FINISHED, 44 - 37), (STRAIGHT_THREE, 35 - 14), (ONE_MOVE_AHEAD, -81)]
)
def test_dead_stones_count_for_their_captor(picture, lead):
    verdict = judge(diagram(picture, komi=0.5))
    assert vertices(verdict.dead) == where(picture, "xo")
    assert verdict.lead == lead - 0.5
    assert not verdict.seki.any()


@pytest.mark.parametrize(
    ("picture", "stones", "lead"), [(SEKI, 10, 36 - 43), (SEKI_WITH_EYES, 9, 29 - 51)]
)
def test_a_seki_lives_and_its_shared_liberties_are_neutral(picture, stones, lead):
    verdict = judge(diagram(picture, komi=0))
    assert not verdict.dead.any()
    assert verdict.seki.sum() == stones
    assert verdict.lead == lead
    assert not verdict.unsettled[-2:, :6].any()


def test_passes_do_not_change_the_verdict():
    game = play(Game(9), "b C3 w D3 b G7 w C4 b D4 w C2")
    before, after = judge(game), judge(play(game, "b pass w pass"))
    assert (before.dead == after.dead).all()
    assert (before.unsettled == after.unsettled).all()


def test_white_gets_a_point_for_each_handicap_stone():
    game = Game(9, komi=0.5)
    game.place_handicap([(2, 2), (6, 6), (4, 4)])
    assert judge(game).lead == 81 - 3 - 0.5
