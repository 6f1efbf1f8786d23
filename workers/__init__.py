"""Where rollouts run. Each pool is a context manager, and only this package imports Ray."""

from optimistree.engine.inline import InlinePool
from optimistree.engine.pacing import Pins
from optimistree.engine.protocol import WorkerError
from optimistree.workers.ray_pool import RayPool
from optimistree.workers.simulated import Costs, SimulatedPool
from optimistree.workers.threads import ThreadPool

__all__ = ["Costs", "InlinePool", "Pins", "RayPool", "SimulatedPool", "ThreadPool", "WorkerError"]
