"""A search's tree, its picture, its progress, its best solution, and its file."""

import copy
import dataclasses
import json
import pickle
from xml.etree import ElementTree

import numba
import numpy as np
import pytest
from evaluated_games import Counters, PaidCounters, Puzzle, QuickCounters, uniform
from models import Lottery, Nim
from odd_games import OddGame
from programs import needs_ray

from optimistree.engine import CompiledGame, GameSearch, PUCTSettings, search
from optimistree.games import ConnectFour
from optimistree.workers import RayPool, SimulatedPool, ThreadPool

GAMES = {
    "uct": lambda: Nim(60),
    "compiled uct": lambda: ConnectFour([3]),
    "puct": lambda: Counters(1, 40, chance=False),
    "cloned puct": lambda: QuickCounters(2, 40, chance=False),
    "compiled puct": lambda: ConnectFour([3], evaluate=uniform),
}


@pytest.mark.parametrize("kind", GAMES)
def test_the_tree_agrees_with_the_result_and_outlasts_the_next_move(kind):
    kept = GameSearch(game := GAMES[kind](), seed=1)
    result = kept.run(playouts=300)
    kept.advance(result.action)
    kept.run(playouts=300)
    node = result.tree
    assert (node.action, node.visits) == (None, 300)
    assert {(c.action, c.visits, c.value) for c in node.children} == {
        (c.action, c.visits, c.value) for c in result.candidates
    }
    assert sum(child.prior for child in node.children) == pytest.approx(1)
    for action in result.line[:3]:
        assert {child.action for child in node.children} <= set(game.actions())
        [node] = (child for child in node.children if child.action == action)
        game.play(action)
    with pytest.raises(AttributeError):
        node.visits = 0
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.dumps(dataclasses.asdict(result))


@pytest.mark.parametrize("settings", [None, PUCTSettings()])
def test_a_nodes_value_is_for_the_player_who_chose_it(settings):
    def check(node, moves):
        for child in node.children:
            exact = Lottery(3, (*moves, child.action)).minimax()
            mirrored = Lottery(3, moves).player() == 1
            assert child.value == pytest.approx(40 - exact if mirrored else exact)
            yield from check(child, (*moves, child.action))
        yield node

    assert len(list(check(search(Lottery(3), playouts=10**5, settings=settings).tree, ()))) == 121


def test_the_picture_is_svg_in_which_an_actions_text_stays_text(tmp_path):
    class Marked(Nim):
        def actions(self):
            return ["<b>&\0", "]]>" * 30]

        def play(self, action):
            super().play(1)

    tree = search(Marked(30), playouts=200).tree
    tree.save(tmp_path / "tree.svg", nodes=12)
    picture = ElementTree.parse(tmp_path / "tree.svg")
    assert len(picture.findall(".//{*}rect")) == 1 + len(picture.findall(".//{*}path")) == 12
    assert "<b>& " in [text.text for text in picture.findall(".//{*}text")]
    assert tree._repr_svg_().count("<rect") == 40
    with pytest.raises(ValueError, match=r"end in \.svg"):
        tree.save(tmp_path / "tree.png")


@pytest.mark.parametrize("kind", ["uct", "compiled uct", "compiled puct"])
def test_a_callback_sees_the_search_and_stops_it_and_a_bar_goes_to_standard_error(kind, capsys):
    seen = []

    def second_look(result):
        seen.append(result.spent)
        return len(seen) == 2

    def interrupt(result):
        raise KeyboardInterrupt

    result = search(GAMES[kind](), playouts=10**9, callback=second_look, progress=True)
    assert 0 < seen[0] < seen[1] == result.spent
    printed = capsys.readouterr()
    assert (printed.out, f"{result.spent:,} playouts" in printed.err) == ("", True)
    with pytest.raises(KeyboardInterrupt) as caught:
        search(GAMES[kind](), seconds=60, callback=interrupt)
    assert caught.value.result.spent


