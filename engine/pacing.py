"""How large the next batch should be.

Large batches spread the cost of a message. Small ones let the tree learn before it chooses again.
"""

from collections import deque

SHORTEST_BATCH = 0.008  # seconds; below this, Python's share of a batch begins to show
LONGEST_BATCH = 0.08
WORK_PER_ROUND_TRIP = 40  # a batch should outlast its round trip this many times
BLIND_SHARE = 1 / 10  # rollouts in flight, as a share of those finished


class Pacer:
    """Sizes batches from the measured time of a rollout and of a round trip."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._rollouts = 0.0
        self._delays: deque[float] = deque(maxlen=64)
        self._duration = SHORTEST_BATCH

    def record(self, rollouts: int, working: float, away: float) -> None:
        """Note a batch that a worker spent `working` seconds on, of `away` seconds in all."""
        self._seconds = 0.9 * self._seconds + working
        self._rollouts = 0.9 * self._rollouts + rollouts
        # Most batches also wait behind another, so only the least delay shows the round trip.
        self._delays.append(away - working)
        wanted = WORK_PER_ROUND_TRIP * min(self._delays)
        self._duration = min(max(wanted, SHORTEST_BATCH), LONGEST_BATCH)

    def batch_size(self, finished: int, batches: int, seconds_left: float) -> int:
        """The rollouts for each of `batches` batches in flight."""
        if not self._seconds:
            return 1
        duration = min(self._duration, seconds_left / 2)
        by_time = duration * self._rollouts / self._seconds
        return max(1, int(min(by_time, BLIND_SHARE * finished / batches)))
