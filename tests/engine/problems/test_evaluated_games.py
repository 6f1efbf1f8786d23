"""`search` with a game's own evaluator: right answers, and no call wasted."""

import asyncio
import itertools
import pickle
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import cloudpickle
import numba
import numpy as np
import pytest
from evaluated_games import Counters, KeptCounters, PaidCounters, QuickCounters, uniform
from luck_sources import SOURCES
from models import Nim
from odd_games import KINDS, OddGame, compiled_odd_game, expectimax
from programs import needs_ray

from optimistree.engine import (
    CHANCE,
    Attempts,
    GameSearch,
    InlinePool,
    Lazy,
    ProblemError,
    PUCTSettings,
    Settings,
    Simulator,
    search,
)
from optimistree.engine.kernels.pointers import Function
from optimistree.games import ConnectFour
from optimistree.workers import Costs, RayPool, SimulatedPool, ThreadPool

POOLS = {
    "inline": InlinePool,
    "threads": lambda: ThreadPool(3),
    "simulated": lambda: SimulatedPool(8, threads=2, costs=Costs(rollout=0.01)),
    "ray": lambda: RayPool(2, threads=2),
}


@pytest.fixture(
    scope="module",
    params=[*list(POOLS)[:3], pytest.param("ray", marks=[needs_ray, pytest.mark.slow])],
)
def pool(request):
    with POOLS[request.param]() as pool:
        yield pool


