"""PUCT as Python sees it: ask, tell, cancel, and read the root."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import bind
from optimistree.engine.loop.driver import Budget, drive
from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import Arrays, Batch, Pool, Problem, Search
from optimistree.engine.puct import backup, select
from optimistree.engine.puct.averages import refresh
from optimistree.engine.puct.backup import Asked
from optimistree.engine.puct.details import mean_details
from optimistree.engine.puct.graph import EDGE, MAX_VISITS, Graph, new_graph, node_bytes, node_for
from optimistree.engine.puct.jobs import NO_KEY, Jobs, Results, Shape
from optimistree.engine.puct.ranking import rank
from optimistree.engine.puct.resizing import enlarged, refreshed_part
from optimistree.engine.puct.settings import Settings

LARGEST_BATCH = 1024
FIRST_NODES, FIRST_EDGES = 2**11, 2**14
DEFAULTS = Settings()


@dataclass(frozen=True)
class Choice:
    """One of the root's actions. With no visits, it has the root's own figures."""

    action: int
    visits: int
    prior: float
    value: float  # the mean utility, for the root's mover
    error: float  # its standard error
    means: NDArray[np.float64]  # of the evaluations' values


class PUCT(Search):
    """A search that knows no rules: it hands out paths of actions, and is told priors and values.

    No position is evaluated twice, and none while its evaluation is in flight.
    """

    largest_batch = LARGEST_BATCH

    def __init__(
        self, shape: Shape, *, settings: Settings = DEFAULTS, memory: int = 2**30, roots: int = 1
    ) -> None:
        self.shape, self.settings, self._memory = shape, Settings(*map(float, settings)), memory
        self._paths, self._roots = select.blank_paths(LARGEST_BATCH), roots
        self._ledger: Ledger[Asked] = Ledger()
        self._no_endings = np.zeros((0, shape.values))
        self.clear()

    def __getstate__(self) -> dict[str, Any]:
        """Without scratch space, or kernels that are bound to this graph."""
        kept = {name: part for name, part in vars(self).items() if not isinstance(part, partial)}
        return kept | {"_paths": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _paths=select.blank_paths(LARGEST_BATCH))
        self._use(self.graph)

    @property
    def finished(self) -> int:  # type: ignore[override]
        """The root's visits."""
        return int(self._root["visits"])

    @property
    def room(self) -> int:
        """How many more visits may be asked for. A full graph takes none, once it has a root."""
        if self.memory_used >= self._memory and self.finished:
            return 0
        return int(self.graph.roots[0]["goal"]) - self.finished - self._ledger.rollouts

    @property
    def memory_used(self) -> int:
        """The bytes of the nodes and edges that are in use."""
        nodes, edges, *_ = self.graph.state.item(0)
        return int(nodes * node_bytes(self.shape) + edges * EDGE.itemsize)

    @property
    def means(self) -> NDArray[np.float64]:
        """The root's mean values."""
        return np.array(self.graph.means[self._root_number])

    def run(self, problem: Problem, position: Arrays, pool: Pool, budget: Budget) -> int:
        """Search with a budget of new visits, of which some need no evaluation. Return them."""
        before, visits = self.finished, MAX_VISITS if budget.rollouts is None else budget.rollouts
        self.graph.roots["goal"] = min(before + visits, MAX_VISITS)
        try:
            drive(self, problem, position, pool, budget)
        finally:
            self.graph.roots["goal"] = MAX_VISITS
        return self.finished - before

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        """At most this many leaves, which no other job has."""
        if self.room <= 0:
            return None
        self._make_room(nodes=(rollouts := min(rollouts, LARGEST_BATCH)))
        if not (count := self._ask(rollouts)):
            return None
        edges, actions, depth, root, _ = self._paths
        longest = max((depth := depth[:count].copy()).tolist())
        asked = Asked(edges[:count, :longest].copy(), depth, root[:count].copy())
        return self._ledger.open(count, self._jobs(asked, actions[:count, :longest]), asked)

    def tell(self, batch: Batch, results: Arrays) -> int:
        """Give a batch's results. Return how many counted: none, the second time."""
        if (asked := self._ledger.close(batch)) is None:
            return 0
        told, endings = self._read(results)
        self._make_room(len(endings), len(told.options) + batch.size * self.shape.widest)
        return self._tell(asked, told, endings)

    def cancel(self, batch: Batch) -> None:
        """Take back a batch whose results will not come."""
        if (asked := self._ledger.close(batch)) is not None:
            backup.cancel(self.graph, asked)

    def move_to(self, key: int) -> None:
        """Make a position the root, with whatever is known of it."""
        self._cancel_all()
        self._make_room(nodes=1)
        self._set_root(node_for(self.graph, np.uint64(key)))
        if self.memory_used > self._memory / 2:
            self.centre_on(float(self.graph.state[0]["centre"]))
            self._use(refreshed_part(self.graph))

    def clear(self) -> None:
        """Forget everything."""
        self._cancel_all()
        draws = int(self.settings.gumbel)
        self._use(new_graph(self.shape, FIRST_NODES, FIRST_EDGES, self._roots, draws))
        self.graph.roots[0]["goal"] = MAX_VISITS
        self._set_root(node_for(self.graph, NO_KEY))

    def centre_on(self, score: float) -> None:
        """Set the score near which a point has the most utility."""
        self.graph.state["centre"] = score
        self.graph.state["centring"] += 1
        refresh(self.graph, self.settings, self._root_number)

    def favour(self, action: int, prior: float) -> None:
        """Raise the prior of one of the root's actions, if it has that action."""
        edges = self.edges_of(self._root_number)
        for slot in np.flatnonzero(edges["action"] == action):
            edges[slot]["prior"] = max(edges[slot]["prior"], prior)
            self._root["tried"] = max(self._root["tried"], slot + 1)

    def actions(self) -> NDArray[np.int32]:
        """The root's actions, the likeliest first."""
        return np.array(self.edges_of(self._root_number)["action"])

    def choices(self, most: int | None = None) -> list[Choice]:
        """The root's actions, best first."""
        graph, root, choices = self.graph, self._root_number, list[Choice]()
        if not self._root["width"]:
            return choices
        order, errors = rank(graph, self.settings, root)
        edges, sign = self.edges_of(root), -1 if self._root["mover"] == 1 else 1
        for slot in order[:most].tolist():
            _, action, prior, child, visits, _ = edges.item(slot)
            child, error = (child, float(errors[slot])) if visits else (root, math.inf)
            value = sign * float(graph.nodes[child]["utility"])
            choices.append(Choice(action, visits, prior, value, error, graph.means[child].copy()))
        return choices

    def line_after(self, action: int, most: int) -> list[int]:
        """The best replies to one of the root's actions, as far as any was tried."""
        node, line = self._child(action), list[int]()
        while len(line) < most and self.graph.nodes[node]["visits"] > 1:
            edge = self.edges_of(node)[rank(self.graph, self.settings, node)[0][0]]
            line.append(int(edge["action"]))
            node = int(edge["child"])
        return line

    def details(self, after: int | None = None) -> NDArray[np.float64]:
        """The mean of the evaluations' details, below the root or one of its visited actions."""
        return mean_details(self.graph, self._root_number if after is None else self._child(after))

    def _child(self, action: int) -> int:
        edges = self.edges_of(self._root_number)
        return int(edges["child"][edges["action"] == action][0])

    def _read(self, results: Arrays) -> tuple[Results, Any]:
        """Values may come in either precision, and be followed by the options' endings."""
        leaves, values, details, options = Results.of(results[:4])
        told = Results(leaves, values.astype(np.float64, copy=False), details, options)
        return told, results[4] if results[4:] else self._no_endings

    def _jobs(self, asked: Asked, actions: NDArray[np.int32]) -> Arrays:
        return Jobs(actions.copy(), asked.depth)

    def edges_of(self, number: int) -> NDArray[Any]:
        node = self.graph.nodes[number]
        return self.graph.edges[node["first"] : node["first"] + node["width"]]

    def _cancel_all(self) -> None:
        for batch in self._ledger.batches():
            self.cancel(batch)

    def _set_root(self, number: int) -> None:
        self.graph.roots[0]["node"] = self._root_number = number
        self._root = self.graph.nodes[number]

    def _make_room(self, nodes: int = 0, edges: int = 0) -> None:
        graph = self.graph
        used_nodes, used_edges, *_ = graph.state.item(0)
        nodes, edges = used_nodes + nodes, used_edges + edges
        if nodes > len(graph.nodes) or edges > len(graph.edges):
            self._use(enlarged(graph, max(2 * nodes, len(graph.nodes)), 2 * edges + FIRST_EDGES))

    def _use(self, graph: Graph) -> None:
        self.graph = graph
        self._set_root(int(graph.roots[0]["node"]))
        self._ask = bind(select.ask, graph, self.settings, self._paths, then=(1,))
        asked = Asked(self._paths.edges, self._paths.depth, self._paths.root)
        told = asked, *self._read(Results.blank(self.shape, 1, 1))
        self._tell = bind(backup.tell, graph, self.settings, then=told)


def load_puct_kernels() -> None:
    """Those that a search may first need in the middle of a timed move."""
    tree = PUCT(Shape())
    if batch := tree.ask(1):
        tree.cancel(batch)
    enlarged(tree.graph, FIRST_NODES, FIRST_EDGES)
