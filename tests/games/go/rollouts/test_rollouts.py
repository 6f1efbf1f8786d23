from collections import Counter

import numba
import numpy as np
import pytest
from boards import diagram, expansion, is_legal, play, random_game, where

from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.engine.dice import new_dice
from optimistree.engine.loop.protocol import new_flag
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rollouts.policy import choose_move
from optimistree.games.go.rollouts.survey import survey
from optimistree.games.go.rules.board import new_board
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move
from optimistree.workers import Pins, SimulatedPool


@numba.njit
def draw(boards, dice, heavy):
    return choose_move(boards[0], dice, heavy)


def first_moves(game, side, heavy, count=2000):
    """The share of rollouts that start with each move."""
    board, dice = game.board(side), new_dice(1)
    drawn = Counter(format_move(game.move_at(draw(board, dice, heavy))) for _ in range(count))
    return Counter({move: times / count for move, times in drawn.items()})


def test_light_moves_are_uniform_over_all_but_eyes_and_suicide():
    picture = """
        . X O . O
        X X O O O
        * X * * *
        X O * X *
        * * X . X
    """
    shares = first_moves(diagram(picture), "b", heavy=False, count=8000)
    assert set(shares) == set(map(format_move, where(picture, "*")))
    assert list(shares.values()) == pytest.approx([1 / 8] * 8, abs=0.015)


@pytest.mark.parametrize(("size", "moves", "wins"), [(9, 111, 0.42), (19, 455, 0.47)])
def test_light_rollouts_have_the_known_length_and_balance(size, moves, wins):
    found = survey(new_board(size), 4000, heavy=False)
    assert found.moves == pytest.approx(moves, rel=0.02)
    assert (found.leads > 7.5).mean() == pytest.approx(wins, abs=0.035)


ANSWERS = {
    "capture": """
        . . . . . . .
        . . . X . . .
        . . X 1 X . .
        . . . * . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """,
    "run from atari": """
        . . . . . . .
        . . . O . . .
        . . O X 1 . .
        . . . * . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """,
    "capture out of atari": """
        . . . X . . .
        . . X O * . .
        . . O X 1 . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """,
    "kill a straight three": """
        . * . 1 X . .
        O O O O X . .
        X X X X X . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
        . . . . . . .
    """,
    "cut": """
        . . . . . . .
        . . . . . . .
        . . X 1 . . .
        . X O * . . .
        . . O X . . .
        . . O . . . .
        . . . . . . .
    """,
}


@pytest.mark.parametrize("name", ANSWERS)
def test_heavy_rollouts_answer_the_last_move(name):
    picture = ANSWERS[name]
    game = diagram(picture)
    game.play("w", *where(picture, "1"))
    [answer] = map(format_move, where(picture, "*"))
    assert first_moves(game, "b", heavy=True)[answer] > 0.25
    assert first_moves(game, "b", heavy=False)[answer] < 0.05


@pytest.mark.parametrize("seed", range(30))
def test_a_leaf_lists_the_legal_moves_whether_its_history_is_in_the_game_or_the_path(seed):
    size = 2 + seed % 3
    game, start = random_game(size, 10 + seed, seed), Game(size)
    while game.over:
        game.undo()
    side, priors = game.to_move, expansion(game, game.to_move)
    legal = {move for move in np.ndindex(size, size) if is_legal(game, side, move)} | {None}
    assert None in priors
    assert set(priors) <= legal
    assert sum(priors.values()) == pytest.approx(1)
    for row, column in legal - set(priors):  # only its own eyes are left out
        beside = [(r, c) for r, c in np.ndindex(size, size) if abs(r - row) + abs(c - column) == 1]
        assert {game.stones[point] for point in beside} == {1 if side == "b" else -1}
    assert set(expansion(start, "b", [game.point_of(m) for _, m in game.moves])) == set(priors)


def test_the_compiled_loop_equals_asking_and_telling_one_at_a_time():
    go, position = Go(7), position_of(play(Game(7), "b D4"), "w")
    settings = SETTINGS._replace(virtual_loss=1)  # a part of a mean would leave rounding errors
    fused, stepped = (UCT(go.shape, settings=settings, seed=5) for _ in range(2))
    drive(fused, go, position, InlinePool(), Budget(rollouts=1500))
    evaluator = go.evaluator()
    for _ in range(1500):
        batch = stepped.ask(1)
        stepped.tell(batch, evaluator.evaluate(position, batch.jobs, new_flag()))
    assert repr(fused.choices()) == repr(stepped.choices())
    assert (fused.sums == stepped.sums).all()


def test_a_job_may_stand_for_many_rollouts():
    go = Go(5)
    search = UCT(go.shape, settings=SETTINGS, seed=1)
    pool = SimulatedPool(4, pins=Pins(job=100))
    drive(search, go, position_of(Game(5, 0.5), "b"), pool, Budget(rollouts=20_001))
    assert search.finished == 20_001
    assert Game(5).move_at(search.choices()[0].action) == (2, 2)
