"""Ray may deliver an actor's calls in any order, so these call one directly, in every order."""

import itertools
from unittest import mock

import cloudpickle
import pytest
from toys import NOWHERE, RandomGame, TicTacToe, position

from optimistree.engine import UCT
from optimistree.engine.loop.protocol import new_flag
from optimistree.workers.ray import wire
from optimistree.workers.ray.actor import Actor

SEARCHES = {1: (RandomGame(1), position(1)), 2: (RandomGame(2), position(4))}  # by generation


def run(actor, generation, problem, start, jobs):
    """The root leaves out a problem or a position, once it has seen that the actor has it."""
    packed = problem and cloudpickle.dumps(problem), start and wire.pack(start)
    return actor.run(generation, *packed, wire.pack_jobs(jobs), 60)


def test_in_any_order_a_batch_runs_on_its_own_problem_and_position_or_not_at_all():
    jobs = UCT(RandomGame.shape, memory=2**16, seed=1).ask(1).jobs
    right = {
        generation: wire.pack(problem.evaluate(start, jobs, new_flag()))
        for generation, (problem, start) in SEARCHES.items()
    }
    assert right[1] != right[2]
    for order in itertools.permutations(itertools.product(("first", "later", "halt"), SEARCHES)):
        actor, newest, halted = Actor(1, {}, []), 0, 0
        for call, generation in order:
            if call == "halt":
                actor.halt(generation)
                halted = max(halted, generation)
                continue
            sent = SEARCHES[generation] if call == "first" else (None, None)
            newest = max(newest, generation * (call == "first"))
            answer = run(actor, generation, *sent, jobs)
            expected = right[generation] if generation == newest > halted else None
            assert (answer and answer[0]) == expected, order


@pytest.mark.parametrize(("halted", "rollouts"), [(1, 20), (2, 1)])
def test_a_halt_stops_a_running_batch_of_its_own_search_and_no_later_one(halted, rollouts):
    search, actor = UCT(TicTacToe.shape, memory=2**20, seed=1), Actor(1, {}, [])
    root = search.ask(1)
    search.tell(root, TicTacToe().evaluate(NOWHERE, root.jobs, new_flag()))
    batch = search.ask(20)
    with mock.patch.object(TicTacToe, "roll_out", lambda *_: actor.halt(halted) or 0.5):
        results, _ = run(actor, 2, TicTacToe(), NOWHERE, batch.jobs)
    assert search.tell(batch, wire.unpack(results)) == rollouts
