import copy
import ctypes
import importlib
import os
import random
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numba
import psutil
import pytest
from models import LUCKY_GENERATORS, Corridor, Gamble, Locked, Nim
from odd_games import KINDS, OddEnvironment, OddGame
from programs import needs_ray, needs_signals, wait_until
from toys import NOWHERE, Broken, Slow, TicTacToe, assert_at_rest, position

from optimistree.engine import (
    UCT,
    Budget,
    CompiledEnvironment,
    GameSearch,
    ProblemError,
    Simulator,
    drive,
    maximize,
    plan,
    search,
)
from optimistree.engine.dice import uniform
from optimistree.engine.plan_action import ALGORITHMS
from optimistree.games import ConnectFour, RandomMdp
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.workers import InlinePool, RayPool, SimulatedPool, ThreadPool, WorkerError
from optimistree.workers.ray import handle


@pytest.fixture(
    scope="module", params=["inline", "threads", "simulated", pytest.param("ray", marks=needs_ray)]
)
def pool(request):
    make = {"inline": InlinePool, "threads": lambda: ThreadPool(2), "ray": lambda: RayPool(2)}
    make["simulated"] = lambda: SimulatedPool(6, threads=4)
    with make[request.param]() as pool:
        yield pool


def new_search():
    return UCT(TicTacToe.shape, memory=2**22, seed=0)


def test_each_search_runs_from_its_own_position(pool):
    for state, only_move in [((0, 4, 1), 2), ((4, 0, 5), 3), ((0,), 4)]:
        search = new_search()
        assert drive(search, TicTacToe(), position(*state), pool, Budget(rollouts=5000)) == 5000
        assert search.choices()[0].action == only_move
        assert_at_rest(search)


def test_go_searches_within_a_small_memory(pool):
    go = Go(9)
    search = UCT(go.shape, settings=SETTINGS, memory=100_000, seed=1)
    assert drive(search, go, position_of(Game(9), "b"), pool, Budget(rollouts=20_000)) == 20_000
    assert sum(choice.visits for choice in search.choices()) == 19_999
    assert search.memory_used <= 100_000
    assert_at_rest(search)


def test_batches_cut_off_by_a_deadline_do_not_leak_into_the_next_search(pool):
    search = new_search()
    slow = Slow(0) if isinstance(pool, SimulatedPool) else Slow()
    made = drive(search, slow, NOWHERE, pool, Budget(seconds=0.2))
    assert_at_rest(search)
    assert drive(search, Slow(0.001), NOWHERE, pool, Budget(rollouts=30)) == 30
    assert search.finished == made + 30


def test_halting_stops_a_batch_between_rollouts(pool):
    search = new_search()
    drive(search, TicTacToe(), NOWHERE, pool, Budget(rollouts=1))
    pool.begin(Slow(1.0), NOWHERE)
    for group in pool.groups:
        pool.submit(search.ask(1000), group, 1000)
    time.sleep(0.2)
    pool.halt()
    assert drive(new_search(), TicTacToe(), NOWHERE, pool, Budget(rollouts=9, seconds=60)) == 9


def test_an_exception_in_a_worker_reaches_the_caller(pool):
    search = new_search()
    with pytest.raises(ZeroDivisionError, match="a fault in the rules"):
        drive(search, Broken(), NOWHERE, pool, Budget(rollouts=50))
    assert_at_rest(search)


def test_an_exception_that_cannot_be_unpickled_still_reaches_the_caller(actors):
    class OddError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def fail(_):
        raise OddError("a fault ", "of its own")

    with pytest.raises(WorkerError, match=r"(?s)cannot be unpickled.*a fault of its own"):
        maximize(fail, [(0, 1)], pool=actors)


def test_a_killed_actor_costs_no_rollout(pool):
    if not isinstance(pool, RayPool):
        pytest.skip("only actors can be killed")
    search = new_search()
    drive(search, TicTacToe(), NOWHERE, pool, Budget(rollouts=100))
    family = psutil.Process().children(recursive=True)
    next(process for process in family if process.name().startswith("ray::Actor")).kill()
    assert drive(search, TicTacToe(), NOWHERE, pool, Budget(rollouts=3000)) == 3000
    assert search.finished == 3100
    assert_at_rest(search)
    wait_until(lambda: pool.collect(0) is None and pool.workers == 2)


@pytest.fixture
def actors(pool):
    if not isinstance(pool, RayPool):
        pytest.skip("only actors are processes")
    wait_until(lambda: pool.collect(0) is None and pool.workers == 2)
    return pool


def noting(path):
    """A function that notes its process in a file, and returns the number of notes."""

    def note():
        with path.open("a") as file:
            print(os.getpid(), file=file)
        return len(path.read_text().split())

    return note


