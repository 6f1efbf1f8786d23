import numpy as np
import pytest
from boards import play
from random_networks import write_network

from optimistree.games.go import Game, Player, PlayerOptions, Request, format_move, parse_move
from optimistree.games.go.player.region import region_around, root_in
from optimistree.games.go.player.scoring import area

# The attacker's stones, the defender's, and the point that decides between life and death.
PROBLEMS = {
    "three in the corner": ("A3 B3 C3 D3 E3 E2 E1", "A2 B2 C2 D2 D1", "B1"),
    "bulky five": ("A4 B4 C4 D4 D3 E3 E2 E1 F3", "A3 B3 C3 C2 D2 D1", "B1"),
    "three on the side": ("G1 G2 G3 H3 J3 K3 L3 M3 N3 N2 N1", "H1 H2 J2 K2 L2 M2 M1", "K1"),
    "the far corner": ("T17 S17 R17 Q17 P17 P18 P19", "T18 S18 R18 Q18 Q19", "S19"),
}


def set_up(black, white, size=19):
    game = Game(size)
    for stones, sign in ((black, 1), (white, -1)):
        game.edit({parse_move(name, size): sign for name in stones.split()})
    return game


def player_of(game, **options):
    return Player(game, PlayerOptions(**{"playouts": 1000, "seed": 1, "memory": 2**22} | options))


@pytest.mark.parametrize("side", ["b", "w"])
@pytest.mark.parametrize("attacker", ["b", "w"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_whoever_takes_the_vital_point_wins(name, attacker, side):
    *stones, vital = PROBLEMS[name]
    game = set_up(*stones[:: 1 if attacker == "b" else -1])
    best = player_of(game).search(side, region=region_around(game)).best
    assert (format_move(best.move), best.win_rate > 0.8) == (vital, True)


def test_an_attempt_is_answered_and_the_game_gets_no_frame():
    game = play(set_up(*PROBLEMS["three in the corner"][:2]), "b A1")
    region, stones = region_around(game), game.stones
    decision = player_of(game).think("w", Request(region=region))
    assert (format_move(decision.move), (game.stones == stones).all()) == ("B1", True)


def test_a_failed_problem_is_not_resigned():
    game = play(set_up(*PROBLEMS["three in the corner"][:2]), "b B1")
    decision = player_of(game).think("w", Request(region=region_around(game)))
    assert (decision.win_rate < 0.1, decision.resigns) == (True, False)


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize("framed", [False, True])
def test_no_line_leaves_the_region(network, framed, tmp_path):
    game = set_up("A3 B3 C3", "A2 B2", 13) if framed else play(Game(13), "b C3 w K10")
    region = {(row, column) for row in range(4) for column in range(5)}
    options = {"network": write_network(tmp_path / "n.bin.gz"), "playouts": 50} if network else {}
    analysis = player_of(game, **options).search(region=region)
    assert {move for each in analysis.candidates for move in each.line} <= {*region, None}
    assert not analysis.ownership[4:].any()


@pytest.mark.parametrize("size", [9, 13, 19])
def test_the_attacker_needs_nearly_all_the_region(size):
    game = set_up(*PROBLEMS["three in the corner"][:2], size)
    root = root_in(region_around(game), game, "b")
    outside = area(root.game.stones, np.zeros((size, size), bool))[~root.region]
    assert outside.all()
    assert 0 < outside.sum() + root.region.sum() - root.game.komi < 2 * 8  # the least that lives


def test_a_frame_keeps_the_ko():
    game = play(set_up("A2 B1 B3", "B2 C1"), "w A1")
    moves = player_of(game).search("b", most=400, region=region_around(game)).candidates
    assert "B1" not in {format_move(each.move) for each in moves}


def test_a_game_or_a_whole_board_has_no_region():
    handicap = Game(19)
    handicap.place_handicap([(3, 3), (3, 5)])
    for game in Game(19), handicap, play(Game(19), "b D4 w C3"), set_up("D4", "Q16"):
        assert region_around(game) is None
