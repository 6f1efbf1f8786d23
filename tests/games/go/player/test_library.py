import pytest

from optimistree.games import go
from optimistree.games.go import Game, IllegalMoveError, Player, PlayerOptions, read_record
from optimistree.workers import ThreadPool


def test_a_loaded_game_is_searched_on_a_pool_for_the_side_to_move(tmp_path):
    # White's three stones have one liberty, at A3, so they are dead.
    (tmp_path / "game.sgf").write_text(
        "(;SZ[5]KM[0.5]AW[bc][cc][dc]AB[bb][cb][db][ec][bd][cd][dd])"
    )
    game = read_record(str(tmp_path / "game.sgf")).game
    with ThreadPool(2) as pool:
        analysis = Player(game, PlayerOptions(playouts=1000, seed=1), pool=pool).search(most=3)
    assert (analysis.side, analysis.visits, game.moves) == ("b", 1000, [])
    assert 1 <= len(analysis.candidates) <= 3
    assert analysis.black_win_rate > 0.9
    assert (analysis.ownership[2, 1:4] > 0.5).all()


def test_a_player_takes_turns_unless_told_a_side():
    player = Player(Game(9), PlayerOptions(playouts=20))
    for side in (None, None, "white"):
        player.move(side)
    assert [side for side, _ in player.game.moves] == ["b", "w", "w"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("level", 0), ("level", 11), ("playouts", 0), ("seconds", 0), ("seconds", "2"), ("seed", -1)],
)
def test_an_option_out_of_range_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        PlayerOptions(**{name: value})


@pytest.mark.parametrize(("side", "move"), [("b", "D4"), ("black", (3, 3))])
def test_a_move_in_words_is_refused_with_advice(side, move):
    with pytest.raises(IllegalMoveError, match="parse_move"):
        Game(9).play(side, move)


def test_every_public_class_and_function_has_a_docstring_of_its_own():
    for name in set(go.__all__) - {"RULES"}:
        assert not (getattr(go, name).__doc__ or f"{name}(").startswith(f"{name}("), name