def test_a_point_that_kills_its_actors_is_named_and_never_run_in_the_root(actors, tmp_path):
    note = noting(tmp_path / "calls")

    def fatal(x):
        if x[0] == 15:
            note()
            os._exit(1)
        return x[0]

    with pytest.raises(WorkerError, match=r"at the point \[15.0\], 3 workers") as caught:
        maximize(fatal, [(0, 18)], pool=actors)
    assert (note(), caught.value.result.fun >= 9) == (4, True)


@pytest.mark.parametrize("algorithm", [None, "opd"])
def test_a_move_that_kills_its_actors_is_named_with_the_result_so_far(actors, algorithm):
    class Fatal(Nim):
        horizon = 0

        def play(self, take):
            super().play(take)
            if self.left == 3:
                os._exit(1)

    class FatalSteps:
        actions, place = (0, 2), 0

        def step(self, action):
            self.place += action
            return os._exit(1) if self.place == 6 else action / 2, False

    with pytest.raises(WorkerError, match=r"after the actions \[.+\], 3 workers") as caught:
        if algorithm:
            plan(FatalSteps(), algorithm=algorithm, budget=100, pool=actors)
        else:
            search(Fatal(9), playouts=100, pool=actors, seed=1)
    path = map(int, str(caught.value).partition("[")[2].partition("]")[0].split(","))
    assert sum(path) == (4 if algorithm else 6)  # an expansion tries each action from its state
    assert caught.value.result.spent > 1
    assert caught.value.result.action in (1, 2, 3)


@pytest.mark.parametrize("kind", KINDS)
def test_actions_of_any_kind_and_order_agree_with_brute_force(pool, kind, monkeypatch):
    if isinstance(pool, ThreadPool):
        # One thread's shuffle by the global generator would look like luck in the other's `play`.
        monkeypatch.setattr(random, "sample", random.Random(1).sample)
    game, model = OddGame(kind, 2), OddEnvironment(kind)
    for each in search(game, playouts=2000, pool=pool, seed=1).candidates:
        assert each.lower == pytest.approx(game.minimax((game.number(each.action),)))
    line = plan(model, algorithm="opd", budget=100, pool=pool).line
    assert list(map(model.number, line)) == [2, 1]


def test_luck_and_sampled_actions_are_noticed(pool):
    class Tossed(Nim):
        def outcome(self):
            return None if self.left else random.choice([-1, 1])

    class Sampled(Nim):
        def actions(self):
            return [str(random.random())]

    class Noisy:
        actions = (0, 1)

        def step(self, action):
            return random.random(), True

    tossed = search(Tossed(3), playouts=300, pool=pool, seed=1)
    assert not any(each.proven for each in tossed.candidates)
    with pytest.raises(ProblemError, match="other legal actions"):
        search(Sampled(3), playouts=9, pool=pool)
    with pytest.raises(ProblemError, match="luck that it does not list"):
        plan(Noisy(), algorithm="opd", budget=40, pool=pool)


@needs_signals
def test_an_actor_that_holds_the_gil_is_busy_and_a_suspended_one_is_replaced(
    actors, tmp_path, monkeypatch
):
    monkeypatch.setattr(handle, "PROBE_SECONDS", 0.1)
    note = noting(tmp_path / "calls")

    def awkward(x):
        if (calls := note()) == 4:
            ctypes.PyDLL(None).usleep(1_500_000)
        elif calls == 8:
            os.kill(os.getpid(), signal.SIGSTOP)
        return x[0]

    assert maximize(awkward, [(0, 1)], budget=6, pool=actors).nfev == 6
    assert len((tmp_path / "calls").read_text().split()) == 6
    assert maximize(awkward, [(0, 1)], budget=6, pool=actors).nfev == 6
    assert str(os.getpid()) not in (tmp_path / "calls").read_text().split()


def test_sys_exit_on_a_worker_is_an_error_and_the_pool_lives_on(pool):
    if isinstance(pool, InlinePool | SimulatedPool):
        pytest.skip("these call the function in the caller's own thread")

    class Quitter(Nim):
        def play(self, take):
            sys.exit(4)

    with pytest.raises(WorkerError, match=r"SystemExit\(3\) at the point \[15.0\]") as caught:
        maximize(lambda x: sys.exit(3) if x[0] == 15 else 1, [(0, 18)], pool=pool)
    assert caught.value.result.fun == 1
    with pytest.raises(WorkerError, match=r"SystemExit\(4\)"):
        search(Quitter(9), playouts=100, pool=pool)
    assert maximize(lambda x: 1, [(0, 1)], budget=20, pool=pool).nfev == 20


def test_threads_that_share_a_pool_each_get_their_own_result(pool):
    def work(number):
        top = maximize(lambda x: -abs(x[0] - number), [(0, 9)], budget=200, pool=pool)
        return round(top.x[0], 2), search(Nim(4 + number), playouts=3000, pool=pool, seed=1).action

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, (1, 2, 3))) == [(1, 1), (2, 2), (3, 3)]


