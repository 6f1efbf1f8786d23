import copy
import pickle

import numba
import numpy as np
import pytest
from models import Lottery, Nim

from optimistree.engine import CHANCE, CompiledGame, GameSearch, ProblemError, Settings, search
from optimistree.games import ConnectFour


@pytest.mark.parametrize("left", range(1, 13))
def test_nim_is_solved_and_the_search_stops_there(left):
    game = Nim(left)
    result = search(game, playouts=100_000, seed=1)
    assert (result.value, result.candidates[0].proven) == (1 if left % 4 else -1, True)
    assert result.action == left % 4 or not left % 4
    assert result.spent < 10_000
    assert game.left == left


@pytest.mark.parametrize("seed", range(12))
def test_chance_and_repeated_moves_are_solved_exactly_in_the_users_units(seed):
    game = Lottery(seed)
    result = search(game, playouts=300_000, seed=1)
    assert result.value == pytest.approx(40 - game.minimax() if game.player() else game.minimax())
    assert Lottery(seed, (result.action,)).minimax() == pytest.approx(game.minimax())


def test_a_kept_search_follows_the_game_and_remembers():
    kept, game = GameSearch(ConnectFour(), seed=1), ConnectFour()
    first = kept.run(playouts=20_000)
    for action in first.line[:2]:
        kept.advance(action)
        game.play(action)
    assert sum(each.visits for each in kept.run(playouts=10).candidates) > 100
    with pytest.raises(ValueError, match="7 is not a legal action"):
        kept.advance(7)
    while game.outcome() is None:
        game.play(action := kept.run(playouts=500).action)
        kept.advance(action)
    with pytest.raises(ValueError, match="the game is over"):
        kept.run(playouts=1)


@pytest.mark.parametrize("make", [lambda: Nim(40), ConnectFour])
def test_a_copy_of_a_kept_search_goes_its_own_way(make):
    kept = GameSearch(make(), seed=1, memory=2**20)
    kept.run(playouts=300)
    twins = copy.deepcopy(kept), pickle.loads(pickle.dumps(kept))
    results = [each.run(playouts=300).candidates for each in (*twins, kept)]
    assert results[0] == results[1] == results[2]


def test_a_proof_survives_advancing():
    kept = GameSearch(Nim(11), seed=1)
    for reply in (1, 3):
        result = kept.run(playouts=10**5)
        kept.advance(result.action)
        kept.advance(reply)
    assert kept.run(playouts=50).value == 1


@pytest.mark.parametrize("make", [lambda: Nim(40), ConnectFour])
def test_a_seed_repeats_a_search_of_exactly_that_many_playouts(make):
    first, second = (search(make(), playouts=3001, seed=7) for _ in range(2))
    assert (first.candidates, first.spent) == (second.candidates, 3001)


def test_priors_and_batched_leaf_values_guide_the_search():
    batches = []

    class Guided(Nim):
        def priors(self):
            return [9 if take == 2 else 1 for take in self.actions()]

    class Judged(Nim):
        @staticmethod
        def leaf_values(games):
            batches.append(len(games))
            return [0.9 * (-1) ** (game.turn + (game.left % 4 == 0)) for game in games]

    assert search(Guided(1001), playouts=2).action == 2
    assert search(Judged(1001), playouts=600).action == 1
    assert max(batches) == 6  # no more positions are ever one move beyond those known


def test_a_rollout_policy_and_a_horizon_are_used():
    class Perfect(Nim):
        def rollout_action(self, dice):
            return self.left % 4 or 1

    class Blinkered(Nim):
        horizon = 5

    assert search(Perfect(103), playouts=30).action == 3
    assert search(Blinkered(10**9), playouts=30).value == 0


def test_a_game_may_grow_very_wide():
    class Guess:
        moves = ()

        def actions(self):
            return range(5000 if self.moves else 1)

        def play(self, action):
            self.moves += (action,)

        def player(self):
            return 0

        def outcome(self):
            return int(self.moves[1] == 321) if len(self.moves) == 2 else None

    assert search(Guess(), playouts=10_000).line == [0, 321]


def broken(**methods):
    return type("Broken", (Nim,), methods)(9)


@pytest.mark.parametrize(
    ("game", "why"),
    [
        (broken(actions=lambda self: [1] * (self.left > 6)), r"no legal action.*\[1, 1, 1\]"),
        (broken(outcome=lambda self: None if self.left else 2), "2.0 is outside outcome_range"),
        (broken(outcome=lambda self: None if self.left else np.nan), "nan is outside"),
        (broken(play=lambda self, take: None), r"100000 moves.*99940 more"),
        (broken(play=lambda self, take: {}[take]), r"KeyError: (\d) \(after the actions \[\1\]"),
        (broken(player=lambda self: "white"), "must be 0, 1 or CHANCE"),
        (broken(priors=lambda self: [1]), "priors must be 3 numbers"),
        (object(), "lacks"),
        (Nim, r"an instance, Nim\(\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_contract_names_the_cause_and_the_path(game, why):
    with pytest.raises(ProblemError, match=why):
        search(game, playouts=100, seed=1)


@numba.njit
def two(state, out):
    out[:2] = 0, 1
    return 2


@numba.njit
def note(state, action):
    state[1 + state[0]] = action
    state[0] += 1


@numba.njit
def then_chance(state):
    return CHANCE if state[0] else 0


@numba.njit
def matched(state):
    return np.nan if state[0] < 2 else state[3] * (state[1] == state[2])


@numba.njit
def bias(state, action):
    return 1 + 3 * action if state[0] else 1


def coin(prize):
    rules = {"actions": two, "play": note, "player": then_chance, "outcome": matched}
    return CompiledGame([0, 0, 0, prize], action_count=2, weight=bias, **rules)


@pytest.mark.parametrize(
    "settings", [None, Settings(expand_after=10**6)], ids=["proof", "rollouts"]
)
def test_a_users_compiled_game_may_have_weighted_chance(settings):
    result = search(coin(1), playouts=20_000, settings=settings, seed=1)
    assert (result.action, result.value) == (1, pytest.approx(0.8, abs=0.02))


def test_a_compiled_games_fault_names_the_path():
    with pytest.raises(
        ProblemError, match=r"outside outcome_range \(after the actions \[(.), \1\]"
    ):
        search(coin(5), playouts=100)
