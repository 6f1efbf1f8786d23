import numba
import numpy as np
import pytest
from boards import diagram, expansion, play, random_game, where

from optimistree.games.go.priors.features import look_at
from optimistree.games.go.priors.model import RANK, SCORER, score_move
from optimistree.games.go.priors.weights import SHIPPED, load_weights
from optimistree.games.go.rollouts.ladders import is_caught
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move, other


@numba.njit
def scored(model, scorers, boards, point):
    look_at(scorers[0].seen, boards[0])
    return score_move(model, scorers[0], boards[0], point)


@numba.njit
def caught(boards, scratch, move, stone):
    return is_caught(boards[0], scratch[0], move, stone)


@pytest.mark.parametrize("size", [2, 5, 9, 13, 19])
def test_a_score_is_the_product_of_the_sums_of_its_known_features(size):
    game, model, scorer = (
        random_game(size, size**2 // 3, 1),
        load_weights(SHIPPED),
        np.zeros(1, SCORER),
    )
    for move in filter(None, list(expansion(game, game.to_move))[::7]):
        score = scored(model, scorer, game.board(game.to_move), np.uint16(game.point_of(move)))
        keys = scorer[0]["seen"]["keys"][: scorer[0]["seen"]["count"]]
        rows = np.concatenate([np.flatnonzero(model.keys == key) for key in keys])
        total = model.vectors[rows].sum(axis=0, dtype=float)
        assert score == pytest.approx(model.scale * total[:RANK] @ total[RANK:], abs=1e-4)


@pytest.mark.parametrize("turn", range(1, 8))
@pytest.mark.parametrize("size", [9, 19])
def test_priors_are_the_same_for_a_turned_board_with_the_colours_swapped(size, turn):
    def turned(move):
        row, column = move[::-1] if turn & 4 else move
        return size - 1 - row if turn & 1 else row, size - 1 - column if turn & 2 else column

    game, twin = random_game(size, size, turn), Game(size)
    for side, move in game.moves:
        twin.play(other(side), move and turned(move))
    theirs = expansion(twin, other(game.to_move))
    ours = expansion(game, game.to_move)
    shifts = np.log([theirs[move and turned(move)] / prior for move, prior in ours.items()])
    # A tie between two weak chains, or two ways to chase one, goes by the order of the points.
    assert (abs(shifts - np.median(shifts)) > 0.05).sum() <= 3


def test_the_first_move_on_a_large_board_is_in_a_corner():
    priors = expansion(Game(19), "b")
    corner = [(r, c) for r in (2, 3, 15, 16) for c in (2, 3, 15, 16)]
    assert sum(priors[move] for move in corner) > 0.85


def test_a_peep_is_answered():
    game = play(Game(19), "b K10 w D4 b M10 w L11")
    priors = expansion(game, "b")
    assert format_move(max(priors, key=priors.get)) == "L10"


@pytest.mark.parametrize(("breaker", "works"), [(".", True), ("O", False), ("X", True)])
def test_a_ladder_works_unless_a_stone_breaks_it(breaker, works):
    picture = """
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . b . .
        . . . . . . . . .
        . . 1 . . . . . .
        . X O . . . . . .
        . . X X . . . . .
        . . . . . . . . .
    """
    game = diagram(picture.replace("b", breaker))
    move, stone = (np.uint16(game.point_of(*where(picture, mark))) for mark in "1O")
    assert caught(game.board("b"), game.board("b"), move, stone) == works


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 5_000_000
