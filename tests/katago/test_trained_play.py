"""How the player ends a game with a trained network."""

import os
from pathlib import Path

import pytest
from boards import SETTLED, diagram, play, where

from optimistree.app.common.openings import play_opening
from optimistree.games.go import RULES, Game, Player, PlayerOptions, Request, judge
from optimistree.games.go.player.scoring import vertices

PREFIX = os.environ.get("KATAGO_PREFIX")
ONE_DAME = SETTLED.replace("X O . O .", "X * O O .", 1)

pytestmark = pytest.mark.skipif(not PREFIX, reason="KATAGO_PREFIX is not set")


def player_of(game, **options):
    network = next(Path(PREFIX, "etc").rglob("g170-b6c96-*.bin.gz"))
    return Player(game, PlayerOptions(network=network, **{"playouts": 50, "seed": 1, **options}))


@pytest.mark.parametrize("rules", ["chinese", "japanese", "aga"])
@pytest.mark.parametrize("side", ["b", "w"])
def test_it_passes_when_all_is_settled_and_knows_the_dead(rules, side):
    player = player_of(game := diagram(SETTLED, rules=rules))
    assert (player.think(side).move, player.think(side).resigns) == (None, False)
    assert vertices(player.count().dead) == where(SETTLED, "o")
    assert player.count().lead == judge(game).lead


@pytest.mark.parametrize("komi", [-20, 0.5, 20])
@pytest.mark.parametrize("passed", ["", "w pass"])
def test_it_takes_the_last_point_first_whoever_is_ahead(komi, passed):
    game = play(diagram(ONE_DAME, komi), passed)
    assert [player_of(game).think("b").move] == where(ONE_DAME, "*")


@pytest.mark.parametrize(("rules", "cleanup"), [("tromp-taylor", False), ("chinese", True)])
def test_it_captures_dead_stones_where_they_would_count(rules, cleanup):
    player = player_of(game := diagram(SETTLED, rules=rules))
    while player.move("b", Request(cleanup=cleanup)).move:
        game.play("w", None)
    assert game.captures["b"] == 1
    assert len(game.moves) < 10


def test_a_cleanup_goes_on_even_where_a_pass_would_win_at_once():
    game = play(diagram(SETTLED, komi=-20), "w pass")
    assert player_of(game, playouts=200).think("b", Request(cleanup=True)).move is not None


@pytest.mark.parametrize("komi", [-30, 30])
def test_a_pass_that_ends_the_game_is_not_listed_above_the_last_point(komi):
    game = play(diagram(ONE_DAME, komi), "w pass")
    assert [player_of(game, playouts=300).search("b").best.move] == where(ONE_DAME, "*")


def test_it_does_not_end_an_open_game_that_komi_would_win():
    assert player_of(play(Game(9), "b pass")).think("w").move is not None


@pytest.mark.parametrize("rules", RULES)
def test_a_whole_game_ends_with_the_lead_that_the_search_expects(rules):
    play_opening(game := Game(7, 8.5, RULES[rules]), 2, seed=len(rules))
    player = player_of(game, resign=False)
    while not game.over:
        player.move()
    assert len(game.moves) < 80
    assert player.count().lead == pytest.approx(player.analysis().black_lead, abs=3)
