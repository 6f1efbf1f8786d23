"""Workers that die under a user's problem, in virtual time."""

import itertools

import numpy as np
import pytest
from models import Corridor, Nim
from toys import NOWHERE, TicTacToe, assert_at_rest

from optimistree.engine import UCT, Budget, drive, maximize, plan, search
from optimistree.engine.loop.protocol import CrashError, Reply
from optimistree.engine.plan_action import ALGORITHMS
from optimistree.workers import Costs, SimulatedPool, WorkerError


class MortalPool(SimulatedPool):
    """A group dies on a batch that `is_fatal`, loses all that it has, and is replaced."""

    remote = True

    def __init__(self, is_fatal, **costs):
        super().__init__(3, threads=1, costs=Costs(**costs))
        self.is_fatal, self.owners, self.dead = is_fatal, {}, set()

    def submit(self, batch, group, seconds):
        self.owners[batch.epoch, batch.id] = group
        super().submit(batch, group, seconds)

    def collect(self, timeout):
        reply = super().collect(timeout)
        group = self.owners[reply.batch.epoch, reply.batch.id]
        if group not in self.dead and self.is_fatal(reply.batch):
            self.dead.add(group)
            self.groups = {name: 1 for name in self.groups if name != group} | {object(): 1}
        return Reply(reply.batch, None, death="here: killed") if group in self.dead else reply


def now_and_then(*numbers):
    calls = itertools.count()
    return lambda _: next(calls) in numbers


def bowl(x):
    return -((x - 0.3) ** 2).sum()


def test_the_one_fatal_point_of_a_batch_is_named_with_the_result_so_far():
    serial = maximize(bowl, [(0, 1)] * 9, budget=600)
    fatal = serial.points[500]
    pool = MortalPool(lambda batch: (batch.jobs[0] == fatal).all(axis=1).any())
    with pytest.raises(CrashError, match=r"3 workers in a row.*here: killed") as caught:
        maximize(bowl, [(0, 1)] * 9, budget=600, pool=pool)
    assert str(fatal.tolist()) in str(caught.value)
    assert (len(pool.dead), 450 < caught.value.result.nfev < 600) == (3, True)


def test_deaths_that_no_point_causes_change_nothing():
    pool = MortalPool(now_and_then(0, 20, 21, 50))
    serial, pooled = (maximize(bowl, [(0, 1)] * 9, pool=on) for on in (None, pool))
    assert np.array_equal(pooled.values, serial.values)
    assert len(pool.dead) >= 3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_planner_outlives_some_workers(algorithm):
    pool = MortalPool(now_and_then(0, 3, 12))
    result = plan(Corridor(slip=0), algorithm=algorithm, budget=3000, gamma=0.6, pool=pool)
    assert (result.action, len(pool.dead) > 1) == (1, True)


def test_a_game_outlives_some_workers():
    pool = MortalPool(now_and_then(0, 5, 30))
    assert (search(Nim(10), playouts=5000, pool=pool).action, len(pool.dead) > 1) == (2, True)


@pytest.mark.parametrize(
    ("is_fatal", "message"),
    [
        (lambda batch: batch.jobs[1][-1] > 0, "died on the same job"),
        (lambda batch: batch.id > 0, "14 workers died within"),
    ],
    ids=["every move", "never when alone"],
)
def test_retries_have_an_end_and_leave_no_virtual_loss(is_fatal, message):
    tree, pool = UCT(TicTacToe.shape, memory=2**22), MortalPool(is_fatal)
    with pytest.raises(WorkerError, match=message):
        drive(tree, TicTacToe(), NOWHERE, pool, Budget(rollouts=10**6))
    assert tree.finished
    assert_at_rest(tree)


@pytest.mark.parametrize("groups", [{}, {0: 1}], ids=["missing", "late"])
def test_the_root_never_stands_in_for_a_users_problem(groups):
    class Silent(SimulatedPool):
        remote, poll_seconds = True, 1.0

        def submit(self, batch, group, seconds):
            pass

    class Untouchable(TicTacToe):
        def evaluator(self):
            pytest.fail("the root ran the user's code")

    tree, pool = UCT(TicTacToe.shape, memory=2**22), Silent(1)
    pool.groups = groups
    pool.pacer.turn_to(Untouchable())
    pool.pacer.record_worker(1, 1e-6)
    assert drive(tree, Untouchable(), NOWHERE, pool, Budget(seconds=30)) == 0
    if not groups:
        with pytest.raises(WorkerError, match="every worker is lost"):
            drive(tree, Untouchable(), NOWHERE, pool, Budget(rollouts=10))