@pytest.mark.parametrize("kind", GAMES)
def test_a_saved_search_goes_on_as_the_original_does_and_on_any_pool(kind, tmp_path):
    with ThreadPool(2) as pool:
        threaded = GameSearch(GAMES[kind](), pool=pool)
        threaded.run(playouts=50)
        threaded.save(path := tmp_path / "search")
    assert GameSearch.load(path).run(playouts=10).tree.visits == 60
    kept = GameSearch(GAMES[kind](), seed=1)
    kept.advance(kept.run(playouts=100).action)
    kept.save(path)
    assert path.stat().st_size < 3e6
    results = [
        each.run(playouts=100) for each in (GameSearch.load(path), copy.deepcopy(kept), kept)
    ]
    assert results[0].candidates == results[1].candidates == results[2].candidates
    elsewhere = GameSearch.load(path, pool=SimulatedPool(4, threads=2)).run(playouts=100)
    assert elsewhere.tree.visits == results[0].tree.visits


@needs_ray
@pytest.mark.slow
def test_a_saved_search_goes_on_on_ray(tmp_path):
    with RayPool(2, threads=2) as pool:
        for make in (*GAMES.values(), lambda: Puzzle(1)):
            (kept := GameSearch(make())).run(playouts=50)
            kept.save(path := tmp_path / "search")
            result = GameSearch.load(path, pool=pool).run(playouts=500)
            assert result.tree.visits == 550
        assert result.solution.value > 0


def test_a_bad_file_is_named_and_a_failed_save_keeps_the_old_one(tmp_path):
    GameSearch(Nim(9)).save(path := tmp_path / "search")
    whole = path.read_bytes()
    with pytest.raises(TypeError, match="pickle"):
        GameSearch(ConnectFour(evaluate=(each for each in "").send)).save(path)
    assert [each.read_bytes() for each in tmp_path.glob("search*")] == [whole]
    for contents, why in ((whole[:-50], "cut short"), (b"(;GM[1])", "not a search")):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=why):
            GameSearch.load(path)


def payoff_of(game, actions):
    for action in actions:
        assert action in game.actions()
        game.play(action)
    return game.outcome()


@pytest.mark.parametrize("settings", [None, PUCTSettings()])
@pytest.mark.parametrize("workers", [0, 4])
def test_one_players_solution_is_the_best_ending_that_any_rollout_reached(settings, workers):
    endings = []

    class Noted(Puzzle):
        def outcome(self):
            endings.append(super().outcome() or -1)
            return super().outcome()

    for seed in range(3):
        endings.clear()
        pool = SimulatedPool(workers, threads=2) if workers else None
        kept = GameSearch(Noted(seed), seed=seed, settings=settings, pool=pool)
        best = kept.run(playouts=100).solution
        assert payoff_of(Puzzle(seed), best.actions) == best.value == max(endings) > 0
        kept.advance(best.actions[0])
        assert kept.run(playouts=1).solution.value >= best.value


def test_a_solution_has_the_users_own_objects_and_counts_rewards_and_needs_one_player():
    class Alone(OddGame):
        def mover(self, moves):
            return 0

    class Paid(PaidCounters):
        def player(self):
            return 0

    best = search(game := Alone("own", 1), playouts=5, seed=1).solution
    assert payoff_of(game, best.actions) == best.value
    assert search(Paid(1), playouts=500).solution.value == pytest.approx(Paid(1).exact())
    assert search(Nim(9), playouts=99).solution is None
    assert search(ConnectFour(), playouts=99).solution is None
    assert search(Counters(1), playouts=99).solution is None


@numba.njit
def bits(state, out):
    out[0], out[1] = 0, 1
    return 2


@numba.njit
def append(state, bit):
    state[0] = 2 * state[0] + bit


@numba.njit
def first(state):
    return 0


@numba.njit
def hashed(state):
    return state[0] * 7919 % 1009 / 1009 if state[0] >= 2**30 else np.nan


@pytest.mark.parametrize("workers", [0, 4])
def test_a_compiled_game_has_a_solution_too(workers):
    game = CompiledGame(
        [1], action_count=2, actions=bits, play=append, player=first, outcome=hashed
    )
    pool = SimulatedPool(workers, threads=2) if workers else None
    best = search(game, playouts=1000, seed=1, pool=pool).solution
    assert payoff_of(game, best.actions) == best.value > 0.99
