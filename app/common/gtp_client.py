"""Another program, spoken to over GTP."""

import contextlib
import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator

import psutil

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.processes import cpu_seconds, family, kill, split_command

MAX_REPLY = 2**20
MAX_NAME = 60
QUIT_SECONDS = 5


class ProgramError(Exception):
    """The program crashed, hung, or did not speak GTP."""


class RefusalError(ProgramError):
    """The program gave a `?` reply."""


class GtpClient:
    def __init__(self, command: str, timeout: float) -> None:
        self._timeout = timeout
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        self._process = psutil.Popen(
            split_command(command),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            start_new_session=True,  # or our Ctrl-C would look like its crash
        )
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._healthy = True
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, command: str) -> str:
        """The text of the reply."""
        with contextlib.suppress(OSError, ValueError):  # a dead program shows in the reading
            self._process.stdin.write(f"{command}\n".encode())
            self._process.stdin.flush()
        self._healthy = False
        reply = self._receive(command)
        self._healthy = True
        if reply[0] == "?":
            raise RefusalError(f"refused {command!r}: {reply[1:200].strip()}")
        return reply[1:].strip()

    def name(self) -> str:
        """The start of what the program calls itself, with its version."""
        words = []
        for command in ("name", "version"):
            with contextlib.suppress(RefusalError):
                words += self.send(command).partition("\n")[0].split()
        return " ".join(words)[:MAX_NAME]

    def new_game(self, size: int, komi: float) -> None:
        for command in (f"boardsize {size}", "clear_board", f"komi {komi:g}"):
            self.send(command)

    def cpu_seconds(self) -> float:
        return cpu_seconds(self._process)

    def kill(self) -> None:
        """End the program and all that it started. Any thread may call this."""
        kill(family(self._process))

    def close(self) -> None:
        members = family(self._process)
        with contextlib.suppress(OSError, psutil.TimeoutExpired):
            if self._healthy:
                self._process.stdin.write(b"quit\n")
            self._process.stdin.close()
            self._process.wait(QUIT_SECONDS if self._healthy else 0)
        kill(members)
        self._process.wait()
        self._errors.close()

    def _receive(self, command: str) -> str:
        deadline, reply = time.monotonic() + self._timeout, ""
        while True:
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise ProgramError(f"hung on {command!r} for {self._timeout:g} s") from None
            if not line:
                self._lines.put(line)
                raise ProgramError(f"crashed on {command!r}{self._last_words()}")
            text = printable(line.decode(errors="replace").strip())
            if reply and not text:
                return reply
            reply += f"\n{text}" if reply else text
            if reply[:1] not in "=?" or len(reply) > MAX_REPLY or time.monotonic() > deadline:
                raise ProgramError(f"gave no GTP reply to {command!r}, but {reply[:60]!r}")

    def _read(self) -> None:
        with self._process.stdout as output:
            # The bound stops a program that prints without end from filling our memory.
            while self._lines.qsize() < 10_000 and (line := output.readline(2**14)):
                self._lines.put(line)
        self._lines.put(b"")

    def _last_words(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 200))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return f", saying {lines[-1]!r}" if lines else ""


@contextlib.contextmanager
def running(command: str, timeout: float, role: str) -> Iterator[GtpClient]:
    """A program whose failure ends the command, with a message that names it by its `role`."""
    with contextlib.closing(GtpClient(command, timeout)) as program:
        try:
            yield program
        except ProgramError as error:
            raise UserError(f"{role} {error}") from None
