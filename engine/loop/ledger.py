"""A search's record of its batches in flight, which makes each of them count once."""

import itertools
from typing import Any, Generic, TypeVar

from optimistree.engine.loop.protocol import Arrays, Batch

Note = TypeVar("Note")

_epochs = itertools.count()  # shared, so that no search takes another's batch for its own


class Ledger(Generic[Note]):
    """One epoch's batches, each with a note of what the search needs to take it back."""

    def __init__(self) -> None:
        self.rollouts = 0
        self._epoch, self._opened = next(_epochs), 0
        self._open: dict[int, tuple[Batch, Note]] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy awaits the same batches as the original. Those that it opens are its own."""
        vars(self).update(state, _epoch=next(_epochs))

    def open(self, rollouts: int, jobs: Arrays, note: Note, each: int = 1) -> Batch:
        batch = Batch(self._opened, self._epoch, rollouts, jobs, rollouts // each)
        self._opened += 1
        self._open[batch.id] = (batch, note)
        self.rollouts += rollouts
        return batch

    def awaits(self, batch: Batch) -> bool:
        return batch.id in self._open and batch.epoch == self._open[batch.id][0].epoch

    def close(self, batch: Batch) -> Note | None:
        """The batch's note, or None if it is stale or was closed before."""
        if not self.awaits(batch):
            return None
        opened, note = self._open.pop(batch.id)
        self.rollouts -= opened.rollouts
        return note

    def batches(self) -> list[Batch]:
        return [batch for batch, _ in self._open.values()]

    def notes(self) -> list[Note]:
        return [note for _, note in self._open.values()]
