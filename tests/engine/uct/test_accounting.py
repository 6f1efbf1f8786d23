"""No visit or value is lost or doubled, whatever the order and the size of batches."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import NOWHERE, TicTacToe, assert_at_rest

from optimistree.engine import UCT, Settings
from optimistree.engine.loop.protocol import new_flag

STEPS = st.tuples(
    st.sampled_from(["ask", "ask", "ask", "tell", "tell", "tell half", "cancel", "again"]),
    st.integers(1, 40),
)


def edge_statistics(tree, edge=0, path=()):
    if path:
        yield path, tree.visits[edge], tree.total[edge]
    if tree.child[edge] >= 0:
        node = tree.nodes[tree.child[edge]]
        for below in range(node["first"], node["first"] + node["width"]):
            yield from edge_statistics(tree, below, (*path, int(tree.action[below])))


@given(
    steps=st.lists(STEPS, min_size=20, max_size=80),
    rave=st.sampled_from([0, 100]),
    per_job=st.sampled_from([1, 3]),
    loss=st.sampled_from([0, 0.3, 1]),
    cramped=st.booleans(),
    first_width=st.sampled_from([1, 9]),
)
def test_the_tree_holds_exactly_what_it_was_told(steps, rave, per_job, loss, cramped, first_width):
    toy = TicTacToe()
    memory = 6000 if cramped else 2**22
    settings = Settings(rave=rave, virtual_loss=loss, first_width=first_width, widening=0.4)
    search = UCT(toy.shape._replace(searches=True), settings=settings, memory=memory, seed=0)
    flying, landed, visits, totals = [], [], Counter(), Counter()

    def tell(batch, share):
        jobs, results = batch.jobs, toy.evaluate(NOWHERE, batch.jobs, new_flag())
        results.values["count"][int(share * len(jobs.row)) :] = 0
        for job, count in enumerate(results.values["count"]):
            path = tuple(jobs.path[jobs.start[job] : jobs.start[job + 1]].tolist())
            for depth in range(len(path) + 1 if count else 0):
                visits[path[:depth]] += count
                totals[path[:depth]] += (
                    results.values["total"][job]
                    if depth % 2
                    else count - results.values["total"][job]
                )
        assert search.tell(batch, results) == results.values["count"].sum()
        landed.append((batch, results))

    for verb, number in steps:
        if verb == "ask" and (batch := search.ask(number, per_job)):
            assert 0 < batch.rollouts <= number
            flying.append(batch)
        elif verb.startswith("tell") and flying:
            tell(flying.pop(number % len(flying)), 0.5 if "half" in verb else 1)
        elif verb == "cancel" and flying:
            search.cancel(batch := flying.pop(number % len(flying)))
            landed.append((batch, toy.evaluate(NOWHERE, batch.jobs, new_flag())))
        elif verb == "again" and landed:
            batch, results = landed[number % len(landed)]
            search.cancel(batch)
            assert search.tell(batch, results) == 0
        assert search.finished == visits[()]
    for batch in flying:
        tell(batch, 1)

    assert_at_rest(search)
    for path, count, total in edge_statistics(search.tree):
        if cramped and len(path) > 1:  # a recycled node forgets, but never invents
            assert count <= visits[path]
        else:
            assert (count, total) == (visits[path], pytest.approx(totals[path], abs=1e-9))
