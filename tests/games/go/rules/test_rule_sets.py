import random

import pytest
from boards import SETTLED, diagram, is_legal, names, play
from sgfmill import boards

from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import area_komi, position_of
from optimistree.games.go.player.scoring import judge
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import other
from optimistree.games.go.rules.rule_sets import RULES, Ko


@pytest.mark.parametrize(
    ("rules", "lead"),
    [
        ("chinese", 27 - 22),
        ("aga", 27 - 22),
        ("new-zealand", 27 - 22),
        ("japanese", 11 + 1 - 6),  # territory, and a prisoner
        ("tromp-taylor", 23 - 23),  # the stone lives, and its three neighbours are nobody's
    ],
)
def test_each_rule_set_has_its_own_count(rules, lead):
    verdict = judge(diagram(SETTLED, 0, rules))
    assert (verdict.lead, names(verdict.dead)) == (lead, {"B3"} if lead else set())


def test_prisoners_count_as_territory_and_stones_played_do_not():
    game = play(diagram(SETTLED, 0, "japanese"), "b A3 w pass b B4")
    assert (game.captures["b"], judge(game).lead) == (1, 6 - 2)
    assert area_komi(game, "w") == 5 - 4 - 0.5


def test_the_eyes_of_a_seki_are_no_territory():
    picture = """
        . X . O . O X
        X X X O O O X
        O O O X X X X
        . . O X . . .
        O O O X X X X
        . . O X . . .
        . . O X . . .
    """
    area, territory = (judge(diagram(picture, 0, rules)) for rules in ("chinese", "japanese"))
    assert (area.owners[6, 0], area.owners[6, 4]) == (1, -1)
    assert (territory.owners[6, 0], territory.owners[6, 4], territory.lead) == (0, 0, 9 - 6)


@pytest.mark.parametrize(
    ("rules", "points"),
    [("chinese", 3), ("aga", 2), ("japanese", 0), ("new-zealand", 0), ("tromp-taylor", 0)],
)
def test_handicap_points_whether_the_stones_are_placed_or_played(rules, points):
    placed = Game(9, 0, RULES[rules])
    placed.place_handicap([(2, 2), (6, 6), (2, 6)])
    played = play(Game(9, 0, RULES[rules]), "b C3 b G7 b G3 w E5 b C7")
    assert placed.compensation == played.compensation == points


@pytest.mark.parametrize(
    "moves",
    [
        "b C3 b G7 b G3 w E5 w C7",
        "b C3 b G7 b G3 w E5 b C7 b D4",
        "b C3 b G7 b G3 w E5 b C7 w D4 b F4 w D6 w F6",
        "b A9 b B9 b C9 w D9 b E9",
        "b C4 b C5 b C6 w D5 b E5",
        "b C3 w pass b G7",
        "b C3",
        "w A1 b B2 b C3",
    ],
)
def test_other_runs_of_moves_are_no_handicap(moves):
    assert play(Game(9, 0.5), moves).handicap == 0


@pytest.mark.parametrize(("komi", "handicap"), [(0.5, 3), (7.5, 0)])
@pytest.mark.parametrize("moves", ["b C4 b F7 b G4 w E5 b D7", "b C3 b G7 b G3 w E5 b C7"])
def test_stones_that_white_has_answered_are_a_handicap_only_with_its_komi(moves, komi, handicap):
    assert play(Game(9, komi), moves).handicap == handicap


def test_a_move_out_of_turn_shows_a_set_up_only_at_the_start():
    game = play(Game(9, 0), "b C3 b G7 b G3 w E5 b C7")
    assert (area_komi(game, "w"), area_komi(game, "b")) == (3, 0)
    play(game, "w A1 b A9 w B1 b B9 w C1 b C9 w D1 b D9 b E9")
    assert game.handicap == 3


@pytest.mark.parametrize("rules", RULES)
def test_suicide(rules):
    game = play(Game(3, 0, RULES[rules]), "b A1 w A2 w B2 w C1")
    assert is_legal(game, "b", (0, 1)) == (rules in ("new-zealand", "tromp-taylor"))
    if RULES[rules].suicide:
        play(game, "b B1")
        assert (names(game.stones), game.captures) == ({"A2", "B2", "C1"}, {"b": 0, "w": 2})


def listed(game, side):
    go = Go(game.size)
    search = UCT(go.shape, settings=SETTINGS, memory=2**16)
    drive(search, go, position_of(game, side), InlinePool(), Budget(rollouts=1))
    return {game.move_at(choice.action) for choice in search.choices()}


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("seed", range(3))
def test_repetition_by_each_rules_definition(rules, seed):
    """sgfmill makes the moves, and a list of its boards is the history. Tiny boards cycle often."""
    dice, game, board = random.Random(seed), Game(2, 0, RULES[rules]), boards.Board(2)
    history, refused = [((), "b")], 0
    for _ in range(300):
        side, move = game.to_move, dice.choice([(0, 0), (0, 1), (1, 0), (1, 1), None])
        after = board.copy()
        if move and board.get(*move):
            continue
        if move:
            after.play(*move, side)
        state = tuple(after.list_occupied_points()), other(side)
        repeats = {
            Ko.SIMPLE: history[-2:-1] == [state],
            Ko.SITUATIONAL: state in history,
            Ko.POSITIONAL: state[0] in [stones for stones, _ in history],
        }[game.rules.ko]
        legal = not move or not (repeats or (not after.get(*move) and not game.rules.suicide))
        assert is_legal(game, side, move) == legal
        assert legal or move not in listed(game, side)
        refused += bool(move and repeats)
        if legal:
            game.play(side, move)
            board, history = after, [*history, state]
    assert refused or game.rules.ko == Ko.SIMPLE


@pytest.mark.parametrize("rules", RULES)
def test_no_rules_allow_a_ko_to_be_retaken_at_once(rules):
    game = play(Game(4, 0, RULES[rules]), "b B4 w C4 b A3 w D3 b B2 w C2 b C3 w B3")
    assert not is_legal(game, "b", (2, 2))
    assert is_legal(play(game, "b A1 w D1"), "b", (2, 2))
