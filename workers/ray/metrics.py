"""A pool's figures, as Ray metrics. The root only adds to two sums; another thread publishes."""

import time

GAUGES = {
    "rollouts_per_second": "The rollouts in the batches that workers answered.",
    "root_load": "The share of the time for which the root was working, from 0 to 1.",
    "workers": "The threads of the actors that answer.",
}


class Metrics:
    def __init__(self) -> None:
        import ray
        from ray.util.metrics import Gauge

        self.rollouts, self.busy_seconds = 0, 0.0
        self._last = time.perf_counter(), 0, 0.0
        self._tags = {"job": ray.get_runtime_context().get_job_id()}
        self._gauges = [
            Gauge(f"optimistree_{name}", meaning, ("job",)) for name, meaning in GAUGES.items()
        ]

    def publish(self, workers: int) -> None:
        """The rate and the load are means since the last call."""
        sums = time.perf_counter(), self.rollouts, self.busy_seconds
        seconds, rollouts, busy = (new - old for new, old in zip(sums, self._last, strict=True))
        self._last = sums
        values = rollouts / seconds, min(busy / seconds, 1.0), workers
        for gauge, value in zip(self._gauges, values, strict=True):
            gauge.set(value, self._tags)
