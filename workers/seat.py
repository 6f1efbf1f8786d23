"""What the root knows about one actor: what it has been sent, and whether it still answers.

A long batch is no fault, so an actor that has gone quiet is pinged. If no answer comes, the
actor is absent: its batches count as lost and it gets no more, until it answers after all.
"""

import math
from dataclasses import dataclass
from typing import Any

from optimistree.workers.recruiter import Recruit

QUIET_SECONDS = 0.1  # before a ping
PATIENCE_SECONDS = 0.2  # for its answer; doubled by each false alarm
LOADING_SECONDS = 10.0  # the same, while the actor may be importing a new problem
MOST_PATIENCE = 3.2
GIVE_UP_SECONDS = 15.0  # after this, it is replaced


@dataclass(eq=False)
class Seat:
    recruit: Recruit
    batches: int = 0  # sent, and not yet answered
    has_problem: bool = False
    has_position: bool = False
    absent: bool = False
    patience: float = PATIENCE_SECONDS
    waiting_since: float = math.inf  # when it last showed life, if it owes us an answer
    ping: Any = None
    pinged: float = math.inf

    def control(self, method: str, *arguments: Any) -> Any:
        lane = getattr(self.recruit.actor, method).options(concurrency_group="control")
        return lane.remote(*arguments)

    def heard(self, now: float) -> None:
        if self.absent:
            self.absent, self.patience = False, min(2 * self.patience, MOST_PATIENCE)
        self.waiting_since = now if self.batches else math.inf
        self.ping, self.pinged = None, math.inf

    def examine(self, now: float) -> bool:
        """Update `absent`, and return whether the actor is still worth keeping."""
        import ray

        if self.ping is None:
            if now > self.waiting_since + QUIET_SECONDS:
                self.ping, self.pinged = self.control("ping"), now
        elif ray.wait([self.ping], timeout=0)[0]:
            try:
                ray.get(self.ping)
            except ray.exceptions.RayError:
                return False
            self.heard(now)
        elif now > self.pinged + (self.patience if self.has_problem else LOADING_SECONDS):
            self.absent = True
        return now < self.pinged + GIVE_UP_SECONDS
