import math
import random
from collections import Counter

import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from toys import NOWHERE, RandomGame, TicTacToe, assert_at_rest, position

from optimistree.engine import UCT, Budget, InlinePool, Settings, Shape, TreePolicy, drive
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.uct.jobs import DECISION_NODE, MAX_DEPTH, TERMINAL_NODE

RAVE = Settings(exploration=0.3, rave=300, prior_weight=0.3, expand_after=2)


def searched(toy, rollouts, state=(), **options):
    search = UCT(toy.shape, **{"seed": 1, "memory": 2**22, **options})
    assert (
        drive(search, toy, position(*state), InlinePool(1), Budget(rollouts=rollouts)) == rollouts
    )
    return search


@pytest.mark.parametrize("settings", [RAVE, *(Settings(policy=each) for each in TreePolicy)])
@pytest.mark.parametrize("seed", range(8))
def test_finds_a_minimax_move_in_tic_tac_toe(settings, seed):
    toy, state = TicTacToe(), tuple(random.Random(seed).sample(range(9), 1 + seed % 4))
    best = searched(toy, 4000, state, settings=settings).choices()[0]
    assert toy.minimax((*state, best.action)) == toy.minimax(state)


@pytest.mark.parametrize("seed", range(6))
def test_values_converge_with_chance_rewards_and_repeated_movers(seed):
    toy = RandomGame(seed)
    settings = Settings(exploration=0.3, discount=toy.discount)
    best = searched(toy, 6000, settings=settings).choices()[0]
    value = 1 - best.value if toy.describe(())[1] else best.value
    assert value == pytest.approx(toy.minimax(()), abs=0.02)


MEANS = [0.31, 0.62, 0.55, 0.18]


class Bandit(TicTacToe):
    def describe(self, state):
        if state:
            return TERMINAL_NODE, 0, MEANS[state[0]], {}
        return DECISION_NODE, 0, 0.0, dict.fromkeys(range(4), 0.25)


def kl_bound(mean, level):
    return brentq(lambda q: rel_entr([mean, 1 - mean], [q, 1 - q]).sum() - level, mean, 1 - 1e-15)


@pytest.mark.parametrize(
    ("policy", "index"),
    [
        (TreePolicy.UCB1, lambda m, level: m + math.sqrt(2 * level)),
        (TreePolicy.UCB_V, lambda m, level: m + math.sqrt(2 * m * (1 - m) * level) + 3 * level),
        (TreePolicy.KL_UCB, kl_bound),
    ],
)
def test_the_root_is_the_tree_policys_bandit(policy, index):
    pulls = Counter(range(4))
    for done in range(5, 500):
        pulls[max(pulls, key=lambda a: index(MEANS[a], math.log(done) / pulls[a]))] += 1
    choices = searched(Bandit(), 500, settings=Settings(policy=policy)).choices()
    assert {choice.action: choice.visits for choice in choices} == pulls


def test_thompson_sampling_draws_by_its_seed_and_settles_on_the_best_move():
    settings = Settings(policy=TreePolicy.THOMPSON)
    runs = [searched(Bandit(), 1000, settings=settings, seed=seed).choices() for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert all([choice.action for choice in run[:2]] == [1, 2] for run in runs)
    assert all(0 < run[-1].visits < 30 for run in runs)


def test_priors_decide_between_equal_moves():
    class Even(TicTacToe):
        def describe(self, state):
            return (
                (TERMINAL_NODE, 0, 0.5, {})
                if state
                else (DECISION_NODE, 0, 0.0, {0: 0.1, 1: 0.7, 2: 0.2})
            )

    choices = searched(Even(), 300, settings=Settings(exploration=0, prior_weight=1)).choices()
    assert [choice.action for choice in choices] == [1, 2, 0]


def test_virtual_loss_spreads_a_batch_over_the_moves():
    search = searched(TicTacToe(), 1)
    assert sorted(search.ask(9).jobs.path) == list(range(9))


def test_advancing_keeps_the_subtree_and_drops_the_rest():
    toy = TicTacToe()
    search = searched(toy, 2000)
    best, before = search.choices()[0], search.memory_used
    search.advance(best.action)
    assert search.finished == best.visits
    assert sum(choice.visits for choice in search.choices()) == best.visits - 1
    assert best.action not in [choice.action for choice in search.choices()]
    assert 0 < search.memory_used < before / 2
    assert_at_rest(search)


def test_advancing_along_an_unknown_action_starts_afresh():
    search = searched(TicTacToe(), 100, state=(4,))
    search.advance(4)
    assert (search.finished, search.choices()) == (0, [])


@pytest.mark.parametrize("move_root", [UCT.clear, lambda search: search.advance(4)])
def test_results_from_before_the_root_moved_are_dropped(move_root):
    toy = TicTacToe()
    search = searched(toy, 200)
    batch = search.ask(20)
    move_root(search)
    before = search.finished
    assert search.tell(batch, toy.evaluate(NOWHERE, batch.jobs, new_flag())) == 0
    search.cancel(batch)
    assert search.finished == before
    assert_at_rest(search)


def test_a_full_tree_recycles_and_still_finds_the_only_defence():
    search = searched(TicTacToe(), 8000, state=(0,), memory=30_000)
    assert search.memory_used <= 30_000
    assert search.choices()[0].action == 4
    assert sum(choice.visits for choice in search.choices()) == 7999
    assert_at_rest(search)


def test_a_path_never_outgrows_its_buffer():
    class Corridor(TicTacToe):
        def describe(self, state):
            return DECISION_NODE, 0, 0.0, {0: 1.0}

        def roll_out(self, state, dice, played):
            return 0.5

    assert len(searched(Corridor(), 2 * MAX_DEPTH).ask(1).jobs.path) == MAX_DEPTH


@pytest.mark.parametrize(("actions", "memory"), [(0, 2**20), (70_000, 2**30), (400, 1000)])
def test_an_impossible_tree_is_refused(actions, memory):
    with pytest.raises(ValueError, match="actions"):
        UCT(Shape(actions), memory=memory)
