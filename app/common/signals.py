"""Ctrl-C and its kin: leave by an exception, so that results are kept and child processes end."""

import _thread
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

BY_SIGNAL = 128  # plus the signal's number, as an exit status


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:  # and so not under nohup
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(BY_SIGNAL + number))
    sys.unraisablehook = _signal_again
    try:
        yield
    except SystemExit as leaving:
        if not isinstance(leaving.code, int) or leaving.code <= BY_SIGNAL:
            raise
        # All is saved by now. Python's own exit is slow, and waits for a Ray that is starting.
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(leaving.code)


def _signal_again(lost: Any) -> None:
    """Python drops an exception that comes in a callback from C, and the compiler makes many."""
    if isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
        number = getattr(lost.exc_value, "code", BY_SIGNAL + signal.SIGINT) - BY_SIGNAL
        threading.Timer(0.01, _thread.interrupt_main, [number]).start()
    else:
        sys.__unraisablehook__(lost)
