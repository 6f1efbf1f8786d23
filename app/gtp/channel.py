"""The engine's two streams: lines in, as they arrive, and replies out."""

import contextlib
import datetime
import queue
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from optimistree.app.common.standard_streams import limited_lines

MAX_LINE = 65_536
MOST_WAITING = 1000  # lines; a client that sends more is made to wait


class Line(NamedTuple):
    text: str  # its start, if it is too long
    whole: bool
    arrived: float  # by `time.perf_counter`


class Channel:
    """A thread reads ahead, so that a search can see new input and a clock can see its start."""

    def __init__(self, lines: TextIO, replies: TextIO, log: TextIO | None) -> None:
        self._replies, self._log = replies, log
        self._inbox: queue.Queue[Line | None] = queue.Queue(MOST_WAITING)
        self._interrupted = 0.0
        self._number, self._streaming = "", False
        self.arrived = 0.0  # when the present command did
        self.replied = 0.0  # and when the last one was answered
        threading.Thread(target=self._read, args=(lines,), name="input", daemon=True).start()

    def __iter__(self) -> Iterator[Line]:
        while (line := self._inbox.get()) is not None:
            self.arrived = line.arrived
            self.note(f"< {line.text.rstrip()}")
            yield line

    @property
    def has_input(self) -> bool:
        """Whether another line is waiting, or the input has ended."""
        return not self._inbox.empty()

    @property
    def interrupted(self) -> bool:
        """Whether GoGui has asked the present command to stop."""
        return self._interrupted > self.arrived

    def end(self) -> None:
        """Act as if the input had ended. Any thread may call this."""
        self._inbox.put(None)

    def begin(self, number: str) -> None:
        self._number, self._streaming = number, False

    def stream(self, line: str | None = None) -> None:
        """Say that the command succeeds, if that is not yet said, and send a line of its reply."""
        head, self._streaming = "" if self._streaming else f"={self._number}\n", True
        self._write(head + (f"{line}\n" if line else ""))

    def finish(self, mark: str, text: str) -> None:
        if self._streaming:
            self._write(f"{text}\n\n" if text else "\n")
        else:
            self._write(f"{mark}{self._number} {text}\n\n")
        self.replied = time.perf_counter()
        self.note(f"> {mark}{self._number} {text}")

    def note(self, text: str) -> None:
        if self._log is not None:
            stamp = datetime.datetime.now().astimezone().isoformat(" ", "milliseconds")
            with contextlib.suppress(OSError):  # a full disk should not cost a game
                self._log.writelines(f"{stamp} {line}\n" for line in text.splitlines())
                self._log.flush()

    def _write(self, text: str) -> None:
        self._replies.write(text)
        self._replies.flush()

    def _read(self, lines: TextIO) -> None:
        for line, whole in limited_lines(lines, MAX_LINE):
            now = time.perf_counter()
            if line.strip() == "# interrupt":
                self._interrupted = now
            self._inbox.put(Line(line, whole, now))
        self.end()
