"""A batch gives the same results however many threads share it."""

import pytest
from models import Nim

from optimistree.engine import OLOP, OPD, UCT, Budget, InlinePool, drive
from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.loop.splitting import combine, divide
from optimistree.engine.planning.episodes import EpisodeEvaluator
from optimistree.engine.planning.expansions import ExpansionEvaluator
from optimistree.engine.problems.environment import Task, examine
from optimistree.engine.problems.python_game import PythonRoot
from optimistree.games import Pendulum
from optimistree.games.go.player.evaluator import SETTINGS, Go
from optimistree.games.go.player.position import position_of
from optimistree.games.go.rules.game import Game
from optimistree.workers.ray import wire


def go():
    return UCT(Go(5).shape, settings=SETTINGS, seed=1), Go(5), position_of(Game(5), "b")


def olop():
    recipe, state, _ = examine(Pendulum())
    return OLOP(3, budget=10**5, gamma=0.8), Task(recipe, EpisodeEvaluator), (state,)


def opd():
    recipe, state, _ = examine(Pendulum())
    return OPD(3, state, budget=10**5, gamma=0.8), Task(recipe, ExpansionEvaluator), (state,)


def shared(problem, position, jobs, parts):
    evaluator, jobs = problem.evaluator(), wire.unpack_jobs(*wire.pack_jobs(jobs))
    results = [evaluator.evaluate(position, part, new_flag()) for part in divide(jobs, parts)]
    return combine(jobs, results)


@pytest.mark.parametrize("parts", [1, 3, 1000])
@pytest.mark.parametrize(
    ("task", "size"), [(go, [200]), (go, [200, 20]), (olop, [50]), (opd, [50])]
)
def test_shared_results_equal_those_of_one_thread(task, size, parts):
    search, problem, position = task()
    drive(search, problem, position, InlinePool(), Budget(rollouts=300))
    jobs = search.ask(*size).jobs
    whole = problem.evaluator().evaluate(position, jobs, new_flag())
    for expected, found in zip(whole, shared(problem, position, jobs, parts), strict=True):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()


def test_rows_of_a_python_game_may_differ_in_width():
    root = PythonRoot(Nim(4))
    search = UCT(root.shape, settings=root.settings._replace(expand_after=0))
    drive(search, root.problem, root.position, InlinePool(), Budget(rollouts=1))
    batch = search.ask(3)
    assert search.tell(batch, shared(root.problem, root.position, batch.jobs, 3)) == 3
    assert sorted(search.tree.nodes["width"][1:4]) == [1, 2, 3]
