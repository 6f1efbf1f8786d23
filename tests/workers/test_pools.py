import importlib
import time
import traceback

import cloudpickle
import numba
import psutil
import pytest
from models import LUCKY_GENERATORS, Corridor, Gamble, Locked, Nim
from programs import needs_ray, wait_until
from toys import NOWHERE, Broken, Slow, TicTacToe, assert_at_rest, position

from optimistree.engine import (
    UCT,
    Budget,
    CompiledEnvironment,
    ProblemError,
    Simulator,
    drive,
    plan,
    search,
)
from optimistree.engine.dice import uniform
from optimistree.engine.planning.plan import ALGORITHMS
from optimistree.games import ConnectFour, RandomMdp
from optimistree.games.go.evaluator import SETTINGS, Go
from optimistree.games.go.game import Game
from optimistree.games.go.position import position_of
from optimistree.workers import InlinePool, RayPool, SimulatedPool, ThreadPool, WorkerError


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
    search = UCT(go.shape, settings=SETTINGS, memory=100_000)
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
    for crew in pool.crews:
        pool.submit(search.ask(1000), crew, 1000)
    time.sleep(0.2)
    pool.halt()
    assert drive(new_search(), TicTacToe(), NOWHERE, pool, Budget(rollouts=9, seconds=60)) == 9


def test_an_exception_in_a_worker_reaches_the_caller(pool):
    search = new_search()
    with pytest.raises(ZeroDivisionError, match="a fault in the rules"):
        drive(search, Broken(), NOWHERE, pool, Budget(rollouts=50))
    assert_at_rest(search)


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


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_planner_runs_on_every_pool(pool, algorithm):
    mdp = RandomMdp(outcomes=1, gamma=0.6, seed=2)
    exact = mdp.action_values(0.6)
    for model, best, budget in [
        (Corridor(slip=0), 1, 10_000),
        (mdp, max(exact, key=exact.get), 100_000),
    ]:
        result = plan(model, algorithm=algorithm, budget=budget, gamma=0.6, pool=pool)
        assert result.action == best
        assert result.spent <= budget


def test_users_games_run_on_every_pool(pool):
    class Local(Nim):
        pass

    assert search(Local(10), playouts=50_000, pool=pool).action == 2
    assert search(ConnectFour([2, 2, 3, 3]), playouts=10**6, pool=pool).value == 1


def test_luck_and_simulators_are_handled_on_every_pool(pool):
    for model in (Gamble(LUCKY_GENERATORS["Generator"]()), Simulator(Locked, Locked().get_state())):
        assert plan(model, budget=3000, gamma=0.3, pool=pool).action == "keep"


@pytest.mark.parametrize("algorithm", ["olop", "opd"])
def test_a_models_fault_brings_its_path_and_traceback_from_any_pool(pool, algorithm):
    class Cliff(Corridor):
        def step(self, action, outcome):
            answer = super().step(action, 0)
            if self.place == 2:
                raise LookupError("over the edge")
            return answer

    with pytest.raises(ProblemError, match="LookupError: over the edge") as caught:
        plan(Cliff(), algorithm=algorithm, budget=1000, pool=pool)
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
    assert search(module.Far(6), playouts=1000, pool=pool).action == 2


def test_a_users_numba_model_runs_on_every_pool(pool):
    @numba.njit
    def bet(state, action, outcome, constants, dice):
        return uniform(dice) < constants[action], True

    model = CompiledEnvironment([0], actions=["poor", "rich"], step=bet, constants=[0.2, 0.7])
    assert plan(model, budget=5000, gamma=0.1, pool=pool).action == "rich"


def test_an_actor_hands_in_what_it_has_when_time_is_up(pool):
    if not isinstance(pool, RayPool):
        pytest.skip("only actors keep time")
    search, replies = new_search(), []
    drive(search, Slow(), NOWHERE, pool, Budget(rollouts=5))
    pool.begin(Slow(), NOWHERE)
    pool.submit(search.ask(1000), next(iter(pool.crews)), 0.2)
    wait_until(lambda: replies.append(pool.collect(1)) or replies[-1])
    assert 0 < search.tell(replies[-1].batch, replies[-1].results) < 1000
