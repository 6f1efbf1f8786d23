"""A node holds only the actions that it needs, and the search is none the worse for it."""

import random
from dataclasses import dataclass

import pytest
from toys import NOWHERE, Toy, assert_at_rest, position

from optimistree.engine import UCT, Budget, InlinePool, Settings, Shape, drive
from optimistree.engine.uct.jobs import DECISION_NODE, TERMINAL_NODE

WIDTH = 300
SHUFFLER = random.Random(0)


@dataclass(frozen=True)
class Needle(Toy):
    """After a forced move, player 1 loses with every reply but the last."""

    shuffled: bool = False
    shape = Shape(actions=WIDTH)

    def describe(self, state):
        if len(state) == 2:
            return TERMINAL_NODE, 0, float(state[1] != WIDTH - 1), {}
        actions = list(range(WIDTH if state else 1))
        if self.shuffled:
            SHUFFLER.shuffle(actions)
        return DECISION_NODE, len(state), 0.0, dict.fromkeys(actions, 1 / len(actions))


class Endless(Toy):
    shape = Shape(actions=WIDTH)

    def describe(self, state):
        return DECISION_NODE, len(state) % 2, 0.0, dict.fromkeys(range(WIDTH), 1 / WIDTH)

    def roll_out(self, state, dice, played):
        return dice.random()


def searched(toy, rollouts, batch=1, memory=2**24, **settings):
    search = UCT(toy.shape, settings=Settings(**settings), memory=memory, seed=0)
    drive(search, toy, NOWHERE, InlinePool(batch), Budget(rollouts=rollouts))
    assert_at_rest(search)
    return search


@pytest.mark.parametrize("batch", [1, 16])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_node_grows_until_each_action_is_tried_once(shuffled, batch):
    search = searched(Needle(shuffled), 2 * WIDTH, batch)
    search.advance(0)
    assert sorted(choice.action for choice in search.choices()) == list(range(WIDTH))
    assert search.choices()[0].action == WIDTH - 1
    assert all(choice.visits for choice in search.choices())


def test_no_loss_is_proven_before_all_actions_are_known():
    assert not searched(Needle(), WIDTH // 2, solve=True).solved
    search = searched(Needle(), 2 * WIDTH, solve=True)
    assert search.solved
    assert search.choices()[0].value == 0


def test_a_kept_root_lists_all_its_actions_after_one_job():
    search = searched(Needle(), 10)
    search.advance(0)
    tried = {choice.action: choice.visits for choice in search.choices() if choice.visits}
    drive(search, Needle(), position(0), InlinePool(1), Budget(rollouts=1))
    assert len(search.choices()) == WIDTH
    assert {choice.action: choice.visits for choice in search.choices() if choice.visits} == tried


def test_memory_follows_the_visits_and_not_the_actions():
    assert searched(Endless(), 1000).memory_used < 1000 * 30 * WIDTH / 10


def test_a_cramped_tree_of_growing_nodes_counts_every_visit():
    search = searched(Endless(), 3000, 8, memory=90_000, first_width=1, widening=0.5)
    assert search.memory_used <= 90_000
    assert sum(choice.visits for choice in search.choices()) == 2999
