import contextlib
import random

import numpy as np
import pytest
from boards import diagram, is_legal, names, play, random_game
from programs import gnu_go, needs_gnu_go
from scipy import ndimage
from sgfmill import boards

from optimistree.app.common.gtp_client import GtpClient
from optimistree.games.go.player.scoring import area
from optimistree.games.go.rules.game import Game, IllegalMoveError
from optimistree.games.go.rules.handicap import fixed_handicap, free_handicap, most_fixed_stones
from optimistree.games.go.rules.notation import format_move, other

KO = """
    . X O .
    X O . O
    . X O .
    . . . .
"""


def test_filling_the_last_liberty_captures():
    game = diagram("""
        . X .
        X O X
        . . .
    """)
    assert names(play(game, "b B1").stones) == {"B3", "A2", "C2", "B1"}
    assert game.captures == {"b": 1, "w": 0}


def test_a_ko_can_be_retaken_only_after_a_threat():
    game = play(diagram(KO), "b C3")
    with pytest.raises(IllegalMoveError, match="B3 repeats"):
        play(game, "w B3")
    play(game, "w pass b pass")
    assert not is_legal(game, "w", (2, 1))
    assert is_legal(play(game, "w D1 b A1"), "w", (2, 1))


def test_sending_two_and_returning_one_breaks_superko():
    game = diagram("""
        . . . .
        . . . .
        O O X .
        . X . X
    """)
    play(game, "b A1 w C1")
    with pytest.raises(IllegalMoveError, match="B1 repeats"):
        play(game, "b B1")


@pytest.mark.parametrize(("move", "why"), [("w A4", "A4 is suicide"), ("w B4", "B4 is occupied")])
def test_an_illegal_move_says_why_and_changes_nothing(move, why):
    game = diagram("""
        . X . .
        X . . .
        . . . .
        . . . .
    """)
    with pytest.raises(IllegalMoveError, match=why):
        play(game, move)
    assert (names(game.stones), game.moves) == ({"B4", "A3"}, [])


def test_undo_brings_back_stones_captures_and_the_ko():
    game = play(diagram(KO), "b C3")
    game.undo()
    assert (game.stones == diagram(KO).stones).all()
    assert game.captures["b"] == 0
    assert is_legal(game, "b", (2, 2))


def stones_of(board):
    return [[{"b": 1, "w": -1, None: 0}[colour] for colour in row] for row in board.board]


@pytest.mark.parametrize("size", range(2, 20))
def test_random_games_agree_with_sgfmill(size):
    dice, game, oracle = random.Random(size), Game(size), boards.Board(size)
    seen = [stones_of(oracle)]
    for _ in range(300 + 4 * size * size):
        side = game.to_move if dice.random() < 0.9 else other(game.to_move)
        move, after = (dice.randrange(size), dice.randrange(size)), oracle.copy()
        legal = oracle.get(*move) is None
        if legal:
            after.play(*move, side)
            legal = after.get(*move) == side and stones_of(after) not in seen
        with contextlib.nullcontext() if legal else pytest.raises(IllegalMoveError):
            game.play(side, move)
            oracle = after
            seen.append(stones_of(oracle))
        assert game.stones.tolist() == seen[-1]
    assert area(game.stones, np.zeros((size, size), bool)).sum() == oracle.area_score()


@pytest.mark.parametrize(("size", "moves"), [(3, 20), (7, 90), (9, 150), (13, 250), (19, 600)])
def test_incremental_chains_and_liberties_match_a_recount(size, moves):
    game = random_game(size, moves, seed=size)
    board, stones = game.board("b")[0], game.stones
    assert sorted(board["empty"][: board["empties"]]) == sorted(game.points[stones == 0])
    for sign in (1, -1):
        labels, count = ndimage.label(stones == sign)
        for label in range(1, count + 1):
            [chain] = set(game.chains[labels == label])
            liberties = ndimage.binary_dilation(labels == label) & (stones == 0)
            assert board["liberties"][chain] == liberties.sum()
            assert board["stones"][chain] == (labels == label).sum()


@needs_gnu_go
@pytest.mark.parametrize("size", [3, 5, 9, 19])
def test_random_games_agree_with_gnu_go(size):
    played, game = random_game(size, 40 + size * size, seed=size), Game(size)
    with contextlib.closing(GtpClient(gnu_go(), 30)) as oracle:
        oracle.send(f"boardsize {size}")
        for number, (side, move) in enumerate(played.moves):
            if size < 9 or number % (4 * size) == 0:
                mine = {format_move(m) for m in np.ndindex(size, size) if is_legal(game, side, m)}
                assert mine == set(oracle.send(f"all_legal {side}").split())
            game.play(side, move)
            oracle.send(f"play {side} {format_move(move)}")
        for side, sign in (("b", 1), ("w", -1)):
            assert names(game.stones == sign) == set(oracle.send(f"list_stones {side}").split())
            assert game.captures[side] == int(oracle.send(f"captures {side}"))


@needs_gnu_go
def test_fixed_handicaps_agree_with_gnu_go():
    with contextlib.closing(GtpClient(gnu_go(), 30)) as oracle:
        for size in range(7, 20):
            for stones in range(2, most_fixed_stones(size) + 1):
                oracle.send(f"boardsize {size}")
                theirs = set(oracle.send(f"fixed_handicap {stones}").split())
                assert set(map(format_move, fixed_handicap(size, stones))) == theirs


@pytest.mark.parametrize(("size", "stones"), [(2, 3), (5, 2), (8, 9), (19, 40), (19, 360)])
def test_a_free_handicap_has_exactly_that_many_stones(size, stones):
    game = Game(size, komi=0.5)
    game.place_handicap(free_handicap(size, stones))
    assert (game.stones.sum(), game.to_move, game.compensation) == (stones, "w", stones + 0.5)