@pytest.mark.parametrize("kind", [Counters, QuickCounters, KeptCounters, PaidCounters])
def test_a_kept_search_proves_what_brute_force_finds(kind, pool):
    for seed in range(8):
        game = kind(seed, 4, players=2 + seed % 3, chance=seed % 2, scale=(1, 1e6)[seed // 4])
        kept = GameSearch(game, pool=pool, seed=seed)
        while game.outcome() is None:
            action = "c"
            if game.player() != CHANCE:
                result = kept.run(playouts=500)
                for each in result.candidates:
                    exact = game.worth(game.exact_after(each.action))
                    assert (each.value, each.proven) == (pytest.approx(exact, rel=1e-5), True)
                assert result.value == pytest.approx(game.worth(game.exact()), rel=1e-5)
                action = result.candidates[seed % 3].action
            kept.advance(action)
            game.play(action)
        with pytest.raises(ValueError, match="the game is over"):
            kept.run(playouts=1)


@pytest.mark.parametrize("kind", [Counters, QuickCounters])
def test_no_position_is_evaluated_twice(kind, pool, tmp_path):
    def evaluate(games):
        with (tmp_path / "seen").open("a") as file:
            file.write("".join(f"{game.counts}\n" for game in games))
        return Counters.evaluate(games)

    game = kind(1, 40)
    game.evaluate = evaluate
    kept = GameSearch(game, pool=pool)
    kept.advance(kept.run(playouts=150).action)
    lines = (tmp_path / "seen").read_text().splitlines()
    assert 100 < len(lines) == len(set(lines))


def test_a_state_is_recognised_however_its_strings_and_sets_were_built():
    seen = []

    class Painted:
        def __init__(self):
            self.cells, self.taken = ["empty"] * 6, set()

        def actions(self):
            return [place for place, cell in enumerate(self.cells) if cell == "empty"]

        def play(self, place):
            self.cells[place] = ("red", "blue")[self.player()]
            self.taken.add((8 * place, "cell"))

        def player(self):
            return len(self.taken) % 2

        def outcome(self):
            return None if self.actions() else 0

        @staticmethod
        def evaluate(games):
            seen.extend(tuple(game.cells) for game in games)
            return None, [0] * len(games)

    assert search(Painted(), playouts=2000).candidates[0].proven
    assert len(seen) == len(set(seen)) == 1 + 6 + 30 + 60 + 90 + 60


@pytest.mark.parametrize("kind", KINDS)
def test_actions_may_be_of_any_kind_in_any_order(kind):
    game = OddGame(kind, 1)
    game.evaluate = lambda games: (None, [0] * len(games))
    kept = GameSearch(game)
    while game.outcome() is None:
        action = game.actions()[0]
        if game.player() != CHANCE:
            result, sign = kept.run(playouts=200), -1 if game.player() else 1
            for each in result.candidates:
                exact = game.minimax((*game.moves, game.number(each.action)))
                assert sign * each.value == pytest.approx(exact, rel=1e-5)
            action = result.action
        kept.advance(action)
        game.play(action)


@numba.njit
def depth(state, out):
    out[0] = state[1]


@pytest.mark.slow
def test_a_compiled_game_with_chance_reaches_its_expectimax_value(pool):
    for seed in range(6):
        game = compiled_odd_game(seed)
        game.observe, game.observation_shape = Function(depth), (1,)
        game.evaluate = lambda seen: (np.ones((len(seen), 3)), 1e6 + seen[:, 0].astype(float) / 5)
        result = search(game, playouts=1000, pool=pool)
        assert result.candidates[0].proven
        assert result.value == pytest.approx(expectimax(game), rel=0, abs=1e-7)


def test_a_compiled_games_observations_come_in_batches_and_only_once():
    batches = []
    game = ConnectFour([3, 3, 0], evaluate=lambda x: batches.append(x) or uniform(x), batch_size=8)
    assert search(game, playouts=800).spent == 800
    planes = np.concatenate(batches)
    assert len(np.unique(planes, axis=0)) == len(planes) > 750
    assert max(map(len, batches)) == 8 < 1.1 * np.mean([len(batch) for batch in batches])
    assert (planes[0, 1] - planes[0, 0] == game.grid()).all()
    assert (planes[0] == game.observation()).all()


@pytest.mark.parametrize("settings", [None, PUCTSettings(gumbel=7), PUCTSettings(dirichlet=0.5)])
def test_a_forced_win_or_loss_that_was_seen_whole_is_not_missed(settings):
    def misleading(planes):
        return np.tile([1, 1e-9, 1, 1, 1e-9, 1, 1], (len(planes), 1)), np.zeros(len(planes))

    def best(moves, playouts):
        game = ConnectFour(moves, evaluate=misleading)
        return search(game, playouts=playouts, settings=settings, seed=1)

    assert best([1, 0, 1, 0, 1, 0], 1).candidates[0].lower == 1
    assert best([1, 0, 1, 0, 1], 20).action == 1
    result = search(ConnectFour([3, 3, 2, 2], evaluate=uniform), playouts=600, settings=settings)
    assert (result.action in (1, 4), result.value, len(result.line)) == (True, 1, 3)


def test_a_search_does_not_depend_on_the_scale_of_the_values():
    small, large = (
        search(QuickCounters(3, 30, scale=scale), playouts=200).candidates for scale in (2, 2**40)
    )
    assert [(c.action, c.visits) for c in small] == [(c.action, c.visits) for c in large]
    assert small[0].value * 2**39 == pytest.approx(large[0].value)


@pytest.mark.parametrize("settings", [None, PUCTSettings(gumbel=3)])
def test_a_game_whose_positions_repeat_is_searched_to_its_goal_and_won(settings):
    class Walk:
        place = 0

        def actions(self):
            return [-1, 0, 1]

        def play(self, step):
            self.place = max(self.place + step, -3)

        def player(self):
            return 0

        def outcome(self):
            return 1 if self.place == 12 else None

        @staticmethod
        def evaluate(games):
            return None, [-abs(game.place) / 20 for game in games]

    result = search(Walk(), playouts=200, settings=settings, seed=1)
    assert result.line == result.solution.actions == [1] * 12


def test_priors_and_leaf_values_take_the_same_path():
    seen = []

    class Judged(Nim):
        def priors(self):
            return [9 if take == 2 else 1 for take in self.actions()]

        @staticmethod
        def leaf_values(games):
            seen.extend((game.left, game.turn) for game in games)
            for game in games:
                game.left = 0  # they are copies
            return [0] * len(games)

    result = search(Judged(1000), playouts=300)
    assert (result.action, result.tree.children[0].prior) == (2, pytest.approx(9 / 11))
    assert len(seen) == len(set(seen)) > 200
    assert search(Judged(1000), playouts=30, settings=Settings(puct=1)).policy is None


@pytest.mark.parametrize("source", SOURCES)
def test_luck_is_refused_with_evaluate_and_averaged_with_leaf_values(source):
    class Gamble(Nim):
        def play(self, take):
            self.left, self.payoff = 0, 0.5 if take == 1 else 2 * (SOURCES[source]() < 0.3) - 1

        def outcome(self):
            return None if self.left else self.payoff

        leaf_values = staticmethod(lambda games: [0] * len(games))

    result = search(game := Gamble(2), playouts=500)
    assert (result.action, result.candidates[1].proven) == (1, False)
    game.evaluate = lambda games: (None, [0] * len(games))
    with pytest.raises(ProblemError, match="let CHANCE make the draw"):
        search(game, playouts=10)


def test_a_simulator_is_evaluated_by_its_states():
    class Locked(Nim):
        def __init__(self):
            self.lock = threading.Lock()

        def get_state(self):
            return self.left, self.turn

        def set_state(self, state):
            self.left, self.turn = state

        evaluate = staticmethod(lambda states: (None, [turn / 2 for _, turn in states]))

    result = search(Simulator(Locked, (14, 0)), playouts=500)
    assert (result.action, result.candidates[0].lower) == (2, 1)


def test_a_lazy_evaluator_is_loaded_once_in_each_process(tmp_path):
    def load(path):
        path.write_text(path.read_text() + "x")
        lock = threading.Lock()
        return lambda planes: lock and uniform(planes)

    (path := tmp_path / "loads").touch()
    game = ConnectFour(evaluate=Lazy(load, path))
    with ThreadPool(4) as pool:
        for _ in range(2):
            search(game, playouts=50, pool=pool)
    assert path.read_text() == "x"
    for _ in range(2):
        search(pickle.loads(cloudpickle.dumps(game)), playouts=5)
    assert path.read_text() == "xx"


class Sampled:
    """Its actions are drawn anew at each call, and it counts the calls for each text."""

    keep_states, outcome_range = True, (0, 1)
    calls: ClassVar = Counter()

    def __init__(self):
        self.text = ()

    def actions(self):
        Sampled.calls["actions", self.text] += 1
        return [random.random() for _ in range(3)]

    def play(self, step):
        self.text += (step,)
        Sampled.calls["play", self.text] += 1

    def player(self):
        return 0

    def outcome(self):
        return None

    @staticmethod
    def evaluate(games):
        return None, [np.mean([0.5, *game.text]) for game in games]


def test_with_keep_states_actions_and_play_run_once_for_each_node_and_fill_a_pool():
    Sampled.calls.clear()
    pool = SimulatedPool(32, threads=1, costs=Costs(rollout=0.05))
    kept = GameSearch(Sampled(), pool=pool)
    result = kept.run(playouts=320)
    assert 320 * 0.05 / pool.now() > 20
    assert len(Sampled.calls) == 2 * 320 - 1
    kept.advance(result.action)
    assert kept.run(playouts=10).tree.visits == 10 + result.candidates[0].visits
    assert set(Sampled.calls.values()) == {1}
    kept.advance(0.25)
    assert kept.run(playouts=10).tree.visits == 10


def test_a_node_widens_with_its_visits_and_is_proven_only_when_it_has_no_more(pool):
    class Widening(Sampled):
        def more_actions(self, known):
            return [known[0], random.random()]

    class Hidden(Nim):
        keep_states = True

        def actions(self):
            return [1]

        def more_actions(self, known):
            return [take for take in Nim.actions(self) if take not in known][:1]

    root = search(Widening(), playouts=400, pool=pool).tree
    assert 12 <= len(root.children) == len({child.action for child in root.children}) <= 21
    assert sum(child.prior for child in root.children) == pytest.approx(1)
    result = search(Hidden(7), playouts=3000, pool=pool)
    assert (result.action, result.candidates[0].lower) == (3, 1)


@pytest.mark.parametrize("name", ["evaluate", "actions", "play"])
@pytest.mark.parametrize("fault", ["raises", pytest.param("hangs", marks=pytest.mark.slow)])
def test_a_call_that_fails_is_retried_or_skipped_or_ends_the_search(name, fault):
    def game(fails):
        calls, method = itertools.count(), getattr(KeptCounters, name)

        async def unreliable(*arguments):
            answer = method(*arguments)
            if fails(next(calls)):
                await asyncio.sleep(60) if fault == "hangs" else {}["busy"]
            return answer

        wrapped = staticmethod(unreliable) if name == "evaluate" else unreliable
        return type("Unreliable", (KeptCounters,), {name: wrapped})(2, 3, chance=False)

    seconds, sound = 1 if fault == "hangs" else None, KeptCounters(2, 3, chance=False)
    result = search(game(lambda n: n == 3), playouts=99, attempts=Attempts(seconds, retries=1))
    assert result.candidates[0].lower == pytest.approx(sound.worth(sound.exact()))
    result = search(game(lambda n: n == 3), playouts=99, attempts=Attempts(seconds, skip=True))
    assert all(each.proven for each in result.candidates) == (name == "evaluate")
    with pytest.raises(ProblemError, match=r"busy|more than 1 s") as caught:
        search(game(lambda n: n == 3), playouts=99, attempts=Attempts(seconds))
    assert caught.value.result.spent >= 3


def broken(**methods):
    evaluate = staticmethod(methods.pop("evaluate", lambda games: (None, [0] * len(games))))
    return type("Broken", (Nim,), {"evaluate": evaluate} | methods)(9)


@pytest.mark.parametrize(
    ("game", "why"),
    [
        (broken(evaluate=lambda games: [0]), r"must return \(priors, values\)"),
        (broken(evaluate=lambda games: (None, [0, 0])), "1 positions need one payoff each"),
        (broken(evaluate=lambda games: (None, [7])), "7.0 is outside outcome_range"),
        (broken(evaluate=lambda games: (None, [np.nan])), "finite"),
        (broken(evaluate=lambda games: ([[1]], [0])), "1 priors for a game with 3 actions"),
        (broken(evaluate=lambda games: ([0.5], [0])), "priors"),
        (broken(evaluate=lambda games: ([[1, -1, 1]], [0])), "softmax"),
        (broken(evaluate=lambda games: 1 / 0), "in evaluate, ZeroDivisionError"),
        (broken(actions=lambda self: [1] * (self.left > 6)), r"no legal action.*\[1, 1, 1\]"),
        (broken(play=lambda self, take: {}[take]), r"KeyError: (\d) \(after the actions \[\1\]"),
        (broken(player=lambda self: 2), "must be 0, 1 or CHANCE"),
        (broken(state_key=lambda self: object()), "state_key"),
        (broken(more_actions=lambda self, known: []), "keep_states"),
        (type("Bound", (Nim,), {"evaluate": lambda self, games: 0})(3), "staticmethod"),
        (ConnectFour(evaluate=lambda x: (np.ones((1, 6)), [0])), r"shape \(1, 7\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_contract_names_the_cause(game, why):
    with pytest.raises(ProblemError, match=why):
        search(game, playouts=100)


def test_a_games_own_uses_of_the_optional_names_change_nothing():
    class Own(Nim):
        players = ("north", "south", "east")

        def evaluate(self):
            raise AssertionError

    assert search(Own(5), playouts=500).policy is None


def test_a_full_tree_ends_the_search_and_makes_room_after_a_move():
    kept = GameSearch(QuickCounters(1, 500, chance=False), memory=200_000)
    for _ in range(6):
        result = kept.run(playouts=10**6)
        assert 0 < result.spent < 1000
        kept.advance(result.candidates[-1].action)


def test_searches_share_a_thread_pool_at_once_and_each_gets_its_own_errors():
    together = threading.Barrier(3, timeout=20)

    def value(seed):
        def evaluate(games):
            if not any(games[0].counts):
                together.wait()
            return Counters.evaluate(games) if seed else 1 / 0

        (game := Counters(seed, 4)).evaluate = evaluate
        return search(game, playouts=500, pool=pool).value, game.worth(game.exact())

    with ThreadPool(4) as pool, ThreadPoolExecutor(3) as callers:
        failed, *others = [callers.submit(value, seed) for seed in range(3)]
        assert "ZeroDivisionError" in str(failed.exception())
        for found, exact in (each.result() for each in others):
            assert found == pytest.approx(exact, rel=1e-5)
