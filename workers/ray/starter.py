"""Starting actors wherever a Ray has free cores and GPUs, for as long as a pool lives.

Asking Ray about its nodes can take any time, so this has a thread of its own, and the root only
picks up actors that are ready.
"""

import logging
import math
import queue
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optimistree.engine.loop.protocol import WorkerError
from optimistree.workers.ray import private
from optimistree.workers.ray.actor import Actor
from optimistree.workers.ray.channel import HANDSHAKE_SECONDS, Channel, connect
from optimistree.workers.ray.connection import Connection
from optimistree.workers.ray.version import build

POLL_SECONDS = 0.2  # between checks for free cores
CORE_SECONDS = 5  # how long a new pool waits for cores to come free
STRAGGLER_SECONDS = 10  # and for the last actors, once it has one
START_SECONDS = 60  # how long an actor may take to start
RETRY_SECONDS = 30  # before trying again on a node where one did not
REPORT_SECONDS = 5  # between reports to Ray's autoscaler and metrics

_log = logging.getLogger("optimistree")


@dataclass(eq=False)
class PlacedActor:
    """An actor, and where it runs."""

    actor: Any
    threads: int
    node: str
    host: str
    pid: Any  # a Ray reference to the id of its process
    started: float = field(default_factory=time.monotonic)
    channel: Channel = field(init=False)  # once it is ready


