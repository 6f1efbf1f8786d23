import numpy as np
import pytest
from boards import diagram, grid, where

from optimistree.games.go.player.position import area_komi
from optimistree.games.go.player.scoring import judge, vertices
from optimistree.games.go.rollouts.survey import survey

TOP = """
    . X . X O . O . O
    X X X X O O O O O
    . . . X O . . . .
    . . . X O . . . .
    X X X X O O O O O"""
# Lower case is dead.
BENT_THREE = f"""{TOP}
    o o X X X X O . .
    . o o X X X O . .
    X o o o X X O . .
    X X . o X X O . .
"""
STRAIGHT_THREE = f"""{TOP}
    X X X X X X O . .
    o o X X X X O . .
    . o o o o X O . .
    X X X . o X O . .
"""
CORNER_EMPTY = f"""{TOP}
    o o X X X X O . .
    . o o X X X O . .
    X o o o X X O . .
    . X . o X X O . .
"""
OUTSIDE_LIBERTIES = f"""{TOP}
    o o . . X X O . .
    . o o . X X O . .
    X o o o X X O . .
    X X . o X X O . .
"""
ON_THE_SIDE = """
    . X . X O . O . O
    X X X X O O O O O
    . . . X O . . . .
    . . . X O O O O O
    X X X X X X X X X
    . . . . . . . . .
    X X X X X X X X X
    O O O O O O O X .
    O . X X X . O X .
"""
TWO_EYES = """
    . X . X O . O . O
    X X X X O O O O O
    . . . X O . . . .
    . . . X O O O O O
    X X X X X X X X X
    O O O O X . . . .
    . O . O X . X . .
    x O O O X . . . .
    x x . O X . . . .
"""


def turned(picture, turns, swapped):
    rows = np.rot90(grid(picture), turns)
    text = "\n".join(map(" ".join, rows))
    return text.translate(str.maketrans("XxOo", "OoXx")) if swapped else text


@pytest.mark.parametrize(
    ("picture", "lead"),
    [(BENT_THREE, 8), (STRAIGHT_THREE, 6), (CORNER_EMPTY, 9), (OUTSIDE_LIBERTIES, 11)],
    ids=["bent three", "straight three", "corner empty", "outside liberties"],
)
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("swapped", [False, True])
def test_bent_four_in_the_corner_is_dead_under_japanese_rules(picture, lead, turns, swapped):
    picture = turned(picture, turns, swapped)
    verdict = judge(diagram(picture, 0, "japanese"))
    assert vertices(verdict.dead) == where(picture, "xo")
    assert (verdict.lead, verdict.seki.any()) == (-lead if swapped else lead, False)


def test_the_rollouts_of_a_search_agree_with_the_count():
    game = diagram(BENT_THREE, 6.5, "japanese")
    assert np.median(survey(game.board("w"), 50).leads) - area_komi(game, "w") == 1.5 + 0.5


def test_area_rules_leave_it_to_be_played_out():
    assert not judge(diagram(BENT_THREE, 0, "chinese")).dead.any()


@pytest.mark.parametrize("picture", [ON_THE_SIDE, TWO_EYES], ids=["on the side", "two eyes"])
def test_groups_that_look_like_it_live(picture):
    assert vertices(judge(diagram(picture, 0, "japanese")).dead) == where(picture, "xo")
