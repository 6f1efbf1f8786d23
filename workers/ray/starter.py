"""Starting actors wherever a Ray has free cores, for as long as a pool lives.

Asking Ray about its nodes can take any time, so this has a thread of its own, and the root only
picks up actors that are ready.
"""

import logging
import math
import queue
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optimistree.engine.loop.protocol import WorkerError
from optimistree.workers.ray.actor import Actor
from optimistree.workers.ray.connection import Connection
from optimistree.workers.ray.version import build

LOOK_SECONDS = 0.2
CORE_SECONDS = 5  # how long a new pool waits for cores to come free
STRAGGLER_SECONDS = 10  # and for the last actors, once it has one
START_SECONDS = 60  # how long an actor may take to start
RETRY_SECONDS = 30  # before trying again on a node where one did not

_log = logging.getLogger("optimistree")


@dataclass(eq=False)
class PlacedActor:
    actor: Any
    threads: int
    node: str
    host: str
    pid: Any  # a reference to it
    started: float = field(default_factory=time.monotonic)


class ActorStarter:
    def __init__(self, wanted: int | None, threads: int, environment: dict[str, str]) -> None:
        import ray

        self.connection = Connection()
        self.ready: queue.SimpleQueue[PlacedActor] = queue.SimpleQueue()
        self._wanted, self._threads = wanted or sys.maxsize, threads
        self._arguments = environment, [str(Path(folder).absolute()) for folder in sys.path]
        # Two calls at once let the next batch start while the last jobs of one finish.
        lanes = {"max_concurrency": 2, "concurrency_groups": {"control": 1}}
        # Ray would otherwise keep some kilobytes about each call, for its dashboard.
        self._class: Any = ray.remote(**lanes, enable_task_events=False)(Actor)
        self._held: set[PlacedActor] = set()
        self._starting: dict[Any, PlacedActor] = {}
        self._barred: dict[str, float] = {}  # nodes, and until when
        self._dismissed: queue.SimpleQueue[PlacedActor] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, name="starter", daemon=True)

    def start(self) -> None:
        """Wait for the first actors. A node with other code is an error now, and skipped later."""
        began, least = time.monotonic(), 1 if self._wanted == sys.maxsize else self._wanted
        while True:
            self._start_actors()
            self._admit()
            waited = time.monotonic() - began
            if self._starting:
                if waited > STRAGGLER_SECONDS and not self.ready.empty():
                    break
            elif self._cores() >= least or waited > CORE_SECONDS:
                break
            else:
                time.sleep(LOOK_SECONDS)
        if not self._held:
            raise WorkerError("the Ray cluster has no free core that works")
        if self._cores() < least:
            _log.warning("Ray has %d free cores, of the %d asked for.", self._cores(), least)
        self._thread.start()

    def dismiss(self, placed: PlacedActor) -> None:
        self._dismissed.put(placed)

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(10 * LOOK_SECONDS)
        for placed in list(self._held) if self.connection.alive else ():
            self._kill(placed)

    def _cores(self) -> int:
        return sum(placed.threads for placed in self._held)

    def _keep_looking(self) -> None:
        while not self._closed.wait(LOOK_SECONDS) and self.connection.alive:
            try:
                while not self._dismissed.empty():
                    self._kill(self._dismissed.get())
                self._admit()
                self._start_actors()
            except Exception as error:
                if self.connection.alive:
                    _log.warning("Could not add a worker: %s", error)
                    self._closed.wait(CORE_SECONDS)

    def _start_actors(self) -> None:
        if self._cores() >= self._wanted:
            return
        import ray
        from ray._private.state import available_resources_per_node
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        # Ray's count of a node's free cores lags while actors are starting there.
        skipped = {placed.node for placed in self._starting.values()}
        skipped |= {node for node, until in self._barred.items() if time.monotonic() < until}
        hosts = {
            node["NodeID"]: node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]
        }
        for node, resources in available_resources_per_node().items():
            free = int(resources.get("CPU", 0)) if node in hosts and node not in skipped else 0
            while (threads := min(free, self._threads, self._wanted - self._cores())) > 0:
                there = NodeAffinitySchedulingStrategy(node, soft=False)
                pinned = self._class.options(num_cpus=threads, scheduling_strategy=there)
                actor = pinned.remote(threads, *self._arguments)
                placed = PlacedActor(actor, threads, node, hosts[node], actor.ping.remote())
                self._held.add(placed)
                self._starting[placed.actor.build.remote()] = placed
                free -= threads

    def _admit(self) -> None:
        import ray

        calls = list(self._starting)
        done = ray.wait(calls, num_returns=len(calls), timeout=0.05)[0] if calls else []
        for call in calls:
            if call in done or time.monotonic() > self._starting[call].started + START_SECONDS:
                self._check_build(call, self._starting.pop(call))

    def _check_build(self, call: Any, placed: PlacedActor) -> None:
        import ray

        try:
            theirs = ray.get(call, timeout=0.05)
        except ray.exceptions.RayError as error:
            why = str(error).strip().splitlines()[-1]
            _log.warning("A worker on %s did not start: %s", placed.host, why)
            self._bar(placed, RETRY_SECONDS)
            return
        if theirs != build():
            self._bar(placed, math.inf)
            raise WorkerError(
                f"a worker on {placed.host} has optimistree {theirs}, and this is {build()}; "
                "install the same on every node"
            )
        self.ready.put(placed)

    def _bar(self, placed: PlacedActor, seconds: float) -> None:
        self._barred[placed.node] = time.monotonic() + seconds
        self._kill(placed)

    def _kill(self, placed: PlacedActor) -> None:
        import ray

        self._held.discard(placed)
        ray.kill(placed.actor)