def on_node(node: str) -> dict[str, Any]:
    """The options for a task or an actor that must run there."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=False)}


def require_gpus(gpus: float, where: str) -> None:
    """Raise unless some node has as many as one actor takes, whether or not they are free."""
    import ray

    most = max(node["Resources"].get("GPU", 0) for node in ray.nodes() if node["Alive"])
    if gpus and not most:
        raise WorkerError(
            f"Ray sees no GPU on {where}; check the driver and CUDA_VISIBLE_DEVICES, or use the CPU"
        )
    if gpus > most:
        raise WorkerError(f"an actor is to have {gpus:g} GPUs, but no node has more than {most:g}")


class ActorStarter:
    """Its thread also calls `publish` every few seconds."""

    def __init__(
        self,
        wanted: int | None,
        threads: int,
        gpus: float,
        environment: dict[str, str],
        publish: Callable[[], None],
    ) -> None:
        import ray

        self.connection = Connection()
        self.ready: queue.SimpleQueue[PlacedActor] = queue.SimpleQueue()
        self._wanted, self._threads, self._gpus = wanted or sys.maxsize, threads, gpus
        self._arguments = environment, [str(Path(folder).absolute()) for folder in sys.path]
        # Ray would otherwise keep some kilobytes about each call, for its dashboard.
        self._class: Any = ray.remote(enable_task_events=False)(Actor)
        self._actors: set[PlacedActor] = set()
        self._starting: dict[Any, PlacedActor] = {}
        self._skip_until: dict[str, float] = {}  # by node
        self._warned: set[str] = set()  # the nodes where no actor has started since a fault
        self._publish, self._requested = publish, False
        self._to_kill: queue.SimpleQueue[PlacedActor] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_starting, name="starter", daemon=True)

    def start(self) -> None:
        """Wait for the first actors. A node with other code is an error now, and skipped later."""
        began, least = time.monotonic(), 1 if self._wanted == sys.maxsize else self._wanted
        while True:
            self._start_actors()
            self._check_starting()
            waited = time.monotonic() - began
            if self._starting:
                if waited > STRAGGLER_SECONDS and not self.ready.empty():
                    break
            elif self._cores() >= least or waited > CORE_SECONDS:
                break
            else:
                time.sleep(POLL_SECONDS)
        with_gpu = " with a GPU" if self._gpus else ""
        if not self._actors and (self._wanted == sys.maxsize or self._skip_until):
            require_gpus(self._gpus, "any node of the cluster")
            raise WorkerError(f"the Ray cluster has no free core{with_gpu} that works")
        if self._cores() < least:
            short = "Ray has %d free cores%s, of the %d asked for; the rest are taken as they come."
            _log.warning(short, self._cores(), with_gpu, least)
            self._request_cores()
        self._thread.start()

    def replace(self, placed: PlacedActor, death: str) -> None:
        """Have the thread kill this actor, and start another wherever cores are free."""
        self._warn_once(placed, f"Lost a worker on {placed.host}; looking for another.")
        _log.debug("Its cause: %s", death)
        self._to_kill.put(placed)

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(10 * POLL_SECONDS)
        if self.connection.alive:
            for placed in list(self._actors):
                self._kill(placed)
            self._request_cores()

    def _cores(self) -> int:
        return sum(placed.threads for placed in self._actors)

    def _keep_starting(self) -> None:
        reported = time.monotonic()
        while not self._closed.wait(POLL_SECONDS) and self.connection.alive:
            try:
                while not self._to_kill.empty():
                    self._kill(self._to_kill.get())
                self._check_starting()
                self._start_actors()
                if time.monotonic() > reported + REPORT_SECONDS:
                    reported = time.monotonic()
                    self._publish()
                    self._request_cores()
            except Exception as error:
                if self.connection.alive:
                    _log.warning("Could not add a worker: %s", error)
                    self._closed.wait(CORE_SECONDS)

    def _request_cores(self) -> None:
        """Ask the autoscaler for the missing cores and their GPUs, or withdraw the request.

        A cluster keeps one request, for its whole size, and it outlives the process that made it.
        So ours includes the cores that others use, and stands only while some are missing.
        """
        from ray.autoscaler.sdk import request_resources

        missing = self._wanted - self._cores()
        short = missing > 0 and self._wanted != sys.maxsize and not self._closed.is_set()
        if short and self._gpus:
            actors = [{"CPU": self._threads, "GPU": self._gpus}] * -(-missing // self._threads)
            used = [{"GPU": 1}] * math.ceil(_in_use("GPU"))
            request_resources(num_cpus=int(_in_use("CPU")), bundles=actors + used)
        elif short:
            request_resources(num_cpus=max(int(_in_use("CPU")) + missing, self._wanted))
        elif self._requested:
            request_resources(num_cpus=0)
        self._requested = short

    def _start_actors(self) -> None:
        if self._cores() >= self._wanted:
            return
        import ray

        # Ray's count of a node's free cores lags while actors are starting there.
        skipped = {placed.node for placed in self._starting.values()}
        skipped |= {node for node, until in self._skip_until.items() if time.monotonic() < until}
        hosts = {
            node["NodeID"]: node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]
        }
        gpus = private.free("GPU") if self._gpus else {}
        for node, cores in private.free("CPU").items():
            free = int(cores) if node in hosts and node not in skipped else 0
            for threads in self._divide(free, gpus.get(node, 0)):
                there = self._class.options(num_cpus=threads, num_gpus=self._gpus, **on_node(node))
                actor = there.remote(threads, *self._arguments)
                placed = PlacedActor(actor, threads, node, hosts[node], actor.ping.remote())
                self._actors.add(placed)
                self._starting[placed.actor.build.remote()] = placed

    def _divide(self, cores: int, gpus: float) -> list[int]:
        """The threads of each actor to start on a node where this much is free."""
        actors, each = cores, self._threads
        if self._gpus:
            actors = int(gpus / self._gpus + 0.01)  # Ray rounds a share of a GPU
            each = min(each, max(1, cores // max(1, actors)))  # so that every GPU gets a core
        cores = min(cores, self._wanted - self._cores())
        return [min(each, cores - used) for used in range(0, cores, each)][:actors]

    def _check_starting(self) -> None:
        import ray

        calls = list(self._starting)
        done = ray.wait(calls, num_returns=len(calls), timeout=0.05)[0] if calls else []
        for call in calls:
            if call in done or time.monotonic() > self._starting[call].started + START_SECONDS:
                self._check_build(call, self._starting.pop(call))

    def _check_build(self, call: Any, placed: PlacedActor) -> None:
        import ray

        try:
            if (theirs := ray.get(call, timeout=0.05)) == build():
                listening = ray.get(
                    placed.actor.listen.remote(placed.host), timeout=HANDSHAKE_SECONDS
                )
                placed.channel = connect(placed.host, *listening)
        except (ray.exceptions.RayError, OSError) as error:
            why = str(error).strip().splitlines()[-1]
            self._warn_once(placed, f"A worker on {placed.host} did not start: {why}")
            self._skip_node(placed, RETRY_SECONDS)
            return
        if theirs != build():
            self._skip_node(placed, math.inf)
            raise WorkerError(
                f"a worker on {placed.host} has optimistree {theirs}, and this is {build()}; "
                "install the same on every node"
            )
        _log.info("A worker on %s has joined; threads: %d.", placed.host, placed.threads)
        self._warned.discard(placed.node)
        self.ready.put(placed)

    def _warn_once(self, placed: PlacedActor, fault: str) -> None:
        """A dead node is one line, however many actors it had."""
        _log.log(logging.DEBUG if placed.node in self._warned else logging.WARNING, fault)
        self._warned.add(placed.node)

    def _skip_node(self, placed: PlacedActor, seconds: float) -> None:
        self._skip_until[placed.node] = time.monotonic() + seconds
        self._kill(placed)

    def _kill(self, placed: PlacedActor) -> None:
        import ray

        self._actors.discard(placed)
        ray.kill(placed.actor)


def _in_use(resource: str) -> float:
    import ray

    return float(ray.cluster_resources().get(resource, 0) - sum(private.free(resource).values()))
