"""The win rates and leads that people are shown, in analysis and in reviews."""

import re

import pytest
from boards import SETTLED, diagram, play
from scripts import replies

from optimistree.engine import Budget
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.player import Player
from optimistree.games.go.review.last_moves import apply_count
from optimistree.games.go.review.mistakes import Evaluation, worst_mistakes
from optimistree.games.go.review.reviewer import Reviewer
from optimistree.games.go.rules.game import Game

# Rollouts often let White's four stones live.
DOUBTED = """
    . . . . X O O . .
    . . . X . X O . .
    . . . . . X O . .
    . . X . . X X O .
    . X . . X X X O .
    . . o . X O O O .
    . . o X X X X O .
    . . . o X O O O .
    . . . o X X O . .
"""


def player_of(game, **options):
    return Player(game, PlayerOptions(seed=1, memory=2**22, **options))


def reviewed(game, playouts=300):
    reviewer = Reviewer(player_of(game, playouts=playouts), game)
    list(reviewer.run())
    return reviewer.evaluations


@pytest.mark.parametrize(
    ("picture", "points"), [(SETTLED, 6), (DOUBTED, 26)], ids=["plain", "doubted"]
)
@pytest.mark.parametrize("passes", ["b pass w pass", "w pass b pass"])
@pytest.mark.parametrize(("lead", "win_rate"), [(0.5, 1), (-0.5, 0), (0, 0.5)])
def test_the_final_passes_of_a_review_all_show_the_count(picture, points, passes, lead, win_rate):
    evaluations = reviewed(play(diagram(picture, points - lead, "japanese"), passes))
    assert [(each.win_rate, each.lead) for each in evaluations.values()] == [(win_rate, lead)] * 3


# White must protect at D4, which costs a point.
UNPROTECTED = """
    . . O O X . . . .
    O . O X X . . . .
    . O O O X X . . .
    O O X X X X . . .
    X X X O X . . . .
    X O O . O X . . .
    X O . O O X . . .
    O O . O X . X . .
    . . O . X X . . .
"""


@pytest.mark.parametrize(("lead", "win_rate"), [(0.5, 1), (-0.5, 0)])
def test_the_last_dame_and_protective_moves_show_the_count(lead, win_rate):
    game = play(diagram(UNPROTECTED, 22 - lead, "japanese"), "b D1 w D4 b pass w pass")
    evaluations = reviewed(game)
    assert [(each.win_rate, each.lead) for each in evaluations.values()] == [(win_rate, lead)] * 5
    assert not worst_mistakes(game, evaluations, None, 9)


def test_filling_a_point_of_ones_own_that_loses_the_game_is_the_mistake():
    game = play(diagram(SETTLED, 5.5, "japanese"), "b A7 w pass b pass")
    [mistake] = worst_mistakes(game, reviewed(game), None, 9)
    assert (mistake.number, mistake.better[0]) == (1, "pass")


def test_a_pass_that_wins_by_the_count_is_not_overruled_by_rollouts():
    game = play(diagram(DOUBTED, 25.5, "japanese"), "w pass b pass")
    evaluations = {n: Evaluation(rate, 0.5, ["D5"]) for n, rate in enumerate([0.6, 0.1, 1])}
    apply_count(game, evaluations)
    assert [each.win_rate for each in evaluations.values()] == [1, 1, 1]


def test_the_step_from_a_search_to_the_count_is_no_mistake():
    game = play(diagram(SETTLED, 0.5), "w A7 b pass w pass")
    evaluations = {n: Evaluation(0.5, -5, ["A6"], 0.01) for n in range(3)}
    evaluations[3] = Evaluation(1, 0.5, ["pass"])
    apply_count(game, evaluations)
    assert [each.win_rate for each in evaluations.values()] == [0.5, 1, 1, 1]
    assert not worst_mistakes(game, evaluations, None, 9)


@pytest.mark.parametrize("side", ["b", "w"])
@pytest.mark.parametrize("lead", [0.5, -0.5])
def test_a_settled_japanese_game_is_searched_with_its_exact_count(side, lead):
    player = player_of(diagram(SETTLED, 6 - lead, "japanese"))
    player.study(side, Budget(rollouts=500))
    assert player.analysis().black_win_rate == pytest.approx(0.5 + lead, abs=0.1)


def test_passes_on_an_open_board_are_not_counted():
    evaluations = reviewed(play(Game(9), "b E5 w pass b pass"))
    assert 0.2 < evaluations[1].win_rate < 0.8


def test_a_pass_that_misses_a_win_is_the_mistake():
    picture = """
        . . . O X . .
        O O O O X . .
        X X X X X . .
        . X . X X X X
        X X X X O O O
        O O O O O . O
        . O . O . O .
    """
    game = play(diagram(picture, 7.5), "w pass b pass")
    [mistake] = worst_mistakes(game, reviewed(game, 1000), None, 9)
    assert (mistake.number, mistake.better[0]) == (1, "B7")


def test_a_pass_that_lets_dead_stones_count_is_the_mistake():
    game = play(diagram(SETTLED, 0.5, "tromp-taylor"), "w pass b pass")
    evaluations = reviewed(game)
    assert (evaluations[2].win_rate, evaluations[2].lead) == (0, -0.5)
    assert [mistake.number for mistake in worst_mistakes(game, evaluations, None, 9)] == [2]


def test_a_review_of_one_playout_has_sound_figures():
    evaluations = reviewed(play(Game(9), "b E5 w C5 b G5"), playouts=1).values()
    assert all(0.2 < each.win_rate < 0.8 and abs(each.lead) < 20 for each in evaluations)


@pytest.mark.parametrize(("error", "mistakes"), [(0.01, 1), (0.05, 0)])
def test_a_loss_within_the_noise_is_no_mistake(error, mistakes):
    evaluations = {0: Evaluation(0.5, 0, ["E5"], error), 1: Evaluation(0.4, 0, ["E5"], error)}
    assert len(worst_mistakes(play(Game(9), "b C3"), evaluations, None, 9)) == mistakes


@pytest.mark.parametrize("command", ["kata-analyze b", "kata-genmove_analyze b"])
def test_a_stream_that_has_no_time_to_search_still_has_sound_figures(command):
    line = replies(f"boardsize 9; {command} minmoves 30; name", playouts=1)[1]
    moves = re.findall(r"visits (\d+) winrate (\S+) .*? scoreLead (\S+)", line)
    assert (len(moves), int(moves[0][0]) >= 20) == (30, True)
    assert all(0.2 < float(rate) < 0.8 and abs(float(lead)) < 20 for _, rate, lead in moves)


def test_a_stream_leaves_out_moves_with_few_visits():
    line = replies("boardsize 9; lz-genmove_analyze b", playouts=1000)[1]
    assert min(map(int, re.findall(r"visits (\d+)", line))) >= 20