def test_a_search_that_waits_for_its_turn_can_be_stopped():
    began = threading.Event()
    first, second = Budget(watch=began.set), Budget()
    with ThreadPool(1) as pool, ThreadPoolExecutor(1) as threads:
        threads.submit(drive, new_search(), Slow(), NOWHERE, pool, first)
        began.wait()
        second.stop.set()
        assert drive(new_search(), Slow(), NOWHERE, pool, second) == 0
        first.stop.set()


def test_a_search_inside_another_on_the_same_pool_is_refused():
    def inner(*_):
        return maximize(lambda x: 0, [(0, 1)], budget=5, pool=pool).fun

    with ThreadPool(2) as pool:
        with pytest.raises(WorkerError, match="own worker cannot search on it"):
            maximize(inner, [(0, 1)], pool=pool)
        with pytest.raises(WorkerError, match="cannot start inside another"):
            maximize(lambda x: 0, [(0, 1)], pool=pool, callback=inner)


def test_closing_a_pool_ends_its_search_and_refuses_the_next():
    pool = ThreadPool(2)
    for _ in range(2):
        with pytest.raises(WorkerError, match="this pool is closed"):
            maximize(lambda x: pool.close() or 0, [(0, 1)], pool=pool)


def test_a_copy_of_a_search_shares_the_pool(pool):
    kept = GameSearch(ConnectFour([0, 6, 0, 6, 0, 6]), pool=pool, memory=2**20, seed=1)
    kept.run(playouts=1)
    twin = copy.deepcopy(kept)
    twin.advance(1)
    assert (kept.run(playouts=9000).action, twin.run(playouts=9000).action) == (0, 6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_planner_runs_on_every_pool(pool, algorithm):
    mdp = RandomMdp(outcomes=1, gamma=0.6, seed=2)
    exact = mdp.action_values(0.6)
    for model, best, budget in [
        (Corridor(slip=0), 1, 10_000),
        (mdp, max(exact, key=exact.get), 100_000),
    ]:
        result = plan(model, algorithm=algorithm, budget=budget, gamma=0.6, pool=pool, seed=1)
        assert result.action == best
        assert result.spent <= budget


def test_users_games_run_on_every_pool(pool):
    class Local(Nim):
        pass

    assert search(Local(10), playouts=50_000, pool=pool, seed=1).action == 2
    assert search(ConnectFour([2, 2, 3, 3]), playouts=10**6, pool=pool, seed=1).value == 1


def test_luck_and_simulators_are_handled_on_every_pool(pool):
    for model in (Gamble(LUCKY_GENERATORS["Generator"]()), Simulator(Locked, Locked().get_state())):
        assert plan(model, budget=3000, gamma=0.3, pool=pool, seed=1).action == "keep"


@pytest.mark.parametrize("algorithm", ["olop", "opd"])
def test_a_models_fault_brings_its_path_and_traceback_from_any_pool(pool, algorithm):
    class Cliff(Corridor):
        def step(self, action, outcome):
            answer = super().step(action, 0)
            if self.place == 2:
                raise LookupError("over the edge")
            return answer

    with pytest.raises(ProblemError, match="LookupError: over the edge") as caught:
        plan(Cliff(), algorithm=algorithm, budget=1000, pool=pool, seed=1)
    assert sum(caught.value.path) == 2
    assert "in step" in "".join(traceback.format_exception(caught.value))


def test_a_module_that_workers_lack_can_be_sent_along(pool, tmp_path, monkeypatch):
    if not isinstance(pool, RayPool):
        pytest.skip("only actors import anything")
    (tmp_path / "elsewhere.py").write_text("from models import Nim\nclass Far(Nim): pass")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("elsewhere")
    with pytest.raises(WorkerError, match=r"register_pickle_by_value\(elsewhere\)"):
        search(module.Far(6), playouts=100, pool=pool)
    cloudpickle.register_pickle_by_value(module)
    assert search(module.Far(6), playouts=1000, pool=pool, seed=1).action == 2


def test_a_users_numba_model_runs_on_every_pool(pool):
    @numba.njit
    def bet(state, action, outcome, constants, dice):
        return uniform(dice) < constants[action], True

    model = CompiledEnvironment([0], actions=["poor", "rich"], step=bet, constants=[0.2, 0.7])
    assert plan(model, budget=5000, gamma=0.1, pool=pool, seed=1).action == "rich"


def test_an_actor_hands_in_what_it_has_when_time_is_up(pool):
    if not isinstance(pool, RayPool):
        pytest.skip("only actors keep time")
    search, replies = new_search(), []
    drive(search, Slow(), NOWHERE, pool, Budget(rollouts=5))
    pool.begin(Slow(), NOWHERE)
    pool.submit(search.ask(1000), next(iter(pool.groups)), 0.2)
    wait_until(lambda: replies.append(pool.collect(1)) or replies[-1])
    assert 0 < search.tell(replies[-1].batch, replies[-1].results) < 1000
