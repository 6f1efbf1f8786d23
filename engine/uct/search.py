"""UCT as Python sees it: ask, tell, cancel, and read the root."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.loop.ledger import Ledger
from optimistree.engine.loop.protocol import MESSAGE_BYTES, Arrays, Batch, Evaluator, Search
from optimistree.engine.uct import backup, ranking, select
from optimistree.engine.uct.jobs import (
    CHANCE_NODE,
    MAX_ACTIONS,
    Jobs,
    Results,
    Shape,
    blank_jobs,
    blank_results,
)
from optimistree.engine.uct.recycle import recycle, reroot
from optimistree.engine.uct.serial import CompiledEvaluator, Serial
from optimistree.engine.uct.settings import Constants, TreePolicy, alone, checked
from optimistree.engine.uct.tree import (
    AWAITED,
    NODE,
    ROOT,
    STEP,
    Steps,
    edge_bytes,
    empty_tree,
    new_tree,
    used_part,
)

MAX_VISITS = 2_000_000_000  # visits are 32-bit
LARGEST_JOB = 2**16
PLAIN = Constants()

Counts = NDArray[np.int32]
Sums = NDArray[np.float64]


@dataclass(frozen=True)
class Choice:
    """One of the root's actions."""

    action: int
    visits: int
    value: float  # the mean, as the root's mover sees it (see `min_max.view`); NaN without visits
    prior: float
    proven: bool = False  # whether the value is exact


