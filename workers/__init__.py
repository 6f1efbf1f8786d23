"""Where rollouts run. Each pool is a context manager, and only this package imports Ray."""

from optimistree.engine.inline import InlinePool
from optimistree.engine.protocol import WorkerError
from optimistree.workers.ray_pool import RayPool
from optimistree.workers.threads import ThreadPool

__all__ = ["InlinePool", "RayPool", "ThreadPool", "WorkerError"]
