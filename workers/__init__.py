"""Where rollouts run. Each pool is a context manager, and only `ray/` imports Ray."""

from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.loop.pacing import Pins
from optimistree.engine.loop.protocol import WorkerError
from optimistree.workers.ray.pool import RayPool
from optimistree.workers.simulated import Costs, SimulatedPool
from optimistree.workers.threads import ThreadPool

__all__ = ["Costs", "InlinePool", "Pins", "RayPool", "SimulatedPool", "ThreadPool", "WorkerError"]
