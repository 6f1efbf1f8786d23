import random

import numpy as np
import pytest

from optimistree.engine import ProblemError, Settings, search
from optimistree.games import ConnectFour, Hex, from_openspiel

pyspiel = pytest.importorskip("pyspiel")

PAIRS = [(ConnectFour, "connect_four")]
PAIRS += [(lambda n=n: Hex(n), f"hex(board_size={n})") for n in (2, 3, 6, 11, 19)]


@pytest.mark.parametrize(("make", "name"), PAIRS, ids=[name for _, name in PAIRS])
def test_random_games_agree_with_openspiel(make, name):
    dice = random.Random(name)
    for _ in range(300 if name == "connect_four" else 20):
        game, oracle = make(), pyspiel.load_game(name).new_initial_state()
        while not oracle.is_terminal():
            assert (game.actions(), game.player()) == (
                oracle.legal_actions(),
                oracle.current_player(),
            )
            game.play(action := dice.choice(game.actions()))
            oracle.apply_action(action)
        assert (game.outcome(), game.actions()) == (oracle.returns()[0], [])
        assert game.grid().sum() == len(oracle.history()) % 2


@pytest.mark.parametrize(
    ("game", "name"), [(ConnectFour([3, 3]), "connect_four"), (Hex(4, [5]), "hex(board_size=4)")]
)
def test_the_shortcut_rollouts_win_as_often_as_random_play(game, name):
    state = pyspiel.load_game(name).new_initial_state()
    for action in (3, 3) if name == "connect_four" else (5,):
        state.apply_action(action)
    flat = Settings.plain(exploration=1000, expand_after=10**9)
    ours, theirs = (
        {
            each.action: each.value
            for each in search(g, playouts=60_000, settings=flat, seed=1).candidates
        }
        for g in (game, from_openspiel(state))
    )
    assert ours == pytest.approx(theirs, abs=0.07)
    assert np.mean(list(ours.values())) == pytest.approx(np.mean(list(theirs.values())), abs=0.02)


def test_wins_and_losses_are_proven():
    open_three = search(ConnectFour([2, 2, 3, 3]), playouts=10**6, seed=1)
    assert (open_three.action in (1, 4), open_three.value) == (True, 1)
    assert open_three.spent < 10**5
    assert search(ConnectFour([2, 2, 3, 3, 4]), playouts=10**6).value == -1
    assert search(Hex(3, [4]), playouts=10**6, settings=Settings(solve=True)).value == -1


def test_openspiel_games_are_searched_and_left_alone():
    state = pyspiel.load_game("tic_tac_toe").new_initial_state()
    state.apply_action(0)
    result = search(from_openspiel(state), playouts=20_000, seed=1)
    assert (result.action, state.history()) == (4, [0])
    assert search(from_openspiel("pig(winscore=10)"), playouts=2000, seed=1).action == 0  # roll


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("kuhn_poker", "perfect information"),
        ("matrix_rps", "turns"),
        ("first_sealed_auction", "perfect information"),
    ],
)
def test_a_game_that_uct_would_get_wrong_is_refused(name, why):
    with pytest.raises(ProblemError, match=why):
        from_openspiel(name)


def test_an_openspiel_game_may_have_three_players():
    """The third has a pot that wins, and should stop."""
    game = from_openspiel("pig(players=3,winscore=10)")
    for action in (1, 1, 0, 5, 0, 2):
        game.play(action)
    assert (game.player(), search(game, playouts=300, seed=1).tree.visits) == (2, 300)
    for action in (0, 5):
        game.play(action)
    best = search(game, playouts=300, seed=1).candidates[0]
    assert (best.action, best.lower) == (1, 1)
