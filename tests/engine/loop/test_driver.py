import random
import threading

import pytest
from toys import NOWHERE, TicTacToe, TrustedTicTacToe, assert_at_rest

from optimistree.engine import UCT, Budget, InlinePool, drive
from optimistree.engine.loop.pacing import BUDGET_SHARE, CAREFUL_SHARE
from optimistree.engine.loop.protocol import Pool, Reply, new_flag

GROUPS = {"a": 1, "b": 1, "c": 1}


class UnrulyPool(Pool):
    """Replies in any order, loses some batches, and sends some replies twice."""

    def __init__(self, search, seed, on_collect=lambda: None):
        super().__init__(GROUPS, None)
        self.search, self.dice, self.on_collect = search, random.Random(seed), on_collect
        self.queue, self.loads = [], []

    def begin(self, problem, position):
        self.evaluate = lambda batch: problem.evaluate(position, batch.jobs, new_flag())

    def submit(self, batch, group, seconds):
        self.queue.append(batch)
        self.loads.append((self.search.finished, self.search.tree.visits[0] - self.search.finished))

    def collect(self, timeout):
        self.on_collect()
        self.dice.shuffle(self.queue)
        luck = self.dice.random()
        batch = self.queue[-1] if luck < 0.1 else self.queue.pop()
        return Reply(batch, None) if luck > 0.9 else Reply(batch, self.evaluate(batch), 1e-6)

    def halt(self):
        self.queue.clear()


def new_search():
    return UCT(TicTacToe.shape, memory=2**22, seed=0)


@pytest.mark.parametrize("rollouts", [1, 2, 7, 1000])
def test_the_budget_is_met_exactly_on_an_unruly_pool(rollouts):
    search = new_search()
    pool = UnrulyPool(search, rollouts)
    for turn in (1, 2):
        assert drive(search, TicTacToe(), NOWHERE, pool, Budget(rollouts=rollouts)) == rollouts
        assert search.finished == turn * rollouts
        assert_at_rest(search)


def test_rollouts_in_flight_stay_a_share_of_those_finished():
    search = new_search()
    pool = UnrulyPool(search, 0)
    drive(search, TicTacToe(), NOWHERE, pool, Budget(rollouts=5000))
    assert all(
        flying <= max(BUDGET_SHARE * 5000, CAREFUL_SHARE * done) for done, flying in pool.loads
    )
    assert max(flying for _, flying in pool.loads) > 50


@pytest.mark.parametrize("interrupt", [False, True])
def test_stopping_leaves_no_virtual_loss(interrupt):
    search, stop = new_search(), threading.Event()

    def stop_soon():
        if search.finished > 300:
            stop.set()
            if interrupt:
                raise KeyboardInterrupt

    try:
        drive(search, TicTacToe(), NOWHERE, UnrulyPool(search, 0, stop_soon), Budget(stop=stop))
    except KeyboardInterrupt:
        assert interrupt
    assert search.finished > 300
    assert_at_rest(search)


def test_a_deadline_ends_a_search_that_has_no_other_limit():
    class Ticking(TicTacToe):
        def evaluate(self, *arguments):
            clock.append(clock[-1] + 1)
            return super().evaluate(*arguments)

    search, pool, clock = new_search(), InlinePool(1), [0]
    pool.now = lambda: clock[-1]  # a second for each rollout
    assert drive(search, Ticking(), NOWHERE, pool, Budget(seconds=49.5)) == search.finished == 50
    assert_at_rest(search)


def test_with_every_worker_gone_the_root_goes_on_alone_and_says_so(caplog):
    class Vanishing(UnrulyPool):
        def collect(self, timeout):
            self.groups = {} if 100 < search.finished < 2000 else GROUPS
            if self.workers:
                return super().collect(timeout) if self.queue else None
            return Reply(self.queue.pop(), None) if self.queue else None

    search = new_search()
    pool = Vanishing(search, 0)
    made = drive(search, TrustedTicTacToe(), NOWHERE, pool, Budget(rollouts=6000))
    assert made == search.finished == 6000
    assert caplog.messages == ["No worker answers; the root searches alone."]
    assert pool.loads[-1][0] > 2000
    assert_at_rest(search)


def test_the_root_stands_in_for_workers_that_are_late_but_not_yet_missed():
    class Frozen(UnrulyPool):
        remote = True

        def collect(self, timeout):
            return super().collect(timeout) if search.finished < 50 else None

    search, stop = new_search(), threading.Event()
    search.simulate = lambda *_: stop.set() if search.finished > 500 else None
    drive(search, TrustedTicTacToe(), NOWHERE, Frozen(search, 0), Budget(stop=stop, seconds=60))
    assert search.finished > 500
    assert_at_rest(search)
