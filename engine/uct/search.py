"""UCT as Python sees it: ask, tell, cancel, and read the root."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.protocol import Arrays, Batch, Evaluator, new_flag
from optimistree.engine.uct import backup, select
from optimistree.engine.uct.jobs import MAX_ACTIONS, Jobs, Results, Shape, blank_jobs, blank_results
from optimistree.engine.uct.recycle import recycle, reroot
from optimistree.engine.uct.serial import Serial, SerialEvaluator
from optimistree.engine.uct.settings import Settings
from optimistree.engine.uct.tree import AWAITED, EDGE_BYTES, NODE, ROOT, clear_tree, new_tree

MAX_VISITS = 2_000_000_000  # visits are 32-bit
MESSAGE_BYTES = 90_000  # Ray sends larger messages through its object store, at thrice the cost
PLAIN = Settings()

_epochs = itertools.count()  # shared, so that no search takes another's batch for its own


@dataclass(frozen=True)
class Choice:
    """One of the root's actions."""

    action: int
    visits: int
    value: float  # the mean, as the root's mover sees it; NaN without visits
    prior: float


class UCT:
    """A tree search that knows no rules: it hands out paths of actions and is told their values."""

    def __init__(
        self,
        shape: Shape,
        *,
        settings: Settings = PLAIN,
        memory: int = 2**30,
        rollouts_per_job: int = 1,
        seed: int | None = None,
    ) -> None:
        if not 0 < shape.actions <= MAX_ACTIONS:
            raise ValueError(f"UCT takes 1 to {MAX_ACTIONS} actions, not {shape.actions}")
        self.shape = shape
        # Kernels are compiled for exact types, and `exploration=1` must not cost a compilation.
        self.settings = Settings._make(type(d)(s) for d, s in zip(PLAIN, settings, strict=True))
        self.tree = new_tree(shape.actions, memory)
        self._rollouts_per_job = rollouts_per_job
        rows_per_job = 1 / (1 + settings.expand_after)
        job_bytes = 16 + shape.actions * (1 + 6 * rows_per_job)
        self._most_jobs = max(1, int(MESSAGE_BYTES / job_bytes))
        self._jobs = blank_jobs(self._most_jobs)
        self._slots = self._jobs.path.copy()
        self._in_flight: dict[int, tuple[Batch, NDArray[np.uint16]]] = {}
        self._rollouts_in_flight = 0
        self._ids = itertools.count()
        self.reseed(seed)
        self._new_epoch()

    @property
    def finished(self) -> int:
        return int(self.tree.visits[ROOT]) - self._rollouts_in_flight

    @property
    def largest_batch(self) -> int:
        return self._most_jobs * self._rollouts_per_job

    @property
    def memory_used(self) -> int:
        nodes, edges = self.tree.used.item(0)
        return int(nodes * NODE.itemsize + edges * EDGE_BYTES)

    def reseed(self, seed: int | None, move: int = 0) -> None:
        """Derive each job's seed from these and from its number at the root."""
        self._seed = np.random.SeedSequence(seed, spawn_key=[move]).generate_state(1, np.uint64)[0]

    def ask(self, rollouts: int) -> Batch | None:
        rollouts = min(rollouts, MAX_VISITS - int(self.tree.visits[ROOT]))
        root = self.tree.child[ROOT]
        if rollouts <= 0 or root == AWAITED:
            return None
        each = min(rollouts, self._rollouts_per_job)
        count = 1 if root < 0 else min(rollouts // each, self._most_jobs)
        select.ask(self.tree, self.settings, self._jobs, self._slots, count, each, self._seed)
        path, start, row, repeats, seed = self._jobs
        steps = start[count]
        used = path[:steps], start[: count + 1], row[:count], repeats[:count], seed[:count]
        jobs = Jobs._make([array.copy() for array in used])
        batch = Batch(next(self._ids), self._epoch, count * each, jobs)
        self._in_flight[batch.id] = (batch, self._slots[:steps].copy())
        self._rollouts_in_flight += batch.rollouts
        return batch

    def tell(self, batch: Batch, results: Arrays) -> int:
        if batch.epoch != self._epoch or batch.id not in self._in_flight:
            return 0
        told = Results(*results)
        self._make_room(len(told.width))
        rollouts = backup.tell(self.tree, self.settings, *self._recall(batch), told)
        self._add_tally(told, rollouts)
        return rollouts

    def cancel(self, batch: Batch) -> None:
        if batch.epoch == self._epoch and batch.id in self._in_flight:
            backup.cancel(self.tree, *self._recall(batch))

    def simulate(self, evaluator: Evaluator, position: Arrays, rollouts: int) -> int:
        if not isinstance(evaluator, SerialEvaluator) or self._rollouts_per_job > 1:
            batch = self.ask(min(rollouts, self._rollouts_per_job))
            if batch is None:
                return 0
            try:
                return self.tell(batch, evaluator.evaluate(position, batch.jobs, new_flag()))
            finally:
                self.cancel(batch)
        self._make_room(1)
        jobs = blank_jobs(1)
        results = blank_results(self.shape, jobs)
        serial = Serial(self.tree, self.settings, jobs, self._slots, results, self._seed)
        made = evaluator.simulate(position, serial, min(rollouts, MAX_VISITS - self.finished))
        self._add_tally(results, made)
        return made

    def advance(self, action: int) -> None:
        """Move the root along an action, and keep what is known below it."""
        for batch, _ in list(self._in_flight.values()):
            self.cancel(batch)
        edges = self._root_edges()
        matches = np.flatnonzero(self.tree.action[edges] == action)
        if len(matches):
            reroot(self.tree, edges.start + int(matches[0]))
        else:
            clear_tree(self.tree)
        self._new_epoch()

    def clear(self) -> None:
        """Forget everything, for a position that does not follow from the last."""
        clear_tree(self.tree)
        self._new_epoch()

    def choices(self) -> list[Choice]:
        """The root's actions, most visited first; then by value, and then by prior."""
        tree, edges = self.tree, self._root_edges()
        visits, total, prior = tree.visits[edges], tree.total[edges], tree.prior[edges]
        values = np.divide(total, visits, out=np.full(len(total), np.nan), where=visits > 0)
        order = np.lexsort((-prior, -total, -visits))
        columns = [column[order].tolist() for column in (tree.action[edges], visits, values, prior)]
        return [Choice(*fields) for fields in zip(*columns, strict=True)]

    def mean_tally(self) -> NDArray[np.float64]:
        """The mean of `Results.tally` over the rollouts since the root last moved."""
        return self._tally / max(self._tallied, 1)

    def _root_edges(self) -> slice:
        if self.tree.child[ROOT] < 0:
            return slice(0, 0)
        node = self.tree.nodes[self.tree.child[ROOT]]
        return slice(int(node["first"]), int(node["first"]) + int(node["width"]))

    def _recall(self, batch: Batch) -> tuple[Jobs, NDArray[np.uint16]]:
        asked, slots = self._in_flight.pop(batch.id)
        self._rollouts_in_flight -= asked.rollouts
        return Jobs(*asked.jobs), slots

    def _make_room(self, nodes: int) -> None:
        tree = self.tree
        used_nodes, used_edges = tree.used.item(0)
        edges = nodes * self.shape.actions
        if used_nodes + nodes > len(tree.nodes) or used_edges + edges > len(tree.child):
            recycle(tree)

    def _add_tally(self, results: Results, rollouts: int) -> None:
        self._tally += results.tally
        self._tallied += rollouts

    def _new_epoch(self) -> None:
        self._epoch = next(_epochs)
        self._in_flight.clear()
        self._rollouts_in_flight = 0
        self._tally: NDArray[np.float64] = np.zeros(self.shape.tallies)
        self._tallied = 0