class UCT(Search):
    """A tree search that knows no rules: it hands out paths of actions and is told their values."""

    def __init__(
        self,
        shape: Shape,
        *,
        settings: Constants = PLAIN,
        memory: int = 2**30,
        seed: int | None = None,
    ) -> None:
        if not 0 < shape.actions <= MAX_ACTIONS:
            raise ValueError(f"UCT takes 1 to {MAX_ACTIONS} actions, not {shape.actions}")
        if settings.rave and not shape.rave:
            raise ValueError("RAVE needs a problem that reports the moves of its rollouts")
        self.shape, self.settings = shape, checked(settings)
        if settings.policy != TreePolicy.UCB1 and shape.rewards:
            raise ValueError("only UCB1 takes sums of rewards, which may lie outside [0, 1]")
        self.tree = new_tree(shape, self.settings, memory)
        self.largest_job = LARGEST_JOB if shape.searches else 1
        rows_per_job = 1 / (1 + settings.expand_after)
        job_bytes = 64 + shape.actions * (shape.rave + 6 * rows_per_job)
        self.largest_batch = max(1, int(MESSAGE_BYTES / job_bytes))
        self._memory = memory
        self._make_scratch()
        self.reseed(seed)
        self._new_epoch()

    def __getstate__(self) -> dict[str, Any]:
        """Only the part of the tree that is in use."""
        return vars(self) | {"tree": used_part(self.tree), "_jobs": None, "_steps": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.tree = new_tree(self.shape, self.settings, self._memory)
        for name, part in state["tree"]._asdict().items():
            getattr(self.tree, name)[: len(part)] = part
        self._make_scratch()

    @property
    def finished(self) -> int:  # type: ignore[override]
        """The rollouts whose results are in."""
        return int(self.tree.visits[ROOT]) - self._ledger.rollouts

    @property
    def room(self) -> int:
        """How many more visits the root can take."""
        return MAX_VISITS - int(self.tree.visits[ROOT])

    @property
    def memory_used(self) -> int:
        """The tree's bytes."""
        nodes, edges = self.tree.used.item(0)
        return int(nodes * NODE.itemsize + edges * edge_bytes(self.shape, self.settings))

    @property
    def solved(self) -> bool:
        """Whether the root's value is proven."""
        return self.settings.solve and not math.isnan(self.tree.exact[ROOT])

    def reseed(self, seed: int | None, move: int = 0) -> None:
        """Derive each job's seed from these and from its number at the root."""
        self._seed = np.random.SeedSequence(seed, spawn_key=[move]).generate_state(1, np.uint64)[0]

    def ask(self, rollouts: int, each: int = 1) -> Batch | None:
        """At most this many rollouts, in jobs of `each`. The first job lists the root's actions."""
        rollouts = min(rollouts, self.room)
        root = self.tree.child[ROOT]
        if rollouts <= 0 or root == AWAITED or self.solved:
            return None
        each = 1 if root < 0 else min(rollouts, each, self.largest_job)
        count = 1 if root < 0 else min(rollouts // each, self.largest_batch)
        select.ask(self.tree, self.settings, self._jobs, self._steps, count, each, self._seed)
        path, start, row, repeats, seed, settings = self._jobs
        end = start[count]
        used = path[:end], start[: count + 1], row[:count], repeats[:count], seed[:count]
        jobs = Jobs._make([*(array.copy() for array in used), settings])
        return self._ledger.open(count * each, jobs, (jobs, self._steps[:end].copy()), each)

    def tell(self, batch: Batch, results: Arrays) -> int:
        """Give a batch's results. Return how many counted: none, the second time."""
        if (asked := self._ledger.close(batch)) is None:
            return 0
        told = Results.of(results)
        self._make_room(len(told.leaves), sum(told.leaves["width"].tolist()))
        self.sums += told.sums
        return backup.tell(self.tree, self.settings, *asked, told)

    def cancel(self, batch: Batch) -> None:
        """Take back a batch whose results will not come."""
        if (asked := self._ledger.close(batch)) is not None:
            backup.cancel(self.tree, *asked)

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int | None:
        if not isinstance(evaluator, CompiledEvaluator):
            return None
        if self.solved:
            return 0
        self._make_room(1, self.shape.actions)
        jobs = blank_jobs(1, self.settings)
        results = blank_results(self.shape, jobs)
        serial = Serial(self.tree, alone(self.settings), jobs, self._steps, results, self._seed)
        made = evaluator.simulate(position, serial, min(rollouts, self.room))
        self.sums += results.sums
        return made

    def advance(self, action: int) -> None:
        """Move the root along an action, and keep what is known below it."""
        for batch in self._ledger.batches():
            self.cancel(batch)
        edges = self._edges_below(int(ROOT))
        matches = np.flatnonzero(self.tree.action[edges] == action)
        if len(matches):
            reroot(self.tree, edges.start + int(matches[0]))
        else:
            empty_tree(self.tree)
        self._new_epoch()

    def clear(self) -> None:
        """Forget everything, for a position that does not follow from the last."""
        empty_tree(self.tree)
        self._new_epoch()

    def choices(self, most: int | None = None) -> list[Choice]:
        """The root's actions, best first. Rollouts in flight do not count."""
        return [choice for _, choice in self._ranked(int(ROOT), most)]

    def line_after(self, action: int, most: int) -> list[int]:
        """The most visited replies to one of the root's actions."""
        tree, edges, line = self.tree, self._edges_below(int(ROOT)), list[int]()
        edges = self._edges_below(edges.start + int((tree.action[edges] == action).argmax()))
        while edges.stop > edges.start and len(line) < most:
            edge = edges.start + int(tree.visits[edges].argmax())
            if not tree.visits[edge]:
                break
            line.append(int(tree.action[edge]))
            edges = self._edges_below(edge)
        return line

    def best_line(self) -> list[int]:
        """The best action, the best reply to that, and so on, as far as any was tried."""
        line, edge = [], int(ROOT)
        while (ranked := self._ranked(edge, 1)) and ranked[0][1].visits:
            edge, choice = ranked[0]
            line.append(choice.action)
        return line

    def _edges_below(self, edge: int) -> slice:
        if self.tree.child[edge] < 0:
            return slice(0, 0)
        node = self.tree.nodes[self.tree.child[edge]]
        return slice(int(node["first"]), int(node["first"]) + int(node["width"]))

    def _ranked(self, edge: int, most: int | None = None) -> list[tuple[int, Choice]]:
        """The edges below one, best first."""
        tree, edges = self.tree, self._edges_below(edge)
        if edges.start == edges.stop:
            return []
        node, min_max = tree.nodes[tree.child[edge]], tree.min_max[0]
        visits, total, prior = tree.visits[edges], tree.total[edges], tree.prior[edges]
        if edge == ROOT:
            visits, total = self._without_virtual_loss(visits, total)
        values = np.divide(total, visits, out=np.full(len(total), np.nan), where=visits > 0)
        proven, mover = np.zeros(len(total), np.bool_), int(node["mover"])
        if self.settings.solve:
            proven = ~np.isnan(exact := tree.exact[edges])
            values[proven] = (min_max["mirror"] - exact if mover else exact)[proven]
        if node["kind"] == CHANCE_NODE:
            order = np.lexsort((-visits, -prior))[:most]
        elif self.settings.solve or self.shape.bounds:
            bounds = min_max["mirror"] - min_max["best"][1 - mover], min_max["best"][mover]
            steered = bool(self.settings.rave or prior.min() < prior.max())
            order = ranking.by_value(visits, values, prior, proven, bounds, steered)[:most]
        else:
            order = ranking.by_visits(visits, total, prior)[:most]
        columns = [a[order].tolist() for a in (tree.action[edges], visits, values, prior, proven)]
        rows = zip(order.tolist(), zip(*columns, strict=True), strict=True)
        return [(edges.start + slot, Choice(*fields)) for slot, fields in rows]

    def _without_virtual_loss(self, visits: Counts, total: Sums) -> tuple[Counts, Sums]:
        """The statistics of the root's edges, without the virtual loss."""
        visits, total = visits.copy(), total.copy()
        for jobs, steps in self._ledger.notes():
            moving = jobs.start[1:] > jobs.start[:-1]
            first = steps[jobs.start[:-1][moving]]
            np.subtract.at(visits, first["slot"], jobs.rollouts[moving])
            np.subtract.at(total, first["slot"], first["virtual_total"])
        return visits, total

    def _make_room(self, nodes: int, edges: int) -> None:
        tree = self.tree
        used_nodes, used_edges = tree.used.item(0)
        if used_nodes + nodes > len(tree.nodes) or used_edges + edges > len(tree.child):
            recycle(tree)

    def _make_scratch(self) -> None:
        self._jobs = blank_jobs(self.largest_batch, self.settings)
        self._steps = np.empty(len(self._jobs.path), STEP)

    def _new_epoch(self) -> None:
        self._ledger: Ledger[tuple[Jobs, Steps]] = Ledger()
        # The sum of `Results.sums` since the root last moved.
        self.sums: NDArray[np.float64] = np.zeros(self.shape.sums)
