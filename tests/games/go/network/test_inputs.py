"""The planes that take reading: ladders, pass-alive areas, bans and history."""

import numpy as np
import pytest
from boards import diagram, is_legal, names, play, random_game, where

from optimistree.games.go.network.leaves import new_context
from optimistree.games.go.network.position import position_of
from optimistree.games.go.network.raw import inputs_of
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move
from optimistree.games.go.rules.rule_sets import RULES

LADDER = """
    . . . . . . .
    . . . . . . .
    . . . . . . .
    . . . . . . .
    X . . . . . .
    X O . . . . .
    . X X . . . .
"""


def inputs(game, side, pass_alive=False):
    """The planes as [plane, row, column], and the global inputs."""
    planes, others = inputs_of(new_context(position_of(game, side), pass_alive), game.size, 1)
    return planes[0].transpose(2, 0, 1), others[0]


def test_a_ladder_is_marked_with_the_move_that_starts_it():
    planes, _ = inputs(diagram(LADDER), "b")
    assert names(planes[14]) == {"B2"}
    assert "B3" in names(planes[17])
    assert not inputs(diagram(LADDER), "w")[0][17].any()


def test_a_broken_ladder_stays_in_the_planes_of_earlier_boards():
    game = play(diagram(LADDER), "w D4")
    assert [names(plane) for plane in inputs(game, "b")[0][14:17]] == [set(), {"B2"}, {"B2"}]
    play(game, "b pass w G7")
    assert not any("B2" in names(plane) for plane in inputs(game, "b")[0][14:17])


def test_stones_inside_a_pass_alive_group_are_its_area():
    picture = """
        o . X . X
        X X X X X
        . . . . .
        O O O O O
        - - - - -
    """
    planes, _ = inputs(diagram(picture), "b")
    assert names(planes[19]) == set(map(format_move, where(picture, "O-")))
    assert planes[18][3:].all() and not planes[18][:3].any()


@pytest.mark.parametrize(
    ("rules", "flag", "alive"),
    [("chinese", False, True), ("chinese", True, False), ("tromp-taylor", False, False)],
)
def test_suicide_can_undo_an_eye(rules, flag, alive):
    picture = """
        O O X . X
        . X X X X
        X X . . .
        . . . . .
        . . . . O
    """
    game = diagram(picture, rules=rules)
    assert bool(inputs(game, "b", flag)[0][18][4, 0]) == alive


def test_history_stops_where_a_side_moved_twice():
    planes, others = inputs(play(Game(5), "b A1 w B2 w C3 b pass w D4"), "b")
    assert [names(plane) for plane in planes[9:14]] == [{"D4"}, set(), {"C3"}, set(), set()]
    assert others[:5].tolist() == [0, 1, 0, 0, 0]


@pytest.mark.parametrize(("rules", "ends"), [("chinese", 0), ("tromp-taylor", 1)])
def test_a_pass_seems_to_end_the_game_only_where_dead_stones_count(rules, ends):
    _, others = inputs(play(Game(5, 7, RULES[rules]), "b C3 w pass"), "b")
    assert others[0] == others[14] == ends


def test_komi_includes_a_handicap_or_the_stones_played():
    game = Game(9, 0.5)
    game.place_handicap([(2, 2), (6, 6)])
    assert inputs(game, "w")[1][[5, 18]] == pytest.approx([2.5 / 20, -0.5])
    game = play(Game(9, 6.5, RULES["japanese"]), "b A2 w A1 b B1 w pass")
    assert inputs(game, "b")[1][[5, 18]] == pytest.approx([-7.5 / 20, 0])


def test_the_banned_moves_are_those_that_the_game_refuses_for_ko():
    bans = 0
    for seed in range(60):
        game = random_game(2 + seed % 2, 10 + seed // 2, seed)
        forgetful, side = game.copy(), game.to_move
        forgetful.history = game.history[-1:]
        banned = {
            format_move(move)
            for move in np.ndindex(game.size, game.size)
            if is_legal(forgetful.copy(), side, move) and not is_legal(game.copy(), side, move)
        }
        assert names(inputs(game, side)[0][6]) == banned
        bans += len(banned)
    assert bans > 3
