"""PUCT for games of any kind: noise at the roots, and the moves and policies that come of it."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.kernels.jit import bind
from optimistree.engine.puct import roots
from optimistree.engine.puct.graph import EDGE, MAX_VISITS, NO_NODE, Graph, node_bytes, node_for
from optimistree.engine.puct.jobs import Shape
from optimistree.engine.puct.options import PUCTSettings, constants_for
from optimistree.engine.puct.search import PUCT

Policy = NDArray[np.float64]  # [action]
USUAL_WIDTH = 8
_NO_NOISE = np.zeros(0)


class GameTree(PUCT):
    """It has a root for each of the games that are played at once. Every position has a key."""

    action_count = 0  # actions are below this, or else below their node's width

    def __init__(
        self, shape: Shape, options: PUCTSettings, *, memory: int, games: int, seed: int | None
    ) -> None:
        self.options = options
        self.reseed(seed)
        self.keys = [0] * games  # of the roots' positions
        super().__init__(shape, settings=constants_for(options), memory=memory, roots=games)

    @property
    def room(self) -> int:
        return super().room if len(self.keys) == 1 else MAX_VISITS

    def reseed(self, seed: int | None) -> None:
        self.dice = np.random.default_rng(seed)

    def reserve(self, positions: int, memory: int) -> None:
        """Make room at once, within this memory, so that the graph is not copied to grow."""
        width = self.action_count or USUAL_WIDTH
        positions = min(positions, memory // (node_bytes(self.shape) + width * EDGE.itemsize))
        if positions > len(self.graph.nodes):
            self._make_room(positions, positions * width)

    def node_at(self, root: int) -> int:
        return int(self._root_nodes[root])

    def set_root(self, root: int, key: int | None) -> None:
        """Put a root at a position, to be evaluated if it is new; or with None, out of use."""
        self._make_room(nodes=1)
        self.keys[root] = key or 0
        self.graph.roots[root] = (self._node_for(key), 1, 0, 0) if key else (NO_NODE, 0, 0, 0)
        self._follow_root(root)

    def start(self, root: int, visits: int) -> None:
        """Begin a search with fresh noise, at a root that has been evaluated."""
        options, source = self.options, self._node_for(self.keys[root])
        width, noise = int(self.graph.nodes[source]["width"]), _NO_NOISE
        if options.gumbel:
            noise = self.dice.gumbel(0, options.gumbel_scale, width)
        elif options.dirichlet:
            noise = self.dice.dirichlet([options.alpha or 10 / width] * width)
        self._make_room(1, width)
        self._start(root, source, min(visits, MAX_VISITS - 1), noise, options.dirichlet)
        self._follow_root(root)

    def finished_roots(self) -> list[int]:
        """Those in use that have had their visits, or are proven."""
        nodes, goals = self._root_nodes, self._goals
        done = (self._visits[nodes] >= goals) | self._proven[nodes].astype(bool)
        return [root for root in done.nonzero()[0].tolist() if goals[root]]

    def choose(self, root: int, node: int) -> tuple[int, Policy]:
        """The best action at a root's node or at one below it, and the policy there."""
        record = self.graph.nodes[node]
        policy = np.zeros(self.action_count or record["width"])
        slot = self._choose(root, node, policy)
        return int(self._actions[record["first"] + slot]), policy

    def pick(self, root: int, move: int) -> tuple[int, Policy]:
        """The action to play as the move with this number, and the policy."""
        options, node = self.options, self.node_at(root)
        action, policy = self.choose(root, node)
        if options.temperature and move < options.sampled_moves and not self._proven[node]:
            action = self.draw((policy / policy.max()) ** (1 / options.temperature))
        return action, policy

    def draw(self, weights: Policy) -> int:
        sums = weights.cumsum()
        return int(sums.searchsorted(self.dice.random() * sums[-1], "right"))

    def edge_of(self, node: int, action: int) -> Any:
        """Its record, or None if the node has no such action."""
        edges = self.edges_of(node)
        actions = edges["action"].tolist()
        return edges[actions.index(action)] if action in actions else None

    def best_line(self, first: int) -> list[int]:
        """From the first root: that action, the best reply, and so on, as far as any was tried."""
        line, seen = [first], {self.node_at(0), self._node_for(self.keys[0])}
        node = int(self.edge_of(self.node_at(0), first)["child"])
        while node not in seen and len(self.edges_of(node)):
            seen.add(node)
            edge = self.edge_of(node, self.choose(0, node)[0])
            if not (edge["visits"] or self._proven[edge["child"]] > 0):
                break
            line.append(int(edge["action"]))
            node = int(edge["child"])
        return line

    def walk(self, root: int = 0) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """Each position below a root, the nearest first: its key, its node and the path to it."""
        waiting = deque([(self.keys[root], self.node_at(root), tuple[int, ...]())])
        seen = {self.keys[root]}
        while waiting:
            yield (found := waiting.popleft())
            for key, action, _, child, *_ in self.edges_of(found[1]).tolist():
                if child != NO_NODE and key not in seen:
                    seen.add(key)
                    waiting.append((key, child, (*found[2], action)))

    def _follow_root(self, root: int) -> None:
        if not root:
            self._set_root(self.node_at(0))

    def _use(self, graph: Graph) -> None:
        super()._use(graph)
        self._root_nodes, self._goals = graph.roots["node"], graph.roots["goal"]
        self._visits, self._proven = graph.nodes["visits"], graph.nodes["proven"]
        self._actions = graph.edges["action"]
        self._node_for = bind(node_for, graph, then=(np.uint64(1),))
        self._start = bind(roots.start, graph, self.settings, then=(0, 0, 0, _NO_NOISE, 0.0))
        self._choose = bind(roots.choose, graph, then=(0, 0, _NO_NOISE))
