"""A user's game under PUCT, from the root's side: the tree, and results in the user's terms."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError
from optimistree.engine.loop.driver import Budget
from optimistree.engine.loop.protocol import Arrays, Pool
from optimistree.engine.problems.contract import require_a_choice
from optimistree.engine.problems.evaluated.results import middle_of
from optimistree.engine.problems.evaluated.tree import EvaluatedGame
from optimistree.engine.problems.outline import outline_of
from optimistree.engine.puct.graph import DROPPED
from optimistree.engine.puct.options import PUCTSettings
from optimistree.engine.result import Candidate, Result, Solution
from optimistree.engine.tree_view import Node, Rows

USUAL_BATCH = 32  # leaves, shared among a pool's workers, unless the game has a `batch_size`


class SearchByPUCT:
    def __init__(
        self, problem: EvaluatedGame, options: PUCTSettings, memory: int, seed: int | None
    ) -> None:
        self._problem, self._tree = problem, problem.tree(options, memory, 1, seed)
        self._tree.restart(0)
        self._moves = self._before = 0
        self._picked: int | None = None

    @property
    def spent(self) -> int:
        return max(self._tree.finished - self._before, 0)

    def begin(self, pool: Pool, budget: Budget) -> None:
        """Evaluate the root, if it is new."""
        tree, problem, self._picked = self._tree, self._problem, None
        if tree.options.gumbel and budget.rollouts is None:
            raise ValueError("Gumbel search shares out its visits in advance; give playouts=")
        if self._top["proven"] == DROPPED:
            tree.forget()
        tree.remote, self._before = pool.remote, tree.finished
        problem.batch_size = problem.wanted_batch or max(1, USUAL_BATCH // max(pool.workers, 1))
        problem.batch_size = (pool.synchronous and pool.batch) or problem.batch_size
        if not tree.finished:
            self._search(pool, Budget(rollouts=1))
        if self._top["proven"] == DROPPED:
            raise ProblemError("the first position's actions could not be listed")
        require_a_choice(not self._top["width"], int(self._top["mover"]))

    def run(self, pool: Pool, budget: Budget) -> None:
        if self._tree.options.has_noise:
            self._before = 1 - self.spent  # the root's copy begins with one visit
            self._tree.start(0, budget.rollouts or 0)
        self._search(pool, budget)
        self._picked = self._tree.pick(0, self._moves)[0]

    def advance(self, action: Any) -> None:
        tree = self._tree
        tree.set_root(0, key := tree.play(0, tree.number_of(action)))
        tree.move_to(key)
        self._moves += 1

    def actions_of(self, jobs: Arrays) -> list[Any]:
        return self._tree.names(self._tree.path_of(jobs))

    def result(self, seconds: float) -> Result | None:
        tree, top = self._tree, self._tree.node_at(0)
        if not len(edges := tree.edges_of(top)):
            return None
        best, policy = tree.choose(0, top)
        best = best if self._picked is None else self._picked
        numbers, shares = edges["action"], policy[edges["action"]]
        values = self._values(edges, np.full(len(edges), top))
        proven = tree.graph.nodes["proven"][edges["child"]]
        order = np.lexsort((-edges["prior"], -edges["visits"], -values, -shares, numbers != best))
        names, candidates = tree.actions_at(tree.keys[0], numbers[order].tolist()), []
        for name, slot in zip(names, order.tolist(), strict=True):
            value = None if math.isnan(values[slot]) else float(values[slot])
            bound = value if proven[slot] > 0 else None
            candidates.append(Candidate(name, int(edges[slot]["visits"]), value, bound, bound))
        line, solution = tree.names(tree.best_line(best)), self._solution()
        return Result(candidates, line, self.spent, seconds, shares[order].tolist(), solution)

    def view(self) -> Node:
        tree, graph, top = self._tree, self._tree.graph, self._tree.node_at(0)
        all_edges = graph.edges[: graph.state[0]["edges"]]
        edge, parent, children = outline_of(
            graph.nodes, all_edges["child"], all_edges["visits"], top, tree.finished
        )
        edges, keys = all_edges[edge], graph.nodes["key"][parent]
        edges["child"][0], edges["visits"][0], edges["prior"][0] = top, tree.finished, 1
        keys[parent == top] = tree.keys[0]
        actions_at, numbers = tree.namer(np.unique(keys).tolist()), edges["action"]

        def action(rows: tuple[int, ...]) -> Any:
            return actions_at(int(keys[rows[-1]]), [int(numbers[rows[-1]])])[0]

        values = self._values(edges, parent)
        return Node(Rows(edges["visits"], values, edges["prior"], children, action))

    @property
    def _top(self) -> Any:
        return self._tree.graph.nodes[self._tree.node_at(0)]

    def _search(self, pool: Pool, budget: Budget) -> None:
        try:
            self._tree.run(self._problem, self._tree.position, pool, budget)
        except ProblemError as error:
            self._tree.locate(error)
            raise

    def _values(self, edges: NDArray[Any], parents: NDArray[Any]) -> NDArray[np.float64]:
        """From here on, for the mover of each edge's parent; NaN where nothing is known."""
        graph, shape = self._tree.graph, self._tree.shape
        movers, proven = graph.nodes["mover"][parents], graph.nodes["proven"][edges["child"]]
        means = (graph.means[edges["child"]] - self._tree.gathered()).clip(*shape.bounds)
        if shape.players > 2:
            values = means[np.arange(len(edges)), movers.clip(0)]
        else:
            values = np.where(movers == 1, 2 * middle_of(shape.bounds) - means[:, 0], means[:, 0])
        return np.where((proven > 0) | ((edges["visits"] > 0) & (proven == 0)), values, np.nan)

    def _solution(self) -> Solution | None:
        """The best ending, in the tree or in a rollout, if only player 0 has moved in the tree."""
        tree, graph, best = self._tree, self._tree.graph, None
        if tree.shape.players > 2 or graph.nodes["mover"][: graph.state[0]["nodes"]].max() > 0:
            return None
        for key, number, path in tree.walk():
            node = graph.nodes[number]
            if node["mover"] < 0 and node["width"]:
                return None
            ended = node["proven"] > 0 and not node["width"]
            found = (float(graph.own[number, 0]), list) if ended else tree.rollout_from(key)
            if found and (best is None or found[0] > best[0]):
                best = *found, path
        if best is None:
            return None
        return Solution(tree.names(best[2]) + best[1](), best[0] - float(tree.gathered()[0]))
